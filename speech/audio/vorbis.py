"""Ogg Vorbis through libsndfile, because the only Vorbis encoder in PyAV's wheels cannot write mono."""

import io
import struct
import zlib
from typing import BinaryIO

import numpy as np
import soundfile

from speech.audio.formats import SAMPLE_RATE

_PAGE_HEADER_BYTES = 27
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class VorbisWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._pages = io.BytesIO()
        self._sound = soundfile.SoundFile(
            self._pages, "w", SAMPLE_RATE, 1, "VORBIS", format="OGG", compression_level=0.4
        )

    def write(self, pcm: bytes) -> None:
        self._sound.buffer_write(np.frombuffer(pcm, "<i2"), "int16")
        self._pass_on()

    def close(self) -> None:
        self.write(b"")
        self._sound.close()
        self._pass_on()

    def _pass_on(self) -> None:
        self._pages.seek(0)
        while header := self._pages.read(_PAGE_HEADER_BYTES):
            sizes = self._pages.read(header[-1])
            self._file.write(_without_serial(header + sizes + self._pages.read(sum(sizes))))
        self._pages.seek(0)
        self._pages.truncate()


def _without_serial(page: bytes) -> bytes:
    """libsndfile numbers each stream at random, which would make equal audio give unequal files."""
    blank = page[:14] + bytes(4) + page[18:22] + bytes(4) + page[26:]
    # Ogg's checksum is zlib's with the bits in the other order and no inversion at either end.
    mirrored = zlib.crc32(blank.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return blank[:22] + struct.pack(">I", mirrored).translate(_MIRRORED) + blank[26:]
