"""Kokoro's first half: from phoneme tokens to durations, pitch, energy and features. Always fp32."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels.convolution import Conv, Hardware, spare_rows
from engines.kokoro.layers import EPSILON, LeakyBlock, Style
from engines.kokoro.weights import Weights

_ALBERT_LAYERS = _ALBERT_HEADS = 12
_ALBERT_EPSILON = 1e-12
_SILENT_ENERGY = -2  # about 60 dB below full scale
_LEAD_FRAMES, _TAIL_FRAMES = 1, 3


@dataclass(frozen=True)
class Score:
    """What the decoder performs. A frame is 25 ms."""

    durations: Tensor  # (tokens,) in frames
    features: Tensor  # (frames, 512)
    pitch: Tensor  # (2 * frames,) in Hz
    energy: Tensor  # (2 * frames,)
    audible: range  # the frames worth hearing


def _audible(energy: Tensor) -> range:
    """The model puts up to half a second of silence on either side of a sentence."""
    frames = len(energy) // 2
    loud = (energy.view(frames, 2).amax(1) > _SILENT_ENERGY).nonzero().flatten().tolist()
    if not loud:
        return range(frames)
    return range(max(loud[0] - _LEAD_FRAMES, 0), min(loud[-1] + 1 + _TAIL_FRAMES, frames))


class Encoder:
    def __init__(self, weights: Weights, hardware: Hardware) -> None:
        def load(node: str) -> list[Tensor]:
            return [hardware.put(tensor) for tensor in weights.of(f"/encoder/{node}")]

        def lstm(path: str) -> _Lstm:
            return _Lstm(*load(f"{path}/LSTM")[:3])

        self.albert = _Albert(weights, hardware)
        self.context = [
            (lstm(f"predictor/text_encoder/lstms.{n}"), load(f"predictor/text_encoder/lstms.{n + 1}/fc/Gemm"))
            for n in (0, 2, 4)
        ]
        self.duration_lstm = lstm("predictor/lstm")
        self.duration = _dense(weights, "/encoder/predictor/duration_proj/linear_layer", hardware)
        self.curve_lstm = lstm("shared")
        self.curves = [
            (
                [LeakyBlock(weights, f"/encoder/{name}.{n}", hardware) for n in range(3)],
                load(f"{name}_proj/Conv"),
            )
            for name in ("F0", "N")
        ]
        [self.embedding] = load("text_encoder/embedding/Gather")
        self.text_layers = [
            (
                hardware.conv(*weights.of(f"/encoder/text_encoder/cnn.{n}/cnn.{n}.0/Conv")),
                load(f"text_encoder/cnn.{n}/cnn.{n}.1/LayerNormalization"),
            )
            for n in range(3)
        ]
        self.text_lstm = lstm("text_encoder/lstm")

    def __call__(self, tokens: Tensor, prosody: Tensor, speed: float) -> Score:
        """`prosody` is the second half of a style vector."""
        context = self._context(tokens, prosody)
        frames = self.duration(self.duration_lstm(context)).sigmoid().sum(1)
        durations = (frames / speed).round().clamp(min=1).long()
        shared = self.curve_lstm(context.repeat_interleave(durations, 0))
        curves = []
        for blocks, (weight, bias) in self.curves:
            x = shared
            for block in blocks:
                x = block(x, Style(prosody))
            curves.append((x * weight.flatten()).sum(1) + bias)
        pitch, energy = curves
        features = self._features(tokens).repeat_interleave(durations, 0)
        return Score(durations, features, pitch, energy, _audible(energy))

    def _context(self, tokens: Tensor, prosody: Tensor) -> Tensor:
        beside = prosody.expand(len(tokens), -1)
        x = torch.cat([self.albert(tokens), beside], 1)
        for lstm, styling in self.context:
            gain, offset = F.linear(prosody, *styling).chunk(2)
            x = torch.cat([_layer_norm(lstm(x), [1 + gain, offset], EPSILON), beside], 1)
        return x

    def _features(self, tokens: Tensor) -> Tensor:
        x = self.embedding[tokens]
        for conv, norm in self.text_layers:
            x = F.leaky_relu(_layer_norm(conv(x), norm, EPSILON), 0.2)
        return self.text_lstm(x)


def _layer_norm(x: Tensor, affine: list[Tensor], epsilon: float) -> Tensor:
    return F.layer_norm(x, x.shape[1:], affine[0], affine[1], epsilon)


def _dense(weights: Weights, path: str, hardware: Hardware) -> Conv:
    weight, bias = weights.of(f"{path}/MatMul") + weights.of(f"{path}/Add")
    return hardware.conv(weight.T[:, :, None], bias)


class _Lstm:
    """Reads in both directions."""

    def __init__(self, inputs: Tensor, states: Tensor, biases: Tensor) -> None:
        hidden = states.shape[2]
        self.directions = []
        for input_weight, state_weight, bias in zip(inputs, states, biases, strict=True):
            lstm = torch.nn.LSTM(inputs.shape[2], hidden, device=inputs.device).requires_grad_(False)
            stored = (input_weight, state_weight, *bias.chunk(2))
            for parameter, tensor in zip(lstm.parameters(), stored, strict=True):
                # ONNX orders the gates input, output, forget, cell; torch puts output last.
                parameter.copy_(tensor.unflatten(0, (4, hidden))[[0, 2, 3, 1]].flatten(0, 1))
            self.directions.append(lstm)

    def __call__(self, x: Tensor) -> Tensor:
        # oneDNN keeps a kernel for every length that it meets.
        padding = (0, 0, 0, spare_rows(len(x)))
        forwards, backwards = (
            lstm(F.pad(signal, padding))[0][: len(x)]
            for lstm, signal in zip(self.directions, (x, x.flip(0)), strict=True)
        )
        return torch.cat([forwards, backwards.flip(0)], 1)


class _Albert:
    """A transformer that applies one layer twelve times."""

    def __init__(self, weights: Weights, hardware: Hardware) -> None:
        def load(path: str) -> list[Tensor]:
            return [hardware.put(tensor) for tensor in weights.of(f"/encoder/bert/{path}")]

        self.words, positions, kinds = (
            load(f"embeddings/{name}_embeddings/Gather")[0] for name in ("word", "position", "token_type")
        )
        self.positions = positions + kinds[0]
        self.embedding_norm = load("embeddings/LayerNorm/LayerNormalization")
        self.widen = _dense(weights, "/encoder/bert/encoder/embedding_hidden_mapping_in", hardware)
        layer = "encoder/albert_layer_groups.0/albert_layers.0"
        *self.projections, self.merge, self.expand, self.contract = (
            _dense(weights, f"/encoder/bert/{layer}/{name}", hardware)
            for name in (
                "attention/query",
                "attention/key",
                "attention/value",
                "attention/dense",
                "ffn",
                "ffn_output",
            )
        )
        self.attention_norm = load(f"{layer}/attention/LayerNorm/LayerNormalization")
        self.layer_norm = load(f"{layer}/full_layer_layer_norm/LayerNormalization")
        self.narrow = _dense(weights, "/encoder/bert_encoder", hardware)

    def __call__(self, tokens: Tensor) -> Tensor:
        x = self.words[tokens] + self.positions[: len(tokens)]
        x = self.widen(_layer_norm(x, self.embedding_norm, _ALBERT_EPSILON))
        for _ in range(_ALBERT_LAYERS):
            query, key, value = (
                project(x).view(1, len(x), _ALBERT_HEADS, -1).transpose(1, 2) for project in self.projections
            )
            attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape_as(x)
            x = _layer_norm(x + self.merge(attended), self.attention_norm, _ALBERT_EPSILON)
            # In fp32 its last bit would depend on the number of threads.
            fed = self.contract(F.gelu(self.expand(x).double(), approximate="tanh").float())
            x = _layer_norm(x + fed, self.layer_norm, _ALBERT_EPSILON)
        return self.narrow(x)
