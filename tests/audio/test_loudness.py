import tracemalloc

import numpy as np
import pyloudnorm
import pytest
from scipy.signal import resample_poly

from speech.audio.loudness import levelled, measure_gain
from tests.audio.sounds import RATE, speech, tone


def level(audio, pieces=9):
    blocks = np.array_split(audio, pieces)
    return np.concatenate(list(levelled(blocks, measure_gain(blocks))))


def peaky():
    """Speech whose peaks stand far above its loudness, so that the limiter has real work."""
    return speech() * np.abs(speech()) ** 0.25


@pytest.mark.parametrize(
    "make",
    [
        speech,
        peaky,
        lambda: speech() / 30,
        lambda: speech() / np.abs(speech()).max(),
        lambda: np.concatenate([speech(), np.zeros(20 * RATE, np.float32), speech() / 2, speech() / 50]),
    ],
)
def test_speech_lands_on_the_target_with_its_true_peaks_held(make):
    audio = level(make())
    assert len(audio) == len(make())
    assert pyloudnorm.Meter(RATE).integrated_loudness(audio) == pytest.approx(-16, abs=0.5)
    assert 20 * np.log10(np.abs(resample_poly(audio, 8, 1)).max()) < -1.5


def test_peaks_between_samples_are_held_too():
    hidden = np.tile(np.float32([0.7, 0.7, -0.7, -0.7]), RATE // 4)
    audio = np.concatenate(list(levelled([hidden], 1.0)))
    assert 20 * np.log10(np.abs(resample_poly(audio, 8, 1)).max()) < -1.5


def test_below_the_ceiling_every_sample_stays_in_place():
    audio = np.concatenate(list(levelled(np.array_split(speech(), 500), 0.5)))
    np.testing.assert_allclose(audio, speech() / 2, atol=1e-7)


def test_the_size_of_blocks_does_not_matter():
    np.testing.assert_allclose(level(peaky(), 1), level(peaky(), 300), atol=1e-3)


@pytest.mark.parametrize("blocks", [[], [np.zeros(0, np.float32)], [np.zeros(RATE, np.float32)]])
def test_silence_is_left_alone(blocks):
    assert measure_gain(blocks) == 1
    assert sum(map(len, levelled(blocks, 1))) == sum(map(len, blocks))


def test_a_word_shorter_than_the_meters_window_is_levelled_too():
    assert measure_gain([tone(0.2)]) == pytest.approx(measure_gain([tone(3)]), rel=0.03)


def test_memory_does_not_grow_with_the_recording():
    def peak_bytes(seconds):
        tracemalloc.start()
        gain = measure_gain(tone(1) for _ in range(seconds))
        sum(map(len, levelled((tone(1) for _ in range(seconds)), gain)))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(10) * 1.1 > peak_bytes(120)
