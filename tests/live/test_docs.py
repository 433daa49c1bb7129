"""The manual's references match the code, and its examples work."""

import json
import os
import re
import subprocess
import sys

import pytest

from mcp_app.tools import TOOLS
from speech.api.errors import STATUSES
from speech.api.root import api
from speech.request import SpeechRequest
from tests.engines.kokoro_files import ensure_kokoro
from tests.listener import mentions
from tests.server import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / name).read_text()


def blocks(name, language):
    """Each fenced block's label and text."""
    found = re.findall(rf"^```{language} ?(\S*)\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    assert found
    return found


def rows(name, heading):
    """The quoted words and numbers in each cell of a section's table."""
    section = page(name).partition(f"## {heading}\n")[2].partition("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| `")]
    return [
        [re.findall(r"(?<=`)[\w:]+(?=`)|\*|\d{3}", cell) for cell in line.split("|")[1:]] for line in lines
    ]


def test_every_tool_is_listed_with_its_arguments_and_scopes():
    assert [row[:3] for row in rows("docs/mcp.md", "Tools")] == [
        [[tool.name, *"*" * tool.advanced], tool.definition.input_schema.get("required", []), [*tool.scopes]]
        for tool in TOOLS
    ]


def test_every_error_is_listed_with_its_status():
    assert {code: int(status) for [code], _, [status], _ in rows("docs/mcp.md", "Errors")} == STATUSES


def test_every_route_and_request_field_is_listed():
    paths = api.get_openapi_schema()["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert set(re.findall(r"`([A-Z]+ /\S+)`", page("docs/rest.md"))) == routes
    fields = {name for row in rows("docs/rest.md", "The speech request") for name in row[0]}
    assert fields == SpeechRequest.model_fields.keys()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_tool_examples(owner):
    results = {tool: owner.call(tool, **json.loads(text)) for tool, text in blocks("docs/mcp.md", "json")}
    assert not any(result.get("error") for result in results.values()), results
    assert results["list_voiceovers"]["voiceovers"][0]["id"] == results["get_voiceover"]["voiceover"]["id"]


def test_the_rest_examples(owner, tmp_path):
    options = {
        "env": os.environ | {"URL": owner.server.url, "KEY": owner.key},
        "cwd": tmp_path,
        "check": True,
    }
    for _, text in blocks("docs/rest.md", "sh"):
        subprocess.run(["bash", "-ec", text], **options)
    for _, text in blocks("docs/rest.md", "python"):
        subprocess.run([sys.executable, "-c", text], **options)
    assert (tmp_path / "morning.flac").read_bytes().startswith(b"fLaC")
    assert (tmp_path / "hello.mp3").stat().st_size
    assert owner.call("get_voiceover", request_id="intro-1")["outcome"] == "recorded"


def test_the_readmes_curl_example(owner, tmp_path):
    [text] = [text for _, text in blocks("README.md", "sh") if "curl" in text]
    command = text[text.index("curl") :].replace("http://127.0.0.1:7860", owner.server.url)
    subprocess.run(["bash", "-ec", command], env=os.environ | {"KEY": owner.key}, cwd=tmp_path, check=True)
    assert mentions((tmp_path / "hello.mp3").read_bytes(), "good morning")


@pytest.mark.parametrize("name", ["docs/scripts.md", "docs/voices.md"])
def test_the_markup_examples(owner, name):
    ensure_kokoro()
    for input_type, text in blocks(name, "xml"):
        request = {"text": text, "input_type": input_type or "ssml"}
        assert owner.call("talk_advanced", request=request)["duration_seconds"] > 2
