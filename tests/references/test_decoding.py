import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from system.errors import Refusal
from tests.listener import heard_in_samples, words
from tests.references.recordings import FORMATS, SENTENCE, encode, silence, speech, tone
from tests.references.refusals import refused
from voices.references.decoding import RATE, decode


def read(data, **changes):
    return decode(data, **{"max_seconds": 30, "truncate": False} | changes)


def seconds(clip):
    return pytest.approx(len(clip.samples) / RATE, abs=0.15)


def with_wav_header(**changes):
    fields = {"codec": 1, "channels": 1, "rate": RATE} | changes
    data = encode(tone(4), rate=RATE)
    return data[:20] + struct.pack("<HHI", *fields.values()) + data[28:]


@pytest.mark.parametrize("extension", FORMATS)
def test_the_same_speech_in_each_format_gives_the_same_transcript(extension):
    clip = read(encode(speech(), extension))
    assert heard_in_samples(clip.samples, RATE) == words(SENTENCE)
    assert (clip.extension, clip.mime_type, clip.truncated) == (extension, FORMATS[extension][3], False)
    assert (clip.samples.dtype, len(speech()) / RATE) == (np.float32, seconds(clip))


@pytest.mark.parametrize(
    ("extension", "how"),
    [
        *[("wav", {"codec": f"pcm_{kind}"}) for kind in ("u8", "s24le", "f32le", "f64le", "mulaw")],
        *[("wav", {"rate": rate}) for rate in (4000, 8000, 11025, 24000, 384000)],
        ("wav", {"codec": "adpcm_ima_wav"}),
        ("wav", {"options": {"rf64": "always"}}),
        ("mp3", {"picture": "png"}),
        ("flac", {"picture": "png"}),
        ("m4a", {"picture": "libx264"}),
        ("m4a", {"codec": "alac"}),
        ("m4a", {"options": {"movflags": "empty_moov", "frag_duration": "500000"}}),  # as Safari records
        ("webm", {"options": {"live": "1"}}),  # as Chrome and Firefox do: no duration, no index
        ("webm", {"picture": "libvpx"}),
    ],
    ids=str,
)
def test_variants_keep_their_length_pitch_and_level(extension, how):
    clip = read(encode(tone(4), extension, **how))
    assert seconds(clip) == 4
    assert np.abs(np.fft.rfft(clip.samples[RATE : 2 * RATE])).argmax() == 220
    assert clip.samples.std() == pytest.approx(tone(4).std(), rel=0.1)


def test_an_m4a_with_its_index_far_at_the_end_is_read():
    data = encode(tone(20), "m4a")
    assert data.rindex(b"moov") > 65536
    assert seconds(read(data)) == 20


def test_tags_in_an_old_encoding_do_no_harm():
    data = encode(tone(4))
    assert seconds(read(data.replace(b"Lavf", b"\xe9t\xe9\xff"))) == 4


@pytest.mark.parametrize(
    "gains", [(1, 1), (1, -1), (0, 1), (1, 0.001), (0, 0, 1, 0, 0, 0), (1, -1) * 4], ids=str
)
def test_no_arrangement_of_channels_weakens_the_voice(gains):
    clip = read(encode([gain * tone(4) for gain in gains], rate=RATE))
    np.testing.assert_allclose(clip.samples, tone(4), atol=1e-3)


def test_a_quieter_speaker_on_the_other_channel_is_kept():
    spectrum = np.abs(np.fft.rfft(read(encode([tone(4), 0.2 * tone(4, 330)])).samples[:RATE]))
    assert spectrum[330] / spectrum[220] == pytest.approx(0.2, rel=0.05)


@pytest.mark.parametrize("extension", ["mp3", "aac"])
def test_joined_files_may_change_rate_and_channels(extension):
    data = encode(tone(3), extension, rate=22050) + encode([tone(3), tone(3)], extension)
    assert len(read(data).samples) / RATE == pytest.approx(6, abs=0.3)


def test_a_file_that_keeps_changing_format_is_refused():
    with refused("damaged"):
        read((encode(tone(0.2), "aac", rate=22050) + encode(tone(0.2), "aac")) * 20)


