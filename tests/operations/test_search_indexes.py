"""PostgreSQL's trigram indexes: made where the extension can be, and missed aloud where it cannot."""

import psycopg
import pytest

from tests.server import Server
from tests.services import PostgreSQL, variables

SEARCH = """
from django.db import connection
from django.test.utils import CaptureQueriesContext
from accounts.callers import Caller
from accounts.users import add_user
from speech.library import LibraryQuery, list_voiceovers
from tests.dashboard.library import fill
caller, cursor = Caller(add_user("owner"), ""), connection.cursor()
fill(caller.user, 2000, text=lambda age: f"Chapter {age} " + ("zeppelin" if age == 1900 else "dawn " * 40))
cursor.execute("VACUUM ANALYZE")
for full_text in (False, True):
    with CaptureQueriesContext(connection) as queries:
        [found] = list_voiceovers(caller, LibraryQuery(search="Zeppelin", full_text=full_text)).voiceovers
    cursor.execute("EXPLAIN " + queries[-1]["sql"])
    print(cursor.fetchall())
"""


@pytest.fixture
def database():
    with PostgreSQL() as started:
        yield started


def test_a_rare_term_is_found_through_the_indexes(database, tmp_path):
    server = Server(tmp_path, **variables(database))
    assert "database: ok" in server.manage("doctor", check=False).stdout
    plans = server.manage("shell", "-c", SEARCH).stdout
    assert "Index Scan on speech_opening_trigrams" in plans and "Index Scan on speech_whole_trigrams" in plans


def test_a_role_that_may_not_add_the_extension_migrates_and_doctors_fix_works(database, tmp_path):
    with psycopg.connect(database.url, autocommit=True) as administrator:
        administrator.execute("CREATE ROLE humble LOGIN; GRANT ALL ON SCHEMA public TO humble")
        humble_url = database.url.replace("voicebooth@", "humble@")
        server = Server(tmp_path, **variables() | {"DATABASE_URL": humble_url})
        report = server.manage("doctor", check=False).stdout
        assert "database: 1 to fix" in report and "pg_trgm" in report
        administrator.execute(report.partition("as its administrator: ")[2].splitlines()[0])
    assert "database: ok" in server.manage("doctor", check=False).stdout
