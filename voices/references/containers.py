"""FFmpeg on a stranger's bytes: known formats and codecs only, and nothing else may be opened."""

import io
from collections.abc import Iterator
from itertools import chain, groupby

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from system.errors import Refusal, invalid
from voices.references.pauses import RATE

_KINDS = {  # by FFmpeg's name for the demuxer
    "wav": ("wav", "audio/wav"),
    "mp3": ("mp3", "audio/mpeg"),
    "mov": ("m4a", "audio/mp4"),
    "aac": ("aac", "audio/aac"),
    "flac": ("flac", "audio/flac"),
    "ogg": ("ogg", "audio/ogg"),
    "matroska": ("webm", "audio/webm"),
}
_STATE_THEIR_LENGTH = ("mov", "flac", "ogg")  # for the others FFmpeg may be guessing
_DECODERS = {"mp3float", "mp2", "aac", "alac", "flac", "vorbis", "opus", "libopus", "gsm_ms"} | {
    name for name in av.codecs_available if name.startswith(("pcm_", "adpcm_ms", "adpcm_ima_wav"))
}
_OPTIONS = {
    "format_whitelist": ",".join(_KINDS),
    "codec_whitelist": ",".join(_DECODERS),  # or opening a file decodes its pictures
    "protocol_whitelist": "none",
    "max_streams": "32",
}
_LOWEST_RATE, _HIGHEST_RATE, _MOST_CHANNELS = 4000, 384000, 8
_MOST_BAD_PACKETS = 3  # tags and a clipped last frame look like this in healthy files
_MOST_FORMAT_CHANGES = 16  # joined files change a few times; each change costs a new resampler
_FORMATS = "Use wav, mp3, m4a, aac, flac, ogg, opus or webm."

Channels = NDArray[np.float32]  # [channel, sample]


def damaged() -> Refusal:
    return invalid("The audio file is damaged or incomplete. Export or record it again.")


def detect(data: bytes) -> tuple[str, str]:
    """The extension and MIME type that the bytes deserve."""
    with _open(data) as container:
        extension, mime_type = _KINDS[_demuxer(container)]
        is_opus = _audio(container).codec.canonical_name == "opus"
        return "opus" if extension == "ogg" and is_opus else extension, mime_type


def read_blocks(data: bytes, limit: int) -> Iterator[Channels]:
    """The first `limit` samples of every channel at RATE. Nothing past them is decoded."""
    with _open(data) as container:
        try:
            for block in _resampled(_frames(container)):
                if not np.isfinite(block).all():
                    raise damaged()
                yield block[:, :limit]
                limit -= block.shape[1]
                if limit <= 0:
                    return
        except av.FFmpegError:
            raise damaged() from None


def _open(data: bytes) -> InputContainer:
    try:
        return av.open(io.BytesIO(data), "r", container_options=_OPTIONS, metadata_errors="replace")
    except (av.FFmpegError, OSError, ValueError):
        raise invalid(f"The file is not audio, or is too damaged to read. {_FORMATS}") from None


def _demuxer(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def _audio(container: InputContainer) -> av.AudioStream:
    if not container.streams.audio:
        raise invalid("The file has no audio track.")
    readable = [s for s in container.streams.audio if s.codec_context and s.codec.name in _DECODERS]
    if not readable:
        raise invalid(f"The file's audio codec is not supported. {_FORMATS}")
    stream = max(readable, key=lambda s: av.stream.Disposition.default in s.disposition)
    if not (stream.rate and stream.channels):
        raise damaged()
    _check_shape(stream.rate, stream.channels)
    return stream


def _check_shape(rate: int, channels: int) -> None:
    if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise invalid(f"The sample rate is {rate:,} Hz. Use {_LOWEST_RATE:,} to {_HIGHEST_RATE:,} Hz.")
    if channels > _MOST_CHANNELS:
        raise invalid(f"The audio has {channels} channels; the most is {_MOST_CHANNELS}. Use mono or stereo.")


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    stream, bad_packets, seconds = _audio(container), 0, 0.0
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            bad_packets += 1
            if bad_packets > _MOST_BAD_PACKETS:
                raise
            continue
        for frame in frames:
            _check_shape(frame.sample_rate, frame.layout.nb_channels)
            seconds += frame.samples / frame.sample_rate
            yield frame
    stated = (stream.duration or 0) * (stream.time_base or 0)
    if _demuxer(container) in _STATE_THEIR_LENGTH and seconds < 0.9 * stated - 0.2:
        raise damaged()


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[Channels]:
    runs = groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name))
    for changes, (_, run) in enumerate(runs):
        if changes > _MOST_FORMAT_CHANGES:
            raise damaged()
        resampler = av.AudioResampler("flt", rate=RATE, frame_size=RATE // 4, threads=1)
        for frame in chain(run, [None]):
            for block in resampler.resample(frame):
                yield block.to_ndarray().reshape(block.samples, -1).T.astype(np.float32, order="C")
