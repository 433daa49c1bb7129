"""One checkpoint in memory."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import torch
from cachetools import LRUCache
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from engines import guards
from engines.base import Reference, Unsupported, Utterance
from engines.qwen import sampling
from engines.qwen.batch import CAPACITY_STEP, Row
from engines.qwen.checkpoints import CODEC_CONFIG, CODEC_WEIGHTS
from engines.qwen.codec import Codec, CodecState
from engines.qwen.controls import Controls
from engines.qwen.prompt import PromptWriter, load_tokenizer
from engines.qwen.talker import Talker
from engines.qwen.transformer import MAX_POSITIONS
from engines.qwen.weights import Config, Weights

_KEPT_REFERENCES = 32


@dataclass(frozen=True)
class _EncodedReference:
    identity: Tensor | None = None
    frames: Tensor | None = None
    codec_state: CodecState = field(default_factory=CodecState)


class LoadedModel:
    def __init__(
        self, weights: Weights, config: Config, codec_weights: Weights, codec: Config, tokenizer: Tokenizer
    ) -> None:
        self.talker = Talker(weights, config["talker_config"])
        self.codec = Codec(codec_weights, codec)
        self._prompts = PromptWriter(self.talker, tokenizer, config)
        self._references: LRUCache[tuple[str, bool, int], _EncodedReference] = LRUCache(_KEPT_REFERENCES)
        clones = config["tts_model_type"] == "base"
        if clones:
            from engines.qwen.cloning import ReferenceEncoder  # importing transformers takes seconds

            self._encoder = ReferenceEncoder(weights, config, codec_weights, codec)
        weights.finish()
        codec_weights.finish(unused=() if clones else ("encoder.",))

    def begin(self, utterance: Utterance, controls: Controls) -> tuple[Row, CodecState]:
        """The utterance's row for a batch, and the state in which the codec meets its first frame."""
        reference = _EncodedReference()
        if utterance.reference:
            reference = self._encode(utterance.reference, controls.decoder_context_frames)
        text_first = controls.non_streaming_mode
        if text_first is None:
            text_first = not utterance.reference
        prompt = self._prompts.write(utterance, reference.identity, reference.frames, text_first)
        most_frames = math.ceil(guards.longest_seconds(utterance.text) / self.codec.frame_seconds) + 1
        if len(prompt.prefix) + most_frames >= MAX_POSITIONS:
            raise Unsupported(
                "This passage is too long for Qwen3-TTS to say at once. Split it into sentences."
            )
        draws = sampling.random_draws(utterance.seed, most_frames, self.talker.codes_per_frame)
        return Row(prompt, controls, draws), reference.codec_state

    def _encode(self, reference: Reference, context_frames: int) -> _EncodedReference:
        key = reference.key, bool(reference.transcript.strip()), context_frames
        if key not in self._references:
            identity, frames = self._encoder.encode(reference)
            state = CodecState()
            if frames is not None:
                _, state = self.codec.decode(frames, state, keep=context_frames)
            self._references[key] = _EncodedReference(identity, frames, state)
        return self._references[key]


def load_model(folder: Path, device: str, dtype: torch.dtype) -> LoadedModel:
    """`dtype` is the talker's. The codec is always float32, since in bfloat16 it can fall silent."""
    return LoadedModel(
        Weights(load_file(folder / "model.safetensors"), device, dtype),
        json.loads((folder / "config.json").read_bytes()),
        Weights(load_file(folder / CODEC_WEIGHTS), device, torch.float32),
        json.loads((folder / CODEC_CONFIG).read_bytes()),
        load_tokenizer(folder),
    )


def size_bytes(folder: Path, dtype: torch.dtype, rows: int) -> int:
    """About what a checkpoint holds once loaded, with its cache. The talker's file is bfloat16."""
    config = json.loads((folder / "config.json").read_bytes())["talker_config"]
    numbers = (folder / "model.safetensors").stat().st_size // 2
    numbers -= config["text_vocab_size"] * config["text_hidden_size"]
    per_position = 2 * config["num_hidden_layers"] * config["num_key_value_heads"] * config["head_dim"]
    numbers += rows * CAPACITY_STEP * per_position
    return numbers * dtype.itemsize + (folder / CODEC_WEIGHTS).stat().st_size
