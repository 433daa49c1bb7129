import numpy as np
import pytest

from dashboard.waveform import BARS, outline


@pytest.mark.parametrize("blocks", [1, 7, 1000])
def test_the_outline_follows_the_loudness_however_the_audio_is_cut(blocks):
    samples = np.repeat(np.float32([0.8, 0, -0.4, 0]), 24_000)
    levels = outline(np.array_split(samples, blocks), len(samples))
    assert np.median(np.reshape(levels, (4, BARS // 4)), axis=1).tolist() == [100, 0, 50, 0]


def test_a_moment_of_silence_is_flat():
    assert outline([np.zeros(10, np.float32)], 10) == [0] * BARS
