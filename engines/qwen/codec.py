"""Frames of codes to sound, a few at a time. Every layer is causal and keeps its recent input, so the
pieces join into exactly what one pass would give. Signals are (time, channel)."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.qwen.transformer import Transformer
from engines.qwen.weights import Config, Weights

Tails = dict[object, Tensor]
Stage = Callable[[Tensor, Tails], Tensor]


@dataclass(frozen=True)
class CodecState:
    """What one take's earlier frames leave behind. It is never changed, so takes may share a start."""

    frames: int = 0
    tails: Tails = field(default_factory=dict)


class Codec:
    def __init__(self, weights: Weights, config: Config) -> None:
        self.sample_rate: int = config["output_sample_rate"]
        self.frame_seconds: float = config["decode_upsample_rate"] / self.sample_rate
        config = config["decoder_config"]
        latent, width, channels = config["latent_dim"], config["hidden_size"], config["decoder_dim"]
        self._window = config["sliding_window"]
        self._codebooks = torch.stack(
            _codebooks(weights, "decoder.quantizer.rvq_first", 1, config)
            + _codebooks(weights, "decoder.quantizer.rvq_rest", config["num_quantizers"] - 1, config)
        )
        self._pre_conv = _conv(weights, "decoder.pre_conv", config["codebook_dim"], latent, 3)
        self._narrow = weights.affine("decoder.pre_transformer.input_proj", width, latent)
        self._transformer = Transformer(weights, "decoder.pre_transformer", config)
        self._widen = weights.affine("decoder.pre_transformer.output_proj", latent, width)

        self._vocoder: list[Stage] = []
        for index, ratio in enumerate(config["upsampling_ratios"]):
            self._vocoder.append(_upsample(weights, f"decoder.upsample.{index}.0", latent, latent, ratio, 1))
            self._vocoder.append(_conv_next(weights, f"decoder.upsample.{index}.1", latent))
        self._vocoder.append(_conv(weights, "decoder.decoder.0", latent, channels, 7))
        for index, rate in enumerate(config["upsample_rates"], 1):
            name = f"decoder.decoder.{index}.block"
            self._vocoder.append(_snake(weights, f"{name}.0", channels))
            self._vocoder.append(_upsample(weights, f"{name}.1", channels, channels // 2, rate, 2))
            channels //= 2
            self._vocoder += [_residual(weights, f"{name}.{2 + n}", channels, 3**n) for n in range(3)]
        self._vocoder.append(_snake(weights, f"decoder.decoder.{index + 1}", channels))
        self._vocoder.append(_conv(weights, f"decoder.decoder.{index + 2}", channels, 1, 7))

    def decode(self, frames: Tensor, state: CodecState, keep: int | None = None) -> tuple[Tensor, CodecState]:
        """The sound of (time, code) frames. With `keep`, the costly half runs on only that many last ones."""
        tails = dict(state.tails)
        books = torch.arange(len(self._codebooks), device=frames.device)
        x = self._pre_conv(self._codebooks[books, frames].sum(1), tails)
        x = self._attend(x, state.frames, tails)[-(keep or len(frames)) :]
        for stage in self._vocoder:
            x = stage(x, tails)
        return x[:, 0].clamp(-1, 1), CodecState(state.frames + len(frames), tails)

    def _attend(self, x: Tensor, start: int, tails: Tails) -> Tensor:
        past = tails.get(self._transformer, self._transformer.new_cache(1, 0))
        cache = torch.cat([past, self._transformer.new_cache(1, len(x))], -2)
        positions = torch.arange(start, start + len(x), device=x.device)[None]
        x = self._transformer(self._narrow(x)[None], positions, cache, start - past.shape[-2])
        tails[self._transformer] = cache[..., -self._window :, :].clone()
        return self._widen(x[0])


def _codebooks(weights: Weights, name: str, count: int, config: Config) -> list[Tensor]:
    """Each code's vector, already projected."""
    size, width = config["codebook_size"], config["codebook_dim"]
    weights.stored(f"{name}.input_proj.weight", width // 2, width, 1)  # only training uses it
    projection = weights.take(f"{name}.output_proj.weight", width, width // 2, 1)[..., 0]
    books = []
    for index in range(count):
        total = weights.take(f"{name}.vq.layers.{index}._codebook.embedding_sum", size, width // 2)
        usage = weights.take(f"{name}.vq.layers.{index}._codebook.cluster_usage", size)
        books.append(F.linear(total / usage.clamp(min=1e-5)[:, None], projection))
    return books


class _CausalConv:
    def __init__(self, weight: Tensor, bias: Tensor, dilation: int = 1, groups: int = 1) -> None:
        # A channels-last 2-D convolution reads (time, channel) as it lies, and is quicker than conv1d.
        self._weight = weight[:, :, None].contiguous(memory_format=torch.channels_last)
        self._bias, self._dilation, self._groups = bias, dilation, groups
        self._reach = (weight.shape[-1] - 1) * dilation

    def __call__(self, x: Tensor, tails: Tails) -> Tensor:
        if self._reach:
            x = torch.cat([tails[self] if self in tails else x.new_zeros(self._reach, x.shape[1]), x])
            tails[self] = x[-self._reach :].clone()
        image = x[None, None].permute(0, 3, 1, 2)
        output = F.conv2d(image, self._weight, self._bias, dilation=(1, self._dilation), groups=self._groups)
        return output[0, :, 0].T


def _conv(
    weights: Weights, name: str, inputs: int, outputs: int, kernel: int, dilation: int = 1, groups: int = 1
) -> Stage:
    weight = weights.take(f"{name}.conv.weight", outputs, inputs // groups, kernel)
    return _CausalConv(weight, weights.take(f"{name}.conv.bias", outputs), dilation, groups)


def _upsample(weights: Weights, name: str, inputs: int, outputs: int, rate: int, taps: int) -> Stage:
    """A transposed convolution, as an ordinary one that gives `rate` steps of output side by side."""
    weight = weights.take(f"{name}.conv.weight", inputs, outputs, taps * rate)
    weight = weight.unflatten(2, (taps, rate)).flip(2).permute(3, 1, 0, 2).flatten(0, 1)
    conv = _CausalConv(weight, weights.take(f"{name}.conv.bias", outputs).repeat(rate))
    return lambda x, tails: conv(x, tails).reshape(-1, outputs)


def _snake(weights: Weights, name: str, channels: int) -> Stage:
    frequency = weights.take(f"{name}.alpha", channels).exp()
    gain = 1 / (weights.take(f"{name}.beta", channels).exp() + 1e-9)

    def snake(x: Tensor, _: Tails) -> Tensor:
        wave = (x * frequency).sin_().square_()
        return torch.addcmul(x, wave, gain, out=wave)

    return snake


def _residual(weights: Weights, name: str, channels: int, dilation: int) -> Stage:
    stages = [
        _snake(weights, f"{name}.act1", channels),
        _conv(weights, f"{name}.conv1", channels, channels, 7, dilation),
        _snake(weights, f"{name}.act2", channels),
        _conv(weights, f"{name}.conv2", channels, channels, 1),
    ]

    def residual(x: Tensor, tails: Tails) -> Tensor:
        branch = x
        for stage in stages:
            branch = stage(branch, tails)
        return branch.add_(x)

    return residual


def _conv_next(weights: Weights, name: str, channels: int) -> Stage:
    depthwise = _conv(weights, f"{name}.dwconv", channels, channels, 7, groups=channels)
    scale, shift = weights.take(f"{name}.norm.weight", channels), weights.take(f"{name}.norm.bias", channels)
    widen = weights.affine(f"{name}.pwconv1", 4 * channels, channels)
    narrow = weights.affine(f"{name}.pwconv2", channels, 4 * channels)
    gamma = weights.take(f"{name}.gamma", channels)

    def conv_next(x: Tensor, tails: Tails) -> Tensor:
        branch = F.layer_norm(depthwise(x, tails), (channels,), scale, shift, 1e-6)
        return torch.addcmul(x, narrow(F.gelu(widen(branch))), gamma)

    return conv_next
