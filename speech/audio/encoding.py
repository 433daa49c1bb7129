"""Samples to files and streams in every format, and back."""

import io
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from typing import BinaryIO, Protocol, cast

import av
import numpy as np

from engines.base import Samples
from speech.audio.formats import FORMATS, SAMPLE_RATE, from_pcm, to_pcm
from speech.audio.vorbis import VorbisWriter
from system.pipes import Pipe

_BLOCK_SAMPLES = SAMPLE_RATE
_UNKNOWN_SIZE = 0xFFFFFFFF
_WAV_HEADER_BYTES = 44
_AAC_PRIMING_SAMPLES = 1024


@dataclass(frozen=True)
class _Codec:
    muxer: str
    encoder: str
    options: dict[str, str] = field(default_factory=dict)
    muxer_options: dict[str, str] = field(default_factory=dict)


_CODECS = {
    # A constant rate lets players seek exactly, and work out the duration of a saved stream.
    "mp3": _Codec("mp3", "libmp3lame", {"b": "64k", "compression_level": "7"}, {"id3v2_version": "0"}),
    "flac": _Codec("flac", "flac"),
    # A page is sent only when full, and by default holds a second.
    "opus": _Codec("ogg", "libopus", {"b": "48k", "compression_level": "5"}, {"page_duration": "100000"}),
    "aac": _Codec("adts", "aac", {"b": "64k", "aac_coder": "fast"}),
}


def write_file(blocks: Iterable[Samples], format: str, file: BinaryIO) -> int:
    """Encode into an empty, seekable file, and return the number of samples."""
    return write_files(blocks, {format: file})


def write_files(blocks: Iterable[Samples], files: Mapping[str, BinaryIO]) -> int:
    """The same, in several formats at once."""
    count = 0
    with ExitStack() as stack:
        writers = [stack.enter_context(closing(_open(format, file))) for format, file in files.items()]
        for block in blocks:
            for writer in writers:
                _feed(writer, block)
            count += len(block)
    return count


class StreamEncoder:
    """One response's audio. The pieces, joined, are one file whose header declares no length."""

    def __init__(self, format: str) -> None:
        self._pipe = Pipe()
        self._writer = _open(format, cast(BinaryIO, self._pipe))

    def push(self, samples: Samples) -> bytes:
        _feed(self._writer, samples)
        return self._pipe.take()

    def finish(self) -> bytes:
        self._writer.close()
        return self._pipe.take()


def read_file(file: BinaryIO, format: str = "") -> Iterator[Samples]:
    """Decode one of our recordings. Named, wav is read directly. pcm has no header, so it must be named."""
    if format in ("pcm", "wav"):
        file.read(_WAV_HEADER_BYTES if format == "wav" else 0)
        while pcm := file.read(2 * _BLOCK_SAMPLES):
            yield from_pcm(pcm)
        return
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, frame_size=_BLOCK_SAMPLES)
    with av.open(file, "r") as container:
        skip = _AAC_PRIMING_SAMPLES if container.format.name == "aac" else 0
        for frame in chain(container.decode(audio=0), [None]):
            for block in resampler.resample(frame):
                yield block.to_ndarray()[0, skip:].astype(np.float32, copy=False)
                skip = 0


class _Writer(Protocol):
    def write(self, pcm: bytes) -> None: ...

    def close(self) -> None: ...


def _open(format: str, file: BinaryIO) -> _Writer:
    writers = {"pcm": _PcmWriter, "wav": _WavWriter, "ogg": VorbisWriter}
    return cast(_Writer, writers[format](file)) if format in writers else _FfmpegWriter(format, file)


def _feed(writer: _Writer, samples: Samples) -> None:
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        writer.write(to_pcm(samples[start : start + _BLOCK_SAMPLES]))


class _PcmWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = 0

    def write(self, pcm: bytes) -> None:
        self._file.write(pcm)
        self._size += len(pcm)

    def close(self) -> None:
        pass


class _WavWriter(_PcmWriter):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._write_header(_UNKNOWN_SIZE)

    def close(self) -> None:
        if self._file.seekable():
            self._file.seek(0)
            self._write_header(self._size)
            self._file.seek(0, io.SEEK_END)

    def _write_header(self, size: int) -> None:
        riff = struct.pack("<4sI4s", b"RIFF", min(size + 36, _UNKNOWN_SIZE), b"WAVE")
        mono_16_bit = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16)
        self._file.write(riff + mono_16_bit + struct.pack("<4sI", b"data", min(size, _UNKNOWN_SIZE)))


class _FfmpegWriter:
    def __init__(self, format: str, file: BinaryIO) -> None:
        codec = _CODECS[format]
        # "bitexact" leaves out version strings and random serial numbers.
        muxing = {"fflags": "+bitexact", "flush_packets": "0" if file.seekable() else "1"}
        self._container = av.open(file, "w", codec.muxer, container_options=muxing | codec.muxer_options)
        options = {"flags": "+bitexact"} | codec.options
        stream = self._container.add_stream(
            codec.encoder, FORMATS[format].sample_rate, options, layout="mono"
        )
        self._stream = cast(av.AudioStream, stream)
        self._container.start_encoding()
        self._position = 0

    def write(self, pcm: bytes) -> None:
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, "<i2")[None], "s16", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, self._position
        self._position += frame.samples
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode(None))
        self._container.close()
