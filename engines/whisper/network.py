"""Whisper's transformer, at a cost that follows the length of the audio.

Whisper was trained on 30-second windows, and loops or stops early when given a shorter one. The padding is
the same silence every time, though, so its keys and values are worked out once and only attended to.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from engines.whisper.sound import BANDS, SILENCE

WINDOW_FRAMES = 1500
MOST_TOKENS = 448
ROW_STEP = 32  # oneDNN keeps up to 0.6 MB for each shape that it meets, so lengths are rounded up to this
_HEAD_SIZE = 64
_LAYERS = 6

KeysValues = Tensor  # [2, heads, positions, head size]


@dataclass
class Context:
    """One window of audio, and the tokens that the decoder has read so far."""

    encoded: Tensor  # [frames, width]
    audio: list[KeysValues]
    text: Tensor  # [layers, 2, heads, MOST_TOKENS, head size]
    focus: Tensor  # [alignment heads, MOST_TOKENS, frames]: where each token looked, before the softmax
    tokens: list[int] = field(default_factory=list)

    @property
    def frames(self) -> int:
        return self.focus.shape[2]


class Network:
    def __init__(self, weights: Path, alignment_heads: list[list[int]], device: str) -> None:
        loaded = load_file(weights, device)
        self._weights = {name.removeprefix("model."): tensor for name, tensor in loaded.items()}
        self._layers = {
            name.removesuffix(".weight"): _linear_layer(*self._pair(name.removesuffix(".weight")))
            for name, tensor in self._weights.items()
            if tensor.ndim == 2 and "positions" not in name
        }
        # Half precision loses nothing: Whisper was released in it.
        self._embedding = self._weights["decoder.embed_tokens.weight"].half()
        # Copied, so that the file and the matrices that were packed can leave memory.
        self._weights = {
            name: tensor.clone()
            for name, tensor in self._weights.items()
            if tensor.ndim != 2 or "positions" in name
        }
        self._alignment_heads = alignment_heads
        self.device = device
        self._padding: dict[str, KeysValues] = {}
        self.listen(torch.full((BANDS, 2 * WINDOW_FRAMES), SILENCE))

    def listen(self, spectrogram: Tensor) -> Context:
        x = spectrogram.to(self.device)
        x = functional.gelu(functional.conv1d(x, *self._pair("encoder.conv1"), padding=1))
        x = functional.gelu(functional.conv1d(x, *self._pair("encoder.conv2"), stride=2, padding=1)).T
        x = x.contiguous() + self._weights["encoder.embed_positions.weight"][: len(x)]
        for layer in range(_LAYERS):
            name = f"encoder.layers.{layer}.self_attn"
            normed = self._norm(f"{name}_layer_norm", x)
            x = x + self._attend(name, self._heads(f"{name}.q_proj", normed), self._padded(name, normed))
            x = x + self._feed_forward(f"encoder.layers.{layer}", x)
        x = self._norm("encoder.layer_norm", x)
        audio = [self._padded(f"decoder.layers.{layer}.encoder_attn", x) for layer in range(_LAYERS)]
        text = x.new_empty(_LAYERS, *audio[0].shape[:2], MOST_TOKENS, _HEAD_SIZE)
        focus = x.new_empty(len(self._alignment_heads), MOST_TOKENS, len(x))
        return Context(x, audio, text, focus)

    def read(self, context: Context, tokens: list[int]) -> Tensor:
        """Appends the tokens to the context, and gives the decoder's state after each."""
        start, end = len(context.tokens), len(context.tokens) + len(tokens)
        context.tokens += tokens
        x = self._embedding[tokens].float()
        x = x + self._weights["decoder.embed_positions.weight"][start:end]
        earlier = torch.ones(len(tokens), end, dtype=torch.bool, device=self.device).tril(start)
        for layer, (audio, text) in enumerate(zip(context.audio, context.text, strict=True)):
            name = f"decoder.layers.{layer}.self_attn"
            normed = self._norm(f"{name}_layer_norm", x)
            text[:, :, start:end] = self._keys_values(name, normed)
            x = x + self._attend(name, self._heads(f"{name}.q_proj", normed), text[:, :, :end], earlier)
            name = f"decoder.layers.{layer}.encoder_attn"
            queries = self._heads(f"{name}.q_proj", self._norm(f"{name}_layer_norm", x))
            for row, (its_layer, head) in enumerate(self._alignment_heads):
                if its_layer == layer:
                    keys = audio[0, head, : context.frames]
                    context.focus[row, start:end] = queries[head] @ keys.T / _HEAD_SIZE**0.5
            x = x + self._attend(name, queries, audio)
            x = x + self._feed_forward(f"decoder.layers.{layer}", x)
        return self._norm("decoder.layer_norm", x)

    def scores(self, states: Tensor) -> Tensor:
        """The logits of the token after each state."""
        return self._linear("decoder.embed_tokens", states).cpu()

    def _padded(self, name: str, x: Tensor) -> KeysValues:
        """The first call, which is on a whole window of silence, gives the padding for the later ones."""
        own = self._keys_values(name, x)
        return torch.cat([own, self._padding.setdefault(name, own)[:, :, len(x) :]], dim=2)

    def _keys_values(self, name: str, x: Tensor) -> KeysValues:
        return torch.stack([self._heads(f"{name}.k_proj", x), self._heads(f"{name}.v_proj", x)])

    def _attend(self, name: str, queries: Tensor, seen: KeysValues, mask: Tensor | None = None) -> Tensor:
        mixed = functional.scaled_dot_product_attention(queries[None], seen[:1], seen[1:], mask)[0]
        return self._linear(f"{name}.out_proj", mixed.transpose(0, 1).flatten(1))

    def _feed_forward(self, layer: str, x: Tensor) -> Tensor:
        x = self._linear(f"{layer}.fc1", self._norm(f"{layer}.final_layer_norm", x))
        return self._linear(f"{layer}.fc2", functional.gelu(x))

    def _heads(self, name: str, x: Tensor) -> Tensor:
        return self._linear(name, x).unflatten(1, (-1, _HEAD_SIZE)).transpose(0, 1)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return self._layers[name](x)

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self._pair(name))

    def _pair(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


def _linear_layer(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    if not (weight.is_cpu and torch.backends.mkldnn.is_available()):
        return partial(functional.linear, weight=weight, bias=bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 2 * ROW_STEP)
    return partial(_packed_linear, packed, None if bias is None else bias.clone())


def _packed_linear(packed: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    """Up to twice as quick, with the matrix in oneDNN's own layout."""
    step = min(1 << (len(x) - 1).bit_length(), ROW_STEP)
    rows = functional.pad(x, (0, 0, 0, -len(x) % step))
    return torch.ops.mkldnn._linear_pointwise(rows, packed, bias, "none", [], "")[: len(x)]
