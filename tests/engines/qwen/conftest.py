import pytest

from engines.qwen.catalog import QwenCatalog
from engines.qwen.checkpoints import CHECKPOINTS
from engines.qwen.model import LoadedModel
from engines.resident import Resident
from tests.engines.qwen.tiny import write_checkpoint


@pytest.fixture(scope="session")
def models_dir(tmp_path_factory):
    """All five checkpoints, tiny."""
    folder = tmp_path_factory.mktemp("models")
    for checkpoint in CHECKPOINTS:
        write_checkpoint(folder / "qwen" / checkpoint.name, checkpoint.name)
    return folder


@pytest.fixture(scope="session")
def new_runtime(models_dir):
    """On the CPU even where there is a GPU, whose bfloat16 would not match float32."""

    def build(folder=models_dir, budget_bytes=1 << 40):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("engines.devices.best_device", lambda: "cpu")
            return QwenCatalog(folder).runtime(1, Resident(budget_bytes))

    return build


@pytest.fixture(scope="session")
def runtime(new_runtime):
    return new_runtime()


@pytest.fixture
def rows(monkeypatch):
    """The latest batch row of each (text, seed), which holds its codes."""
    begun, begin = {}, LoadedModel.begin

    def spy(self, utterance, controls):
        begun[utterance.text, utterance.seed], state = begin(self, utterance, controls)
        return begun[utterance.text, utterance.seed], state

    monkeypatch.setattr(LoadedModel, "begin", spy)
    return begun
