import io
import struct
import subprocess
import sys
import wave

import av
import mutagen
import numpy as np
import pytest
import soundfile

from speech.audio.encoding import StreamEncoder, read_file, write_file
from speech.audio.formats import FORMATS, from_pcm, to_pcm
from tests.audio.sounds import RATE, speech

every_format = pytest.mark.parametrize("name", FORMATS)


def encoded(audio, name):
    file = io.BytesIO()
    assert write_file([audio[:0], *np.array_split(audio, 3)], name, file) == len(audio)
    return file.getvalue()


def decoded(data, name):
    return np.concatenate(list(read_file(io.BytesIO(data), name)))


@every_format
def test_a_file_decodes_to_the_same_sound_at_the_same_time(name):
    audio = decoded(encoded(speech(), name), name)
    # AAC in this container cannot say where its last frame ends.
    assert 0 <= len(audio) - len(speech()) <= {"aac": 1024, "mp3": 48}.get(name, 0)
    assert np.corrcoef(audio[: len(speech())], speech())[0, 1] > 0.97


@pytest.mark.parametrize(
    ("name", "codec"),
    [("wav", "pcm_s16le"), ("mp3", "mp3"), ("flac", "flac"), ("ogg", "vorbis"), ("opus", "opus")],
)
def test_headers_declare_the_true_codec_rate_and_duration(name, codec):
    data, seconds = encoded(speech(), name), len(speech()) / RATE
    with av.open(io.BytesIO(data)) as container:
        [stream] = container.streams
        assert (stream.codec.canonical_name, stream.rate, stream.channels) == (
            codec,
            FORMATS[name].sample_rate,
            1,
        )
        assert container.duration / 1e6 == pytest.approx(seconds, abs=0.01)
    # A reader that ignores the encoder's declared padding counts up to three MP3 frames more.
    slack = 0.075 if name == "mp3" else 0.001
    assert mutagen.File(io.BytesIO(data)).info.length == pytest.approx(seconds, abs=slack)
    assert soundfile.info(io.BytesIO(data)).duration == pytest.approx(seconds, abs=0.003)


def test_the_wave_module_reads_the_exact_frames():
    with wave.open(io.BytesIO(encoded(speech(), "wav"))) as file:
        assert (file.getnframes(), file.getframerate()) == (len(speech()), RATE)
        assert file.readframes(10**9) == to_pcm(speech())


@every_format
def test_the_same_audio_gives_the_same_bytes(name):
    assert encoded(speech(), name) == encoded(speech(), name)


@every_format
@pytest.mark.parametrize("length", [0, 1, 20 * RATE])
def test_no_file_outgrows_its_estimate(name, length):
    noise = np.random.default_rng(0).uniform(-1, 1, length).astype(np.float32)
    assert len(encoded(noise, name)) <= FORMATS[name].max_bytes(length / RATE)


@every_format
def test_a_stream_plays_before_it_ends_and_is_one_file(name):
    encoder = StreamEncoder(name)
    first = encoder.push(speech()[: 2 * RATE])
    held_back = 0.7 if name == "ogg" else 0.25
    assert len(decoded(first, name)) / RATE > 2 - held_back
    whole = first + encoder.push(speech()[:0]) + encoder.push(speech()[2 * RATE :]) + encoder.finish()
    assert 0 <= len(decoded(whole, name)) - len(speech()) < 0.08 * RATE


def test_a_streamed_wav_has_one_header_with_maximal_sizes():
    encoder = StreamEncoder("wav")
    data = b"".join([*map(encoder.push, np.array_split(speech(), 5)), encoder.finish()])
    assert struct.unpack("<4sI32xI", data[:44]) == (b"RIFF", 0xFFFFFFFF, 0xFFFFFFFF)
    assert data[44:] == to_pcm(speech())


@every_format
def test_a_failure_upstream_comes_through_as_itself(name):
    def blocks():
        yield speech()
        raise KeyError("gone")

    with pytest.raises(KeyError, match="gone"):
        write_file(blocks(), name, io.BytesIO())


def test_pcm_round_trips_exactly_and_saturates():
    every_value = np.arange(-32768, 32768).astype("<i2").tobytes()
    assert to_pcm(from_pcm(every_value)) == every_value
    assert to_pcm(np.float32([1, 3, -3])) == struct.pack("<3h", 32767, 32767, -32768)


def test_naming_formats_loads_no_codec():
    code = "import sys, speech.audio.formats; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
