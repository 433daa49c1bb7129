import numpy as np
import pytest

from speech.audio.effects import Shaper
from tests.audio.sounds import RATE, shaped, speech, tone
from tests.listener import heard_in_samples


def spectrum(audio):
    return np.abs(np.fft.rfft(audio * np.hanning(len(audio)), 10 * RATE))  # a bin is 0.1 Hz


@pytest.mark.parametrize("rate", [16000, 22050, 24000])
@pytest.mark.parametrize(
    ("speed", "semitones"), [(1, 0), (0.25, 0), (4, 0), (1, 5), (0.25, 12), (4, -12), (2, 12)]
)
def test_speed_sets_only_the_length_and_pitch_only_the_pitch(rate, speed, semitones):
    audio = shaped(tone(2, rate=rate), rate, speed=speed, pitch_semitones=semitones)
    assert audio.dtype == np.float32
    assert len(audio) == round(2 * RATE / speed)
    assert spectrum(audio).argmax() / 10 == pytest.approx(220 * 2 ** (semitones / 12), rel=0.01)


@pytest.mark.parametrize(
    "controls", [{}, {"speed": 0.25}, {"speed": 4}, {"pitch_semitones": 3}, {"volume": 2}]
)
def test_units_start_and_end_at_rest_so_joins_do_not_click(controls):
    unit = shaped(tone(1, rate=22050, level=0.3), 22050, **controls)
    assert unit[0] == unit[-1] == 0
    assert np.abs(np.diff(np.concatenate([unit, unit]))).max() < 0.05


@pytest.mark.parametrize("speed", [0.25, 0.8, 1.5, 4])
def test_sounds_at_the_very_ends_survive_a_change_of_speed(speed):
    audio = shaped(np.concatenate([tone(0.15), np.zeros(RATE, np.float32), tone(0.15)]), speed=speed)
    edge = round(0.15 * RATE / speed)
    assert min(audio[:edge].std(), audio[-edge:].std()) > 0.2


def test_audio_that_needs_nothing_is_untouched_between_its_fades():
    audio = tone(1)
    assert np.array_equal(shaped(audio)[100:-100], audio[100:-100])
    assert np.array_equal(audio, tone(1))


@pytest.mark.parametrize("controls", [{}, {"speed": 1.3}, {"volume": 3}])
def test_the_size_of_chunks_does_not_matter(controls):
    whole, crumbs = (shaped(speech()[:RATE], 22050, pieces, **controls) for pieces in (1, 900))
    np.testing.assert_allclose(whole, crumbs, atol=1e-4)


@pytest.mark.parametrize("volume", [0, 0.5, 1.5])
def test_volume_is_a_plain_factor_while_there_is_room(volume):
    np.testing.assert_allclose(shaped(tone(1), volume=volume), shaped(tone(1)) * volume, atol=1e-6)


def test_too_much_volume_is_limited_without_distortion():
    audio = shaped(tone(1), volume=4)
    levels = spectrum(audio)
    assert 0.9 < np.abs(audio).max() < 1
    assert levels[4000:].max() < levels.max() / 1000


@pytest.mark.parametrize("length", [0, 1, 50])
@pytest.mark.parametrize("controls", [{}, {"speed": 0.5, "volume": 2}])
def test_the_shortest_units_keep_their_length(length, controls):
    audio = shaped(np.full(length, 0.1, np.float32), 16000, **controls)
    assert len(audio) == round(length * 1.5 / controls.get("speed", 1))


def test_a_chunk_comes_out_without_waiting_for_the_next():
    assert len(Shaper(22050, speed=1.25, volume=2).push(tone(1, rate=22050))) > 0.65 * RATE


def test_speech_stays_intelligible():
    changed = shaped(speech(), speed=0.8, pitch_semitones=-2, volume=2)
    assert heard_in_samples(changed, RATE) == heard_in_samples(speech(), RATE)
