import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise

import numpy as np
import onnx
import onnxruntime
import psutil
import pytest

from engines.base import Cancelled, Unavailable, Unsupported, Utterance
from engines.kernels.memory import return_free_pages
from engines.piper import graph
from engines.piper.catalog import PiperCatalog
from engines.piper.labels import DEFAULT_VOICE
from engines.piper.network import Network, session
from engines.resident import Resident
from tests.engines.kokoro_reference import log_mel_distance
from tests.engines.piper_voices import (
    chunks,
    export_untrained,
    real_catalog,
    real_runtime,
    samples,
    write_voice,
)
from tests.listener import heard_in_samples, words

RATE = 22050
SENTENCE = "Nobody expected that such a small machine could read an entire book."


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    return export_untrained(tmp_path_factory.mktemp("piper") / "voice.onnx")


def imported(tmp_path, model, **changes):
    write_voice(tmp_path / "mine", "mine", model, **changes)
    catalog = PiperCatalog(tmp_path / "models")
    catalog.import_folder(tmp_path / "mine")
    return {"runtime": catalog.runtime(1, Resident(10**9)), "model": "mine"}


def ours_and_original(path, length, allow_bf16=False, **speaker):
    """Both without noise."""
    ids = np.random.default_rng(0).integers(14, 39, (1, length))
    inputs = {"input": ids, "input_lengths": np.array([length]), "scales": np.array([0, 1, 0], np.float32)}
    expected = session(path).run(None, inputs | speaker)[0].ravel()
    actual, counts = Network(path, allow_bf16=allow_bf16).run(
        ids[0],
        scales=(0, 1, 0),
        speaker=2,
        speed=1,
        random=np.random.default_rng(0),
        threads=lambda: 1,
        cancelled=lambda: False,
    )
    assert counts.sum() == len(actual)
    return actual, expected


def decibels_above_difference(path, length, **options):
    actual, expected = ours_and_original(path, length, **options)
    return 10 * np.log10(np.sum(expected**2) / (np.sum((actual - expected) ** 2) + 1e-20))


def default_model():
    return real_catalog().folder.path / real_catalog().entry(DEFAULT_VOICE).model_file


def test_the_rewritten_network_gives_the_original_samples():
    assert decibels_above_difference(default_model(), 120) > 80


def test_the_quickest_precision_sounds_the_same():
    assert log_mel_distance(*ours_and_original(default_model(), 120, allow_bf16=True)) < 0.2


@pytest.mark.parametrize("length", [1, 200])
def test_so_does_one_with_speakers_and_wide_kernels(untrained, length):
    assert len(graph.rewrite(untrained).vocoder) == 2
    assert decibels_above_difference(untrained, length, sid=np.array([2])) > 65


@pytest.mark.parametrize("shape", [{"upsample_kernels": (24, 4)}, {"channels": 24}])
def test_an_unfamiliar_vocoder_runs_as_it_is(tmp_path, shape):
    path = export_untrained(tmp_path / "voice.onnx", **shape)
    assert graph.rewrite(path).flow is None
    assert decibels_above_difference(path, 40, sid=np.array([2])) > 65


def test_a_voice_that_an_optimiser_has_rearranged_keeps_its_speaker(tmp_path, untrained):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path := tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(untrained, options)
    assert decibels_above_difference(path, 40, sid=np.array([2])) > 65


@pytest.mark.parametrize("fault", ["dilation", "bias"])
def test_a_malformed_layer_never_reaches_the_machine_code(tmp_path, untrained, fault):
    model = onnx.load(untrained)
    conv = next(node for node in model.graph.node if "resblocks" in node.name and node.op_type == "Conv")
    if fault == "dilation":
        for each in conv.attribute:
            if each.name in ("dilations", "pads"):
                each.ints[:] = [-20 * value for value in each.ints]
    else:
        bias = next(each for each in model.graph.initializer if each.name == conv.input[2])
        bias.CopyFrom(onnx.numpy_helper.from_array(np.zeros(1, np.float32), bias.name))
    with pytest.raises(Unavailable, match="damaged"):
        samples("Hello.", **imported(tmp_path, model.SerializeToString()))


