"""Kokoro's files, named as on the hub, and how to tell that they are sound."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engines.base import Unavailable
from engines.hub import sha256_of

REPO = "onnx-community/Kokoro-82M-v1.0-ONNX"
REVISION = "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
MODEL = "onnx/model.onnx"
TOKENIZER = "tokenizer.json"

_MODEL_SHA256 = "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"
_VOICE_SHAPE = (510, 256)


def voice_file(voice_id: str) -> str:
    return f"voices/{voice_id}.bin"


def check_model(path: Path) -> None:
    """The network is rebuilt from this export's node names, so no other file will do."""
    if sha256_of(path) != _MODEL_SHA256:
        raise _damaged(MODEL)


def read_styles(path: Path) -> NDArray[np.float32]:
    """A voice's style for each number of tokens: 128 values of timbre, then 128 of prosody."""
    styles = np.fromfile(path, "<f4")
    if styles.size != np.prod(_VOICE_SHAPE) or not np.isfinite(styles).all() or not styles.any():
        raise _damaged(voice_file(path.stem))
    return styles.reshape(_VOICE_SHAPE)


def read_vocabulary(path: Path) -> dict[str, int]:
    try:
        return dict(json.loads(path.read_bytes())["model"]["vocab"])
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(TOKENIZER) from error


def _damaged(name: str) -> Unavailable:
    return Unavailable(
        f"Kokoro's {name} is damaged, or is not the one from huggingface.co/{REPO}. Download it from there "
        "and run `import_model kokoro FOLDER`."
    )
