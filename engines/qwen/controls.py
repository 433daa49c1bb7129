"""Qwen3-TTS's sampling controls. The request's schema takes its defaults and bounds from here."""

from dataclasses import dataclass

from engines.base import Unsupported, Utterance

MAX_TOP_K = 200
BOUNDS = {
    "temperature": (0.1, 2),
    "top_k": (1, MAX_TOP_K),
    "repetition_penalty": (1, 2),
    "max_new_tokens": (24, 600),
    "chunk_size": (1, 64),
    "decoder_context_frames": (1, 200),
    "non_streaming_mode": (False, True),
}


@dataclass(frozen=True)
class Controls:
    """What a caller may set in `Utterance.controls`, with the defaults."""

    temperature: float = 0.9
    top_k: int = 50
    repetition_penalty: float = 1.05
    max_new_tokens: int | None = None  # None: only the text's length bounds the take
    chunk_size: int = 8
    decoder_context_frames: int = 25
    non_streaming_mode: bool | None = None  # None: true, except for clones


def controls_of(utterance: Utterance) -> Controls:
    for name, value in utterance.controls.items():
        if name not in BOUNDS:
            raise Unsupported(f"Qwen3-TTS has no control named {name}.")
        least, most = BOUNDS[name]
        if not least <= value <= most:
            raise Unsupported(f"{name} must be between {least} and {most}.")
    return Controls(**utterance.controls)  # type: ignore[arg-type]