@pytest.mark.parametrize("speed", [0.5, 1, 1.5])
def test_the_words_are_heard_at_the_speed_asked_for(speed):
    [chunk] = chunks(SENTENCE, speed=speed)
    assert heard_in_samples(chunk.samples, RATE) == words(SENTENCE)
    assert len(chunk.samples) * speed == pytest.approx(len(samples(SENTENCE)), rel=0.01)
    assert 0 <= len(chunk.samples) / RATE - chunk.words[-1].end_seconds < 0.4 / speed


def test_a_seed_fixes_the_audio_whatever_else_is_running():
    alone = [samples("The same words again.", seed=seed, threads=2) for seed in range(3)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda seed: samples("The same words again.", seed=seed), [0, 1, 2] * 2))
    assert all(np.array_equal(one, other) for one, other in zip(alone * 2, together, strict=True))
    assert len({each.tobytes() for each in alone}) == 3


def test_word_times_cut_out_those_words():
    text = "Please put the kettle on, then come in the garden for a while."
    [chunk] = chunks(text)
    assert [text[word.start : word.end] for word in chunk.words] == text.split()
    start, end = (round(at * RATE) for at in (chunk.words[5].start_seconds, chunk.words[9].end_seconds))
    assert heard_in_samples(chunk.samples[start:end], RATE) == words("then come in the garden")


def test_phonemes_replace_a_words_sound():
    audio = samples("I would like a xyz, please.", phonemes=((15, 18, "gɪˈtɑːr"),))
    assert heard_in_samples(audio, RATE) == words("I would like a guitar, please.")


def test_the_level_is_healthy_and_not_set_by_each_sentences_peak():
    peaks = [np.abs(samples(text)).max() for text in ("Yes.", "Stop that!", SENTENCE)]
    assert all(0.25 < peak < 1 for peak in peaks)
    assert max(peaks) - min(peaks) > 0.02


def test_an_endless_sentence_is_spoken_in_passages_with_every_word_timed(tmp_path, untrained):
    text = "and then we walked a little further down the road, " * 30 + "without end " * 60
    spoken = chunks(text, **imported(tmp_path, untrained.read_bytes()))
    times = [word for chunk in spoken for word in chunk.words]
    assert len(spoken) > 4
    assert text[spoken[0].words[-1].end - 1] == ","
    assert [text[word.start : word.end] for word in times] == text.split()
    assert all(one.start_seconds < one.end_seconds <= other.start_seconds for one, other in pairwise(times))
    assert times[-1].end_seconds == pytest.approx(sum(len(each.samples) for each in spoken) / 16000, abs=0.05)


def test_each_speaker_has_a_voice_of_their_own(tmp_path, untrained):
    voice = imported(tmp_path, untrained.read_bytes(), speaker_id_map={"ann": 0, "bo": 1}, num_speakers=2)
    default, ann, bo = (samples("Hello.", voice=name, **voice) for name in ("mine", "mine#ann", "mine#1"))
    assert np.array_equal(default, ann)
    assert not np.array_equal(ann, bo)
    with pytest.raises(Unsupported, match="'cy'"):
        samples("Hello.", voice="mine#cy", **voice)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_model_says_how_to_mend_it(tmp_path, untrained, kept):
    whole = untrained.read_bytes()
    voice = imported(tmp_path, whole[: int(len(whole) * kept)])
    with pytest.raises(Unavailable, match=r"damaged.*import_model piper") as caught:
        samples("Hello.", **voice)
    assert str(tmp_path) not in str(caught.value)
    imported(tmp_path, whole)
    assert len(samples("Hello.", **voice))


def test_cancelling_stops_a_sentence_midway():
    asked = count()
    utterance = Utterance(SENTENCE, DEFAULT_VOICE, "en", 1)
    with pytest.raises(Cancelled):
        next(real_runtime().speak(utterance, threads=lambda: 1, cancelled=lambda: next(asked) > 1))


def test_memory_levels_off_and_no_thread_is_left_to_spin():
    chance, process = random.Random(0), psutil.Process()

    def speak(sentences):
        for seed in range(sentences):
            samples(" ".join(chance.sample(SENTENCE.split(), chance.randint(1, 3))), seed=seed, threads=2)
        return_free_pages()
        return process.memory_info().rss, process.num_threads()

    (warm_bytes, warm_threads), (later_bytes, later_threads) = speak(50), speak(150)
    assert later_bytes - warm_bytes < 30 * 2**20
    assert later_threads <= warm_threads + 2  # the last two may still be on their way out
