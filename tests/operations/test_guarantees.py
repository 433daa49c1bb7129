import re

from tests.server import ROOT


def test_every_test_that_the_guarantees_name_exists():
    named = re.findall(r"`(\S+\.py)::(\w+)`", (ROOT / "docs/guarantees.md").read_text())
    assert len(named) > 20
    assert [name for file, name in named if f"def {name}(" not in (ROOT / "tests" / file).read_text()] == []
