"""What a fit leaves behind, and its bytes: a safetensors file of small arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from engines.base import Unsupported
from engines.kokoro import voices

_VERSION = 1


@dataclass(frozen=True)
class Likeness:
    voice: str  # a blend of stock voices, which lends its phrasing and its English accent
    equaliser: NDArray[np.float32]  # decibels for each of spectra.BAND_HZ

    def to_bytes(self) -> bytes:
        return save(
            {
                "version": np.array([_VERSION], np.uint8),
                "voice": np.frombuffer(self.voice.encode(), np.uint8),
                "equaliser": self.equaliser,
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Likeness":
        try:
            arrays = load(data)
            if arrays["version"].item() > _VERSION:
                raise Unsupported("This voice was made by a newer Voicebooth. Upgrade, or clone it again.")
            likeness = cls(arrays["voice"].tobytes().decode(), arrays["equaliser"])
        except (SafetensorError, KeyError, ValueError) as error:
            raise _damaged() from error
        if not voices.blend(likeness.voice):
            raise _damaged()
        return likeness


def _damaged() -> Unsupported:
    return Unsupported("This voice's likeness is damaged. Clone the voice again.")
