import io

import numpy as np
import pytest

from dashboard.waveform import BARS, outline
from speech.audio.encoding import write_file
from speech.audio.formats import FORMATS, SAMPLE_RATE


@pytest.mark.parametrize("format", FORMATS)
def test_the_outline_follows_the_loudness_in_every_format(format):
    tone = np.sin(np.arange(SAMPLE_RATE) * 0.1).astype(np.float32)
    file = io.BytesIO()
    write_file([0.8 * tone, 0 * tone, 0.4 * tone, 0 * tone], format, file)
    file.seek(0)
    levels = outline(file, format, 4)
    assert len(levels) == BARS
    assert np.median(np.reshape(levels, (4, -1)), axis=1) == pytest.approx([100, 0, 50, 0], abs=10)


def test_a_moment_of_silence_is_flat():
    file = io.BytesIO()
    write_file([np.zeros(10, np.float32)], "wav", file)
    file.seek(0)
    assert outline(file, "wav", 10 / SAMPLE_RATE) == [0] * BARS
