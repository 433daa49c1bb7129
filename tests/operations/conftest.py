import pytest

from tests.operations.booth import Narrator


@pytest.fixture(scope="module")
def narrator():
    with Narrator() as narrator:
        yield narrator
