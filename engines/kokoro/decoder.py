"""Kokoro's second half: from a score to a waveform. Differentiable with respect to the voice."""

import math
from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.kernels.convolution import Hardware
from engines.kokoro import silence
from engines.kokoro.encoder import Score
from engines.kokoro.layers import LeakyBlock, SnakeBlock, Style, mean_powers
from engines.kokoro.weights import Weights

SAMPLE_RATE = 24_000
FRAME_SAMPLES = 600

_DECODER = "/decoder/decoder"
_GENERATOR = f"{_DECODER}/generator"
_FFT, _HOP = 20, 5
_BINS = _FFT // 2 + 1
_VOICED_HZ = 10
_SINE_LEVEL, _VOICED_NOISE, _UNVOICED_NOISE = 0.1, 0.003, 0.1 / 3


class Decoder:
    def __init__(self, weights: Weights, hardware: Hardware) -> None:
        self.hardware = hardware
        exact = Hardware(hardware.device)  # for whatever holds a phase or a logarithm
        self.curve_convs = [_Strided(weights, f"{_DECODER}/{name}_conv", exact) for name in ("F0", "N")]
        self.reminder = hardware.conv(*weights.of(f"{_DECODER}/asr_res/asr_res.0/Conv"))
        self.encode = LeakyBlock(weights, f"{_DECODER}/encode", hardware)
        self.decode = [LeakyBlock(weights, f"{_DECODER}/decode.{n}", hardware) for n in range(4)]
        self.source = _Source(weights, exact)
        self.stages = [_Stage(weights, n, hardware) for n in range(2)]
        self.post = exact.conv(*weights.of(f"{_GENERATOR}/conv_post/Conv"), long=True)
        self.window = exact.put(torch.hann_window(_FFT))
        blocks: list[LeakyBlock | SnakeBlock] = [self.encode, *self.decode]
        blocks += [block for stage in self.stages for block in (stage.excite, *stage.blocks)]
        self.norms = [norm for block in blocks for norm in block.norms]

    def __call__(
        self,
        score: Score,
        timbre: Tensor,
        seed: int,
        checkpoint: Callable[[], None] = lambda: None,
        adjustments: Mapping[str, Tensor] | None = None,
    ) -> Tensor:
        """The samples of the score's audible frames. `timbre` is the first half of a style vector."""
        frames = self._frames(score, Style(timbre, None, adjustments)).unflatten(0, (-1, 2))
        runs = silence.runs(frames.detach().flatten(1).cpu().numpy(), score.audible)
        kept = [run[len(run) // 2] for run in runs]
        x = frames[kept].flatten(0, 1)
        source = self.source(score.pitch.detach(), seed).view(-1, FRAME_SAMPLES)[kept].flatten()
        spectrum = torch.stft(source, _FFT, _HOP, window=self.window, return_complex=True).T
        # In fp32 the angle's last bit would depend on the number of threads.
        excitation = torch.cat([spectrum.abs(), spectrum.to(torch.complex128).angle().float()], 1)
        style = Style(timbre, x.new_tensor([len(run) for run in runs]), adjustments)
        for stage in self.stages:
            x = stage(F.leaky_relu_(x, 0.1), excitation, style, checkpoint)
        x = self.post(F.leaky_relu_(x, 0.01))
        spectrum = torch.polar(x[:, :_BINS].exp(), x[:, _BINS:].sin())
        samples = torch.istft(spectrum.T, _FFT, _HOP, window=self.window)
        return samples.narrow(
            0, kept.index(score.audible.start) * FRAME_SAMPLES, len(score.audible) * FRAME_SAMPLES
        )

    def _frames(self, score: Score, timbre: Style) -> Tensor:
        features = score.features
        curves = [
            conv(curve[:, None], stride=2)
            for curve, conv in zip((score.pitch, score.energy), self.curve_convs, strict=True)
        ]
        x = self.encode(torch.cat([features, *curves], 1), timbre)
        reminder = self.reminder(features)
        for block in self.decode:
            x = block(torch.cat([x, reminder, *curves], 1), timbre)
        return x


class _Strided:
    """A convolution that lowers the rate."""

    def __init__(self, weights: Weights, path: str, hardware: Hardware) -> None:
        weight, bias = weights.of(f"{path}/Conv")
        self.taps, self.mix = weight.shape[2], hardware.conv(weight.flatten(1)[:, :, None], bias)

    def __call__(self, x: Tensor, stride: int) -> Tensor:
        return self.mix(F.pad(x, (0, 0, stride // 2, stride // 2)).unfold(0, self.taps, stride).flatten(1))


class _Source:
    """A mix of the pitch's harmonics, with noise where the voice is off."""

    def __init__(self, weights: Weights, hardware: Hardware) -> None:
        path = f"{_GENERATOR}/m_source/l_linear"
        mix, self.bias = map(hardware.put, weights.of(f"{path}/MatMul") + weights.of(f"{path}/Add"))
        self.mix = mix.flatten()

    def __call__(self, pitch: Tensor, seed: int) -> Tensor:
        hold = FRAME_SAMPLES // 2
        # In fp64, and wrapped, so that the phase is as exact at the end as at the start.
        turns = (pitch.double() * hold / SAMPLE_RATE).cumsum(0)
        turns = F.interpolate(turns[None, None], scale_factor=hold, mode="linear")[0, 0]
        phase = turns.frac().float() * (2 * math.pi)
        tone = torch.zeros_like(phase)
        for harmonic, level in enumerate(self.mix * _SINE_LEVEL, 1):
            tone += (phase * harmonic).sin_() * level
        # Each harmonic has its own noise in training. Their mix is one noise of this strength.
        noise = torch.randn(len(tone), generator=torch.Generator().manual_seed(seed % 2**63))
        noise = noise.to(tone.device) * self.mix.norm()
        voiced = (pitch > _VOICED_HZ).repeat_interleave(hold)
        return torch.tanh(
            torch.where(voiced, tone + noise * _VOICED_NOISE, noise * _UNVOICED_NOISE) + self.bias
        )


class _Stage:
    """Raises the rate, adds the excitation, and averages three blocks of different reach."""

    def __init__(self, weights: Weights, index: int, hardware: Hardware) -> None:
        weight, bias = weights.of(f"{_GENERATOR}/ups.{index}/ConvTranspose")
        self.rate = weight.shape[2] // 2
        # A transposed convolution is a two-tap one that gives `rate` steps of time side by side.
        phases = weight.unflatten(2, (2, self.rate)).flip(2).permute(3, 1, 0, 2).flatten(0, 1)
        self.raise_rate = hardware.conv(phases, bias.repeat(self.rate))
        self.listen = _Strided(weights, f"{_GENERATOR}/noise_convs.{index}", Hardware(hardware.device))
        self.excite = SnakeBlock(weights, f"{_GENERATOR}/noise_res.{index}", hardware)
        self.blocks = [
            SnakeBlock(weights, f"{_GENERATOR}/resblocks.{3 * index + n}", hardware) for n in range(3)
        ]

    def __call__(
        self, x: Tensor, excitation: Tensor, timbre: Style, checkpoint: Callable[[], None]
    ) -> Tensor:
        checkpoint()
        stride = len(excitation) // (len(x) * self.rate)
        excited = self.listen(excitation, stride)
        excited = self.excite(excited, mean_powers(excited, timbre), timbre)
        x = self._add_raised(excited, x)
        powers = mean_powers(x, timbre)
        total = self.blocks[0](x, powers, timbre)
        for block in self.blocks[1:]:
            checkpoint()
            total += block(x, powers, timbre)
        return total.div_(len(self.blocks))

    def _add_raised(self, total: Tensor, x: Tensor) -> Tensor:
        raised = self.raise_rate(F.pad(x, (0, 0, 0, 1))).view(-1, total.shape[1])
        raised = raised.narrow(0, self.rate // 2, len(x) * self.rate)
        extra = len(total) - len(raised)  # the last stage has one more step, reflected at the start
        total[extra:].add_(raised)
        total[:extra].add_(raised[1 : 1 + extra])
        return total
