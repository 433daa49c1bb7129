import json
import shutil
import subprocess
import sys

import pytest

from engines.base import Unavailable, Unsupported
from engines.piper import labels
from engines.piper.catalog import PiperCatalog
from engines.piper.labels import DEFAULT_VOICE
from tests.engines.piper_voices import real_catalog, write_voice


@pytest.fixture
def empty(tmp_path):
    return PiperCatalog(tmp_path / "models")


def test_the_default_voice_is_known_before_the_list_is_here(empty):
    assert [voice.id for voice in empty.voices()] == [DEFAULT_VOICE]
    assert empty.select(mode="custom").id == DEFAULT_VOICE
    assert not empty.is_ready(DEFAULT_VOICE)
    assert empty.entry(DEFAULT_VOICE).files == real_catalog().entry(DEFAULT_VOICE).files


def test_every_listed_voice_points_at_its_files_on_the_hub():
    catalog = real_catalog()
    listed = json.loads((catalog.folder.path / "voices.json").read_bytes())
    offered = [voice.id for voice in catalog.voices() if voice.id in listed]
    assert set(listed) - set(offered) == set(labels.PHONEMIZERS)
    assert set(labels.PREFERRED) <= set(offered)
    for voice_id in offered:
        entry = catalog.entry(voice_id)
        assert entry.imported or set(entry.files) <= set(listed[voice_id]["files"])


def test_the_best_voice_of_each_language_comes_first():
    first = {voice.language: voice for voice in reversed(real_catalog().voices())}
    assert [first[code].id for code in ("en", "de", "zh")] == [
        DEFAULT_VOICE,
        "de_DE-thorsten-medium",
        "zh_CN-huayan-medium",
    ]
    assert (first["en"].dialect, first["en"].gender, first["en"].licence) == (
        "en-US",
        "female",
        "public domain",
    )
    assert (first["zh"].gender, first["zh"].licence) == ("", "")


def test_names_are_found_however_they_are_typed():
    assert real_catalog().find("PT_pt-tuga\u0303o-MEDIUM").id == "pt_PT-tugão-medium"
    assert real_catalog().find("../en_US-nobody-medium") is None


def test_speakers_are_addressed_by_name_or_number():
    catalog = real_catalog()
    voice = catalog.find("de_DE-thorsten_emotional-medium#Whisper")
    assert voice.id == "de_DE-thorsten_emotional-medium#whisper"
    assert catalog.find("de_DE-thorsten_emotional-medium#7") == voice
    assert catalog.select(mode="custom", voice=voice.id).id == "de_DE-thorsten_emotional-medium"
    assert catalog.find("de_DE-thorsten_emotional-medium#8") is None
    assert catalog.find(f"{DEFAULT_VOICE}#0") is None


def test_a_voice_that_needs_another_phonemizer_is_refused_with_one_that_works():
    with pytest.raises(Unavailable, match=r"pinyin.*Use zh_CN-huayan-medium"):
        real_catalog().select(mode="custom", voice="zh_CN-chaowen-medium")


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"mode": "clone"}, "cannot clone"),
        ({"mode": "custom", "directed": True}, "direction"),
        ({"mode": "custom", "voice": "nobody"}, "'nobody'"),
        ({"mode": "custom", "voice": DEFAULT_VOICE, "model": "other"}, "'other'"),
    ],
)
def test_what_piper_cannot_do_is_refused_by_name(empty, request_, cause):
    with pytest.raises(Unsupported, match=cause):
        empty.select(**request_)


def test_files_added_by_another_process_are_noticed(empty, tmp_path):
    assert empty.voices() is empty.voices()
    write_voice(tmp_path / "mine" / "deep", "narrator", espeak={"voice": "pt-br"})
    imported = PiperCatalog(tmp_path / "models").import_folder(tmp_path / "mine")
    assert imported == ["narrator.onnx", "narrator.onnx.json"]
    assert empty.find("narrator").language == "pt"
    assert empty.is_ready("narrator")
    assert [model.id for model in empty.models()] == [DEFAULT_VOICE, "narrator"]

    shutil.copy(real_catalog().folder.path / "voices.json", empty.folder.path)
    assert empty.find("fr_FR-siwis-medium")


@pytest.mark.parametrize("removed", ["narrator.onnx", "narrator.onnx.json"])
def test_an_imported_voice_goes_with_either_of_its_files(empty, tmp_path, removed):
    write_voice(tmp_path / "mine", "narrator")
    empty.import_folder(tmp_path / "mine")
    assert empty.find("narrator")
    (empty.folder.path / "imported" / removed).unlink()
    assert [voice.id for voice in empty.voices()] == [DEFAULT_VOICE]


def test_an_imported_hub_voice_needs_no_download(empty, tmp_path):
    write_voice(tmp_path / "mine", DEFAULT_VOICE)
    empty.import_folder(tmp_path / "mine")
    empty.fetch(DEFAULT_VOICE, lambda *_: pytest.fail("downloaded"))
    assert empty.is_ready(DEFAULT_VOICE)
    assert len(empty.voices()) == 1


@pytest.mark.parametrize("content", [None, "{", "[]", '{"espeak": {"voice": "en"}}'])
def test_a_folder_with_a_bad_voice_imports_nothing(empty, tmp_path, content):
    write_voice(tmp_path / "mine", "good")
    (tmp_path / "mine" / "odd.onnx").touch()
    if content:
        (tmp_path / "mine" / "odd.onnx.json").write_text(content)
    with pytest.raises(Unsupported, match=r"odd\.onnx\.json"):
        empty.import_folder(tmp_path / "mine")
    assert empty.find("good") is None


@pytest.mark.parametrize("content", ['{"en_US', "[]", '{"a-b-c": {}}'])
def test_a_damaged_list_leaves_the_other_voices_working(empty, caplog, content):
    empty.folder.path.mkdir(parents=True)
    (empty.folder.path / "voices.json").write_text(content)
    assert empty.find(DEFAULT_VOICE)
    assert "damaged" in caplog.text


def test_the_catalog_loads_no_model_runtime():
    code = (
        "import sys, engines.piper.catalog; sys.exit(bool({'onnx', 'onnxruntime', 'av'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