@pytest.mark.parametrize("extension", FORMATS)
def test_a_file_of_exactly_the_limit_is_whole_and_a_longer_one_is_refused(extension):
    data = encode(tone(4), extension)
    clip = read(data, max_seconds=4)
    assert not clip.truncated
    assert 3.95 * RATE < len(clip.samples) <= 4 * RATE
    with refused(r"longer than 3\.5 seconds"):
        read(data, max_seconds=3.5)


def test_truncating_ends_at_a_pause():
    clip = read(encode(np.concatenate([tone(4), silence(0.3), tone(4)])), max_seconds=5, truncate=True)
    assert (clip.truncated, seconds(clip)) == (True, 4.1)


def test_a_small_file_that_lasts_hours_is_decoded_no_further_than_needed():
    data = encode(tone(4), "aac", rate=8000) + encode(silence(60), "aac", rate=8000) * 180
    tracemalloc.start()
    clip = read(data, truncate=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert clip.truncated
    assert peak < 20_000_000


def test_overshooting_floats_are_scaled_not_clipped():
    clip = read(encode(1e30 * tone(4), codec="pcm_f32le", rate=RATE))
    np.testing.assert_allclose(clip.samples, tone(4) / 0.3, atol=1e-3)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: b"", "empty"),
        (lambda: b"<html>Sign in to download</html>" * 50, "not audio"),
        (lambda: np.random.default_rng(0).bytes(100_000), "not audio"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(500), "not audio"),
        (
            lambda: b"free".join(encode(tone(4), "m4a", picture="libx264").rsplit(b"trak", 1)),
            "no audio track",
        ),
        (lambda: encode(tone(2.9)), r"too short: 2\.9 seconds"),
        (lambda: encode(silence(4)), "is silent"),
        (lambda: encode(silence(4) + 0.4), "is silent"),
        (lambda: encode(np.random.default_rng(0).normal(0, 0.001, 4 * RATE)), "is silent"),
        (lambda: encode(np.concatenate([silence(2), tone(0.3), silence(2)])), "almost all silent"),
        (lambda: encode(tone(4) * np.nan, codec="pcm_f32le"), "damaged"),
        (lambda: with_wav_header(rate=1), "sample rate is 1 Hz"),
        (lambda: with_wav_header(rate=2_000_000_000), "sample rate"),
        (lambda: with_wav_header(channels=64), "64 channels"),
        (lambda: with_wav_header(codec=0x161), "codec is not supported"),
    ],
)
def test_unusable_files_are_told_why(make, words):
    with refused(words):
        read(make())


@pytest.mark.parametrize("extension", ["m4a", "flac", "ogg", "opus"])
def test_a_file_with_a_hole_in_it_is_refused(extension):
    data = bytearray(encode(np.tile(speech(), 3), extension))
    third = len(data) // 3
    data[third : 2 * third] = np.random.default_rng(0).bytes(third)
    with refused("damaged"):
        read(bytes(data))


@pytest.mark.parametrize("extension", FORMATS)
def test_corruption_gives_a_refusal_or_sound_samples_and_nothing_else(extension):
    random, whole = np.random.default_rng(0), np.frombuffer(encode(tone(1), extension), np.uint8)
    for _ in range(30):
        data = whole.copy()
        data[random.integers(-300, 300, 4)] = random.integers(0, 256, 4)
        try:
            assert np.abs(read(data.tobytes(), min_seconds=0.5).samples).max() <= 1
        except Refusal as refusal:
            assert refusal.code == "INVALID_ARGUMENT"


def test_playlists_open_neither_files_nor_urls(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.aac").write_bytes(audio := encode(tone(4), "aac"))
    server = serve((200, {}, audio))
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"
    for playlist in "ffconcat version 1.0\nfile '{}'\n", hls:
        for target in "a.aac", f"http://{server.address}/a.aac":
            with refused("not audio"):
                read(playlist.format(target).encode())
    assert not server.requests


def test_importing_the_decoder_does_not_load_ffmpeg():
    check = "import sys, voices.references.decoding; assert 'av' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
