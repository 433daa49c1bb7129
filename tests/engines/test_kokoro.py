import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import pytest
import torch

from engines.base import Cancelled, Unavailable, Unsupported, Utterance
from engines.kernels.convolution import Hardware
from engines.kernels.program import bf16_is_quicker
from engines.kokoro import files
from engines.kokoro import runtime as runtime_module
from engines.kokoro.catalog import KokoroCatalog
from engines.kokoro.network import Network
from engines.resident import Resident
from tests import listener
from tests.engines.kokoro_files import ensure_kokoro
from tests.engines.kokoro_reference import Export, distance_from_export, log_mel_distance

RATE = 24_000


@pytest.fixture(scope="module")
def folder():
    return ensure_kokoro().folder.path


@pytest.fixture(scope="module")
def network(folder):
    return Network(
        folder, Hardware(torch.device("cpu"), torch.bfloat16 if bf16_is_quicker() else torch.float32)
    )


@pytest.fixture(scope="module")
def runtime(folder, network):
    resident = Resident(2**31)
    with resident.use("kokoro", 0, lambda: network):
        return KokoroCatalog(folder.parent).runtime(2, resident)


@pytest.fixture(autouse=True)
def restore_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


def speak(runtime, text, *, threads=1, cancelled=lambda: False, **options):
    utterance = Utterance(text, "kokoro", **{"language": "en", "seed": 1, "voice": "af_heart", **options})
    chunks = list(runtime.speak(utterance, threads=lambda: threads, cancelled=cancelled))
    assert {(chunk.sample_rate, chunk.samples.dtype.name) for chunk in chunks} == {(RATE, "float32")}
    return np.concatenate([chunk.samples for chunk in chunks]), [w for chunk in chunks for w in chunk.words]


