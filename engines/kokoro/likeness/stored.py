"""What a fit leaves behind, and its bytes: a safetensors file of small arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from engines.base import Unsupported
from engines.kokoro import voices
from engines.kokoro.likeness.pitch import Register

_VERSION = 1


@dataclass(frozen=True)
class Likeness:
    voice: str  # a blend of stock voices, which lends its phrasing and its English accent
    speed: float
    blends_register: Register
    speakers_register: Register
    equaliser: NDArray[np.float32]  # decibels for each of spectra.BAND_HZ
    adjustments: Mapping[str, NDArray[np.float32]]  # to the gains and offsets of each norm, by its ONNX path

    def to_bytes(self) -> bytes:
        return save(
            {
                "version": np.array([_VERSION], np.uint8),
                "voice": np.frombuffer(self.voice.encode(), np.uint8),
                "speed": np.array([self.speed]),
                "blends_register": np.array(self.blends_register),
                "speakers_register": np.array(self.speakers_register),
                "equaliser": self.equaliser,
                **self.adjustments,
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Likeness":
        try:
            arrays = load(data)
            if arrays.pop("version").item() > _VERSION:
                raise Unsupported("This voice was made by a newer Voicebooth. Upgrade, or clone it again.")
            likeness = cls(
                arrays.pop("voice").tobytes().decode(),
                arrays.pop("speed").item(),
                Register(*arrays.pop("blends_register").tolist()),
                Register(*arrays.pop("speakers_register").tolist()),
                arrays.pop("equaliser"),
                arrays,
            )
        except (SafetensorError, KeyError, ValueError) as error:
            raise _damaged() from error
        if not voices.blend(likeness.voice):
            raise _damaged()
        return likeness


def _damaged() -> Unsupported:
    return Unsupported("This voice's likeness is damaged. Clone the voice again.")
