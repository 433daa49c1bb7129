import hashlib
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from engines.base import Unavailable, Unsupported
from engines.qwen.catalog import QwenCatalog
from engines.qwen.checkpoints import CODEC_WEIGHTS, FILES

HUB = "Qwen/Qwen3-TTS-12Hz-"


@pytest.fixture
def catalog(tmp_path):
    return QwenCatalog(tmp_path / "models")


def test_the_catalog_does_not_import_torch():
    script = "import sys, engines.qwen.catalog, engines.devices, engines.remote; exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_nine_speakers_each_speak_ten_languages_their_own_first(catalog):
    voices = catalog.voices()
    assert (len(voices), voices[0].id, catalog.find("sohee").language) == (9, "Ryan", "ko")
    assert all(len(set(voice.languages)) == 10 and voice.languages[0] == voice.language for voice in voices)


def test_only_the_models_that_follow_a_direction_offer_it(catalog):
    directed = [model.id for model in catalog.models() if "direction" in model.controls]
    assert directed == [f"{HUB}1.7B-CustomVoice", f"{HUB}1.7B-VoiceDesign"]
    assert all("top_k" in model.controls and "speed" not in model.controls for model in catalog.models())


@pytest.mark.parametrize(
    ("request_", "name"),
    [
        ({"mode": "custom", "voice": "ryan"}, "0.6B-CustomVoice"),
        ({"mode": "custom", "directed": True}, "1.7B-CustomVoice"),
        ({"mode": "clone"}, "0.6B-Base"),
        ({"mode": "clone", "model": f"{HUB}1.7B-Base"}, "1.7B-Base"),
        ({"mode": "clone", "model": "1.7b-base"}, "1.7B-Base"),
        ({"mode": "design", "directed": True}, "1.7B-VoiceDesign"),
    ],
)
def test_a_request_selects_its_checkpoint(catalog, request_, name):
    assert catalog.select(**request_).id == HUB + name


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"mode": "custom", "voice": "Bob"}, "no speaker named 'Bob'"),
        ({"mode": "custom", "model": "7B-Base"}, "no model named"),
        ({"mode": "custom", "model": "0.6B-Base"}, "is for cloning"),
        ({"mode": "custom", "model": "0.6B-CustomVoice", "directed": True}, "cannot follow a direction"),
        ({"mode": "clone", "directed": True}, "cannot direct a cloned voice"),
    ],
)
def test_an_impossible_request_is_refused_with_its_cause(catalog, request_, cause):
    with pytest.raises(Unsupported, match=cause):
        catalog.select(**request_)


def test_an_imported_folder_is_known_by_its_config_and_preferred(catalog, models_dir, tmp_path):
    folder = shutil.copytree(models_dir / "qwen/1.7B-Base", tmp_path / "my download")
    assert "1.7B-Base/model.safetensors" in catalog.import_folder(folder)
    assert [model.id for model in catalog.models() if catalog.is_ready(model.id)] == [f"{HUB}1.7B-Base"]
    assert catalog.select(mode="clone").id == f"{HUB}1.7B-Base"


def test_a_folder_of_checkpoints_is_imported_whole(catalog, models_dir):
    catalog.import_folder(models_dir / "qwen")
    assert all(catalog.is_ready(model.id) for model in catalog.models())


def test_an_incomplete_checkpoint_names_what_it_lacks(catalog, models_dir, tmp_path):
    folder = shutil.copytree(models_dir / "qwen/0.6B-Base", tmp_path / "partial")
    (folder / CODEC_WEIGHTS).unlink()
    with pytest.raises(Unavailable, match=CODEC_WEIGHTS):
        catalog.import_folder(folder)


@pytest.mark.parametrize("config", ['{"model_type": "whisper"}', "[]", "not JSON"])
def test_another_models_folder_imports_nothing(catalog, tmp_path, config):
    (tmp_path / "config.json").write_text(config)
    assert catalog.import_folder(tmp_path) == []


@pytest.mark.parametrize("same_on_hub", [True, False])
def test_the_codec_is_downloaded_again_only_if_it_differs(catalog, models_dir, monkeypatch, same_on_hub):
    source, downloaded = models_dir / "qwen/0.6B-Base", []
    catalog.import_folder(source)
    checksum = hashlib.sha256((source / CODEC_WEIGHTS).read_bytes() if same_on_hub else b"").hexdigest()

    def download(repo, name, *, local_dir, **_):
        downloaded.append(name)
        (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (local_dir / name).touch()

    def metadata(url, **_):
        return SimpleNamespace(etag=checksum if url.endswith(CODEC_WEIGHTS) else None)

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", metadata)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    catalog.fetch(f"{HUB}1.7B-Base", lambda *_: None)
    assert catalog.is_ready(f"{HUB}1.7B-Base")
    assert set(FILES) - set(downloaded) == ({CODEC_WEIGHTS} if same_on_hub else set())