def heard(samples):
    return listener.heard_in_samples(np.pad(samples, RATE // 4), RATE)


def level(samples, start, end):
    return np.std(samples[int(start * RATE) : int(end * RATE)])


def test_says_the_words_promptly_and_when_it_says_it_does(runtime):
    text = "After dinner, the children went outside."
    samples, words = speak(runtime, text)
    assert heard(samples) == listener.words(text)
    assert np.argmax(np.abs(samples) > 0.01) < 0.1 * RATE
    assert [text[word.start : word.end] for word in words] == text.split()
    assert all(level(samples, word.start_seconds, word.end_seconds) > 0.01 for word in words)
    assert heard(samples[int(words[2].start_seconds * RATE) :]) == ["the", "children", "went", "outside"]
    assert 0 <= len(samples) / RATE - words[-1].end_seconds < 0.35


def test_sounds_like_the_onnx_export(network, folder):
    assert distance_from_export(network, Export(folder), "The river floods every spring.", "bm_george") < 1


@pytest.mark.parametrize("text", ["Yes.", "Bees gather pollen."])
def test_only_the_seed_changes_a_take(runtime, text):
    alone = speak(runtime, text, threads=2)[0]
    with ThreadPoolExecutor(2) as pool:
        same, other = pool.map(lambda seed: speak(runtime, text, seed=seed)[0], [1, 2])
    assert np.array_equal(alone, same)
    assert not np.array_equal(alone, other)


def test_speed_is_native(runtime):
    slow, quick = (len(speak(runtime, "Good morning to you.", speed=speed)[0]) for speed in (0.7, 1.4))
    assert 1.5 < slow / quick < 2.5


def test_a_blend_lies_between_its_voices(runtime):
    def pitch(voice):
        samples = speak(runtime, "Mellow yellow.", voice=voice)[0]
        low = np.abs(np.fft.rfft(samples, 4 * RATE))[: 4 * 260] ** 2
        return np.average(np.arange(len(low)), weights=low)

    assert pitch("am_onyx") < pitch("am_onyx(1)+af_heart(2)") < pitch("af_heart")


def test_phonemes_replace_the_spelling(runtime):
    samples, _ = speak(runtime, "I like the cat.", phonemes=((11, 14, "ˈgɑɹ.dən"),))
    assert heard(samples) == ["i", "like", "the", "garden"]
    with pytest.raises(Unsupported, match="ʘ"):
        speak(runtime, "cat", phonemes=((0, 3, "ʘæt"),))


def test_text_too_long_for_one_pass_loses_no_word(runtime, monkeypatch):
    monkeypatch.setattr(runtime_module, "_PIECE_PHONEMES", 40)
    text = "The train was late, so we walked along the river and talked about the weather."
    samples, words = speak(runtime, text)
    assert heard(samples) == listener.words(text)
    assert len(words) == len(text.split())
    assert all(a.start_seconds < a.end_seconds <= b.start_seconds for a, b in pairwise(words))
    assert 0 <= len(samples) / RATE - words[-1].end_seconds < 0.35


@pytest.mark.parametrize("text", ["", "…", "— ?"])
def test_text_with_no_sound_is_a_short_silence(runtime, text):
    samples, words = speak(runtime, text)
    assert len(samples) and not samples.any()
    assert len(words) == len(text.split())


def test_speaks_another_language_only_in_its_own_voices(runtime):
    assert speak(runtime, "Buenos días.", voice="ef_dora", language="es")[0].std() > 0.01
    with pytest.raises(Unsupported, match="speaks en"):
        speak(runtime, "Buenos días.", language="es")


def test_stops_inside_a_sentence_when_cancelled(runtime):
    calls = count()
    with pytest.raises(Cancelled):
        speak(runtime, "Never mind.", cancelled=lambda: next(calls) >= 2)


@pytest.mark.parametrize("name", [files.MODEL, files.TOKENIZER, files.voice_file("af_heart")])
def test_a_damaged_or_missing_file_is_unavailable(folder, tmp_path, name):
    shutil.copytree(folder, tmp_path / "kokoro", copy_function=lambda a, b: Path(b).symlink_to(a))
    runtime = KokoroCatalog(tmp_path).runtime(1, Resident(2**31))
    (tmp_path / "kokoro" / name).unlink()
    with pytest.raises(Unavailable, match="missing"):
        speak(runtime, "Hello.")
    with (folder / name).open("rb") as whole:
        (tmp_path / "kokoro" / name).write_bytes(whole.read(1001))
    with pytest.raises(Unavailable, match=f"{name} is damaged"):
        speak(runtime, "Hello.")


def test_the_gradient_of_the_timbre_predicts_the_change_in_the_sound(network, folder):
    timbre, prosody = torch.tensor(files.read_styles(folder / files.voice_file("af_heart"))[4]).chunk(2)
    score = network.encoder(network.tokens("jˈɛs."), prosody, 1)

    def loudness(timbre):
        return network.decoder(score, timbre, seed=0).square().mean().log()

    [gradient] = torch.autograd.grad(loudness(timbre.requires_grad_()), timbre)
    step = 0.02 * gradient / gradient.norm()
    with torch.no_grad():
        change = (loudness(timbre + step) - loudness(timbre - step)) / 2
    assert change.item() == pytest.approx((gradient @ step).item(), rel=0.1)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_fp32_on_each_device_sounds_like_the_quickest_precision(network, folder, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    other = Network(folder, Hardware(torch.device(device)))
    styles = files.read_styles(folder / files.voice_file("af_heart"))
    takes = [each.say("jˈɛs.", styles, 1, 0, lambda: None).samples for each in (other, network)]
    assert log_mel_distance(*takes) < 0.5


@pytest.mark.parametrize(("cores", "lanes"), [(1, 1), (2, 2), (4, 4), (8, 4), (12, 6), (64, 6)])
def test_lanes_share_out_the_cores(tmp_path, monkeypatch, cores, lanes):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert KokoroCatalog(tmp_path).runtime(cores, Resident(0)).lanes == lanes
