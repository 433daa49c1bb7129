import errno
import logging
import re
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from config import environment
from engines.qwen.catalog import QwenCatalog
from system.logs import Formatter
from system.models import System
from system.tokens import new_token
from tests.server import ROOT

MANUAL = (ROOT / "docs/configuration.md").read_text()
VARIABLES = set(re.findall(r'environment\.\w+\(\s*"(\w+)"', (ROOT / "config/settings.py").read_text()))


def test_the_manual_lists_exactly_the_variables_that_are_read():
    assert set(re.findall(r"^\| `VOICEBOOTH_(\w+)`", MANUAL, re.M)) == VARIABLES


@pytest.mark.parametrize("name", ["Dockerfile", "compose.yaml"])
def test_the_containers_set_only_variables_that_are_read(name):
    assert set() < set(re.findall(r"VOICEBOOTH_(\w+)", (ROOT / name).read_text())) <= VARIABLES


def test_the_manual_lists_every_system_setting_with_its_default():
    rows = re.findall(r"^\| (.+?) \| (.+?) \|", MANUAL.partition("## The System page")[2], re.M)
    defaults = {
        str(field.verbose_name).lower(): {"False": "off", "": "empty"}.get(default, default)
        for field in System._meta.fields
        if not field.primary_key and (default := str(field.get_default())) is not None
    }
    assert {name.lower(): default for name, default in rows if name != "setting"} == defaults


def test_a_storage_url_is_read_in_full(monkeypatch):
    monkeypatch.setenv("VOICEBOOTH_STORAGE_URL", "s3://id:a%2Fb@takes/booth/?region=eu-west-1")
    assert environment.bucket("STORAGE_URL") == {
        "bucket_name": "takes",
        "location": "booth",
        "access_key": "id",
        "secret_key": "a/b",
        "region_name": "eu-west-1",
    }


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.postgresql, "mysql://user:hunter2@localhost/voicebooth"),
        (environment.postgresql, "postgresql://user:hunter2/x@localhost/voicebooth"),
        (environment.bucket, "s3://id:hunter2@takes?endpiont=x"),
        (environment.bucket, "s3://id:hunter2/x@takes"),
        (lambda name: environment.secret_key(name, ROOT, shared=False), "hunter2"),
        (lambda name: environment.secret_key(name, ROOT, shared=True), ""),
    ],
)
def test_a_bad_value_is_named_and_not_quoted(monkeypatch, read, value):
    monkeypatch.setenv("VOICEBOOTH_THING", value)
    with pytest.raises(ImproperlyConfigured, match="VOICEBOOTH_THING must be") as raised:
        read("THING")
    assert "hunter2" not in str(raised.value)


def test_a_web_process_without_models_picks_the_qwen_checkpoint_that_a_worker_has(tmp_path):
    alone = QwenCatalog(tmp_path)
    [other] = [m.id for m in alone.models() if m.mode == "clone" and m != alone.select(mode="clone")]
    assert QwenCatalog(tmp_path, lambda: {other}).select(mode="clone").id == other


def test_a_logged_crash_shows_where_and_why_but_no_script_or_token():
    script, token = "The marmalade is in the piano.", new_token()
    try:
        try:
            raise ValueError(script)
        except ValueError as error:
            raise OSError(errno.ENOSPC, "No space left") from error
    except OSError:
        record = logging.LogRecord("speech", logging.ERROR, "", 0, "GET /%s", (token,), sys.exc_info())
    line = Formatter().format(record)
    assert all(part in line for part in ("ValueError", "No space left", "test_settings.py"))
    assert "marmalade" not in line and token not in line
    assert script in Formatter(quotes_errors=True).format(record)
