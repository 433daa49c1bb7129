import re

import pytest

from accounts.callers import Caller
from accounts.users import add_user
from voices.builtin import ready_models

EXCUSES = re.compile("no GPU|unreachable weights")


@pytest.fixture(autouse=True)
def _forget_ready_models():
    ready_models.cache_clear()


@pytest.fixture
def caller(db):
    return Caller(add_user("owner", credit_micros=1_000_000), "http://localhost")


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail on any skip but for a GPU or weights")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _judged((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _judged((yield), collector.config)


def _judged(report, config):
    if report.skipped and config.getoption("forbid_skips") and not EXCUSES.search(str(report.longrepr)):
        report.outcome, report.longrepr = "failed", f"This may not be skipped: {report.longrepr}"
    return report
