"""The audio formats on offer. Light enough for any process: nothing here loads a codec."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from engines.base import Samples

SAMPLE_RATE = 24000
_HEADER_BYTES = 16_384  # FLAC reserves 8 KiB for tags, and Vorbis carries its codebooks


@dataclass(frozen=True)
class Format:
    name: str
    mime_type: str
    max_bytes_per_second: int  # reached only by noise, where the rate varies
    sample_rate: int = SAMPLE_RATE

    def max_bytes(self, seconds: float) -> int:
        """A recording of this length makes a file no larger."""
        return _HEADER_BYTES + ceil(seconds * self.max_bytes_per_second)


FORMATS = {
    each.name: each
    for each in (
        Format("wav", "audio/wav", 48_000),
        Format("mp3", "audio/mpeg", 8_000),
        Format("flac", "audio/flac", 49_500),
        Format("ogg", "audio/ogg", 12_000),
        Format("opus", "audio/ogg", 12_000, sample_rate=48_000),
        Format("aac", "audio/aac", 12_000),
        Format("pcm", "audio/pcm", 48_000),
    )
}
LOSSLESS = ("wav", "flac", "pcm")


def to_pcm(samples: Samples) -> bytes:
    """16-bit little-endian. It undoes `from_pcm` exactly."""
    return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


def from_pcm(pcm: bytes | memoryview) -> Samples:
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)
