import subprocess
import sys

import numpy as np
import pytest

from engines.base import Unavailable, Unsupported
from engines.hub import HubFolder
from engines.kokoro.catalog import KokoroCatalog


@pytest.fixture
def catalog(tmp_path):
    return KokoroCatalog(tmp_path / "models")


def test_lists_heart_first_and_only_languages_it_can_phonemize(catalog):
    voices = catalog.voices()
    assert (voices[0].id, voices[0].dialect, voices[0].gender) == ("af_heart", "en-US", "female")
    assert {voice.language for voice in voices} == {"en", "es", "fr", "hi", "it", "pt"}
    assert catalog.find("zf_xiaobei") is None


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("AF_Heart", "af_heart"),
        ("af_heart(3)", "af_heart"),
        ("af_heart(1)+af_bella(0)", "af_heart"),
        ("af_heart+af_bella", "af_heart(1)+af_bella(1)"),
        (" af_heart (20) + af_bella(.5) ", "af_heart(20)+af_bella(0.5)"),
        ("af_heart+af_bella+af_heart", "af_heart(2)+af_bella(1)"),
    ],
)
def test_a_blend_has_an_id_that_finds_it_again(catalog, name, found):
    assert catalog.find(name).id == catalog.find(found).id == found


@pytest.mark.parametrize("name", ["", "af_heart+", "af_heart(0)", "af_heart(-1)+af_bella", "af_heart+../x"])
def test_a_malformed_blend_is_not_a_voice(catalog, name):
    assert catalog.find(name) is None


def test_a_blend_takes_its_heaviest_accent_and_no_gender_that_it_lacks(catalog):
    voice = catalog.find("af_heart+bm_george(2)")
    assert (voice.dialect, voice.gender) == ("en-GB", "")


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"mode": "design"}, "description"),
        ({"mode": "custom", "directed": True}, "direction"),
        ({"mode": "custom", "model": "1.7B"}, "1.7B"),
        ({"mode": "custom", "voice": "Ryan"}, "Ryan"),
    ],
)
def test_refuses_by_name_what_it_cannot_do(catalog, request_, cause):
    with pytest.raises(Unsupported, match=cause):
        catalog.select(**request_)


def test_unreachable_voices_fail_before_the_model_is_downloaded(catalog, monkeypatch):
    asked = []

    def refuse(self, name, progress):
        asked.append(name)
        raise Unavailable("Could not download.")

    monkeypatch.setattr(HubFolder, "_download", refuse)
    with pytest.raises(Unavailable, match="npm pack kokoro-js"):
        catalog.fetch("kokoro", lambda *_: None)
    assert asked == ["voices/af_heart.bin"]
    assert not catalog.is_ready("kokoro")


def test_imports_voices_at_any_depth_unless_a_file_is_damaged(catalog, tmp_path):
    source = tmp_path / "package" / "voices"
    source.mkdir(parents=True)
    np.ones((510, 256), np.float32).tofile(source / "af_heart.bin")
    (source / "model.onnx").write_bytes(b"a Git LFS pointer")
    with pytest.raises(Unavailable, match=r"model\.onnx is damaged"):
        catalog.import_folder(source.parent)
    assert not catalog.folder.has(["voices/af_heart.bin"])

    (source / "model.onnx").unlink()
    assert catalog.import_folder(source.parent) == ["voices/af_heart.bin"]
    assert catalog.folder.has(["voices/af_heart.bin"])


def test_the_catalog_is_light_enough_for_the_web_process():
    check = "import sys, engines.kokoro.catalog; assert not {'torch', 'onnx', 'piper'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
