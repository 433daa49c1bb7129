import numpy as np
import pytest

from engines import guards
from engines.base import BadTake


def hum(seconds, level=0.2):
    return (level * np.sin(np.arange(round(seconds * 24000)) / 10)).astype(np.float32)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("No.", 2),
        ("It costs 987654321.", 10),
        ("今天天气很好，我们一起去公园散步吧。", 9),
        ("word " * 60, 40),
    ],
)
def test_a_slow_reading_passes_and_one_thrice_as_long_does_not(text, seconds):
    guards.check_take(text, hum(seconds), 24000)
    with pytest.raises(BadTake, match="ran on"):
        guards.check_take(text, hum(3 * seconds), 24000)


def test_one_soft_word_among_pauses_is_audible():
    assert guards.is_audible(np.pad(hum(0.1, level=0.01), 48000), 24000)


@pytest.mark.parametrize("samples", [hum(0), hum(1, level=1e-3), hum(1, level=0) + 0.5, hum(1) * np.nan])
def test_what_cannot_be_heard_is_a_bad_take(samples):
    with pytest.raises(BadTake):
        guards.check_take("Hello.", samples, 24000)
