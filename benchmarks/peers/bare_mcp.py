"""The least that an MCP server with a database can do: the SDK under uvicorn, one query, no authentication."""

import sqlite3
import sys

import uvicorn
from mcp.server import MCPServer

database, descriptor = sys.argv[1:]
connection = sqlite3.connect(database, check_same_thread=False)
server = MCPServer("bare", log_level="ERROR")


@server.tool()
def get_account() -> dict[str, str]:
    return {"username": connection.execute("SELECT username FROM accounts_user").fetchone()[0]}


uvicorn.run(server.streamable_http_app(stateless_http=True), fd=int(descriptor), log_level="error")
