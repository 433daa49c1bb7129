"""A voice's vocoder on the generated kernels. Signals are [time, channels]."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from engines.devices import use_threads
from engines.kernels import leaky
from engines.piper import stages

Rows = NDArray[np.float32]

_TILE_VALUES = 2**18  # of a stage's signals: few enough for the cache
_LEAST_TILE_REACHES = 24  # so that the overlaps cost little

_helpers = ThreadPoolExecutor(thread_name_prefix="piper")


class Stage:
    """Runs in overlapping tiles, which bounds memory and gives threads their share of one sentence."""

    def __init__(self, stage: stages.Stage, dtype: torch.dtype) -> None:
        self._stride, self._reach = stage.stride, stage.reach
        self._channels = len(stage.layers[0].bias) // stage.stride
        self._raise_rate, *convs = [_conv(layer, dtype) for layer in stage.layers]
        self._steps = [
            (conv, each.source, each.plus) for conv, each in zip(convs, stage.layers[1:], strict=True)
        ]
        self._last_steps = {
            index: step for step, (_, source, plus) in enumerate(self._steps, 1) for index in (source, *plus)
        }
        self._ending = stage.ending and _Ending(stage.ending)

    def run(self, rows: Rows, threads: int) -> Rows:
        stride, reach = self._stride, self._reach
        output = np.empty((len(rows) * stride, 1 if self._ending else self._channels), np.float32)
        # The cuts depend on the length alone, so any number of threads gives the same samples.
        most_rows = max(_TILE_VALUES // (stride * self._channels), _LEAST_TILE_REACHES * reach)
        count = min(len(rows), 2 * -(-len(rows) // (2 * most_rows)))
        untaken = iter(range(count))

        def take_tiles() -> None:
            for tile in untaken:
                start, end = (len(rows) * edge // count for edge in (tile, tile + 1))
                first = max(0, start - reach)
                made = self._tile(rows[first : end + reach])[(start - first) * stride :]
                output[start * stride : end * stride] = made[: (end - start) * stride]

        helpers = [_helpers.submit(take_tiles) for _ in range(min(threads, count) - 1)]
        take_tiles()
        for helper in helpers:
            helper.result()
        return output

    @torch.inference_mode()
    def _tile(self, rows: Rows) -> Rows:
        use_threads(1)
        raised = self._raise_rate(F.pad(torch.from_numpy(rows), (0, 0, 0, 1))).view(-1, self._channels)
        signals = {0: raised[self._stride // 2 : -self._stride // 2]}
        for step, (conv, source, plus) in enumerate(self._steps, 1):
            signals[step] = conv(signals[source], plus=signals[plus[0]] if plus else None)
            for index in plus[1:]:
                signals[step] += signals[index]
            signals = {index: x for index, x in signals.items() if self._last_steps.get(index) != step}
        return self._ending(signals) if self._ending else signals[len(self._steps)].numpy()


class _Ending:
    """Mixes the channels for each tap, then adds up the taps. In fp32, since nothing follows to hide its errors."""

    def __init__(self, layer: stages.Layer) -> None:
        self._taps, self._bias, self._source = layer.weight.shape[2], layer.bias, layer.source
        by_tap = stages.Layer(layer.weight.T, np.zeros(self._taps, np.float32), 1, layer.slope, 0)
        self._mix = _conv(by_tap, torch.float32)

    def __call__(self, signals: dict[int, Tensor]) -> Rows:
        x = signals[self._source]
        by_tap = np.pad(self._mix(x).numpy().T[: self._taps], [(0, 0), (self._taps // 2,) * 2])
        return np.tanh(sum(row[tap:][: len(x)] for tap, row in enumerate(by_tap)) + self._bias)[:, None]


def _conv(layer: stages.Layer, dtype: torch.dtype) -> Callable[..., Tensor]:
    weight, bias = torch.tensor(layer.weight), torch.tensor(layer.bias)
    return leaky.prepare(weight, bias, dtype, dilation=layer.dilation, slope=layer.slope)
