import pytest

from tests.operations.booth import Narrator
from tests.speech.conftest import record  # noqa: F401


@pytest.fixture(scope="module")
def narrator():
    with Narrator() as narrator:
        yield narrator


@pytest.fixture
def storage(settings, tmp_path):
    """The folder of a storage that no other test has left files in."""
    own = {"BACKEND": "system.storage.DurableStorage", "OPTIONS": {"location": tmp_path / "audio"}}
    settings.STORAGES = settings.STORAGES | {"default": own}
    return tmp_path / "audio"
