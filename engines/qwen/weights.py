"""Reading a checkpoint's tensors strictly, and multiplying by them quickly."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Config = Mapping[str, Any]
Layer = Callable[[Tensor], Tensor]


class Weights:
    """Hands out each tensor once, by name and shape, so that a file of another layout cannot load."""

    def __init__(self, tensors: dict[str, Tensor], device: str, dtype: torch.dtype) -> None:
        self._tensors = tensors
        self.device = device
        self.dtype = dtype

    def stored(self, name: str, *shape: int) -> Tensor:
        """As it is in the file."""
        if name not in self._tensors:
            raise ValueError(f"the tensor {name} is missing")
        tensor = self._tensors.pop(name)
        if tensor.shape != shape:
            raise ValueError(f"the tensor {name} has the shape {tuple(tensor.shape)}, not {shape}")
        return tensor

    def take(self, name: str, *shape: int) -> Tensor:
        return self.stored(name, *shape).to(self.device, self.dtype)

    def affine(self, name: str, outputs: int, inputs: int) -> Layer:
        return self._layer(self.stored(f"{name}.weight", outputs, inputs), self.take(f"{name}.bias", outputs))

    def linear(self, inputs: int, outputs: Mapping[str, int]) -> Layer:
        """One multiplication by the named matrices, whose results come side by side."""
        matrices = [self.stored(f"{name}.weight", size, inputs) for name, size in outputs.items()]
        return self._layer(torch.cat(matrices), None)

    def _layer(self, weight: Tensor, bias: Tensor | None) -> Layer:
        can_pack = (self.device, self.dtype) == ("cpu", torch.float32) and weight.dtype == torch.bfloat16
        if can_pack and torch.backends.quantized.engine in ("x86", "fbgemm"):
            return partial(_packed_linear, torch.ops.quantized.linear_prepack_fp16(weight.float(), bias))
        return partial(F.linear, weight=weight.to(self.device, self.dtype), bias=bias)

    def fill(self, module: nn.Module, name_in_file: Callable[[str], str]) -> Any:
        """Load one of transformers' modules. They run once per voice, so they stay in float32."""
        state = module.state_dict()
        module.load_state_dict({key: self.stored(name_in_file(key), *state[key].shape) for key in state})
        return module.eval().to(self.device)

    def finish(self, unused: tuple[str, ...] = ()) -> None:
        if extra := [name for name in self._tensors if not name.startswith(unused)]:
            raise ValueError(f"the tensor {extra[0]} is unexpected")


def _packed_linear(packed: torch.ScriptObject, x: Tensor) -> Tensor:
    """float32 arithmetic on weights kept as float16, which holds bfloat16's digits in half the memory."""
    rows = x.flatten(0, -2)
    count = len(rows)
    if count < 3:  # FBGEMM rounds one or two rows differently, so a take would depend on its company
        rows = F.pad(rows, (0, 0, 0, 3 - count))
    return torch.ops.quantized.linear_dynamic_fp16(rows, packed)[:count].unflatten(0, x.shape[:-1])
