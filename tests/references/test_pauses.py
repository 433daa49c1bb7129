import math

import numpy as np
import pytest

from tests.listener import heard_in_samples, words
from tests.references.recordings import SENTENCE, silence, speech, tone
from voices.references.decoding import RATE, prepare, trim_at_pause


def phrases(*seconds):
    """Silence and sound in turn."""
    return np.concatenate([(tone if at % 2 else silence)(length) for at, length in enumerate(seconds)])


@pytest.mark.parametrize(("gain", "noise"), [(1, 0), (0.02, 0), (1, 0.01)], ids=["clean", "faint", "noisy"])
def test_long_speech_ends_on_a_whole_sentence(gain, noise):
    samples = np.concatenate([silence(2), speech(), silence(0.5), speech(), silence(2)]) * gain
    samples += np.random.default_rng(0).normal(0, noise, len(samples))
    kept = trim_at_pause(samples, len(speech()) / RATE * 1.6)
    assert len(kept) / RATE == pytest.approx(len(speech()) / RATE, abs=0.4)
    assert heard_in_samples(prepare(kept), RATE) == words(SENTENCE)


@pytest.mark.parametrize(
    ("samples", "limit", "kept"),
    [
        pytest.param(phrases(3, 4, 3), 5, 4.2, id="silent ends do not count"),
        pytest.param(phrases(3, 4, 3), math.inf, 4.2, id="no limit"),
        pytest.param(phrases(0, 6, 0.5, 1, 0.16, 9), 10, 6.1, id="a full pause beats a later breath"),
        pytest.param(phrases(0, 6, 1, 2, 0.5, 9), 10, 9.1, id="the later of two full pauses"),
        pytest.param(phrases(0, 6, 0.2, 3.5, 0.1, 9), 10, 6.1, id="a stop inside a word is no pause"),
        pytest.param(phrases(0, 1, 1, 7, 0.08, 9), 10, 9.04, id="else the quietest late moment"),
        pytest.param(phrases(0, 6, 0.5, 3.44, 1, 9), 10, 10, id="a pause across the limit"),
        pytest.param(silence(4), 10, 0, id="silence"),
        pytest.param(silence(0), 10, 0, id="nothing"),
    ],
)
def test_where_the_cut_falls(samples, limit, kept):
    assert len(trim_at_pause(samples, limit)) / RATE == pytest.approx(kept, abs=0.03)


@pytest.mark.parametrize("gain", [0.02, 2])
def test_prepared_speech_has_no_offset_and_one_level_however_long_its_pauses(gain):
    prepared = prepare(phrases(0, 2, 6) * gain + 0.2)
    assert prepared.dtype == np.float32
    assert prepared.mean() == pytest.approx(0, abs=1e-4)
    assert prepared[: 2 * RATE].std() == pytest.approx(0.1, rel=0.02)


def test_preparing_never_clips():
    samples = tone(4) * 0.05
    samples[RATE] = 0.9
    assert np.abs(prepare(samples)).max() == pytest.approx(0.95)
    assert not prepare(silence(1)).any()
