"""The transformer of the talker, the code predictor and the codec. Its caller owns the cache."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engines.qwen.weights import Config, Weights

MAX_POSITIONS = 8192


class Transformer:
    def __init__(self, weights: Weights, name: str, config: Config) -> None:
        self._device, self._dtype = weights.device, weights.dtype
        self._kv_heads, self._head_size = config["num_key_value_heads"], config["head_dim"]
        self._group = config["num_attention_heads"] // self._kv_heads
        self._window = config.get("sliding_window")
        self._eps = config["rms_norm_eps"]
        self._blocks = [
            _Block(weights, f"{name}.layers.{index}", config) for index in range(config["num_hidden_layers"])
        ]
        self._norm = weights.take(f"{name}.norm.weight", config["hidden_size"])
        # The talker's three-part RoPE gives all parts the same position, which makes it ordinary RoPE.
        rates = 1 / config["rope_theta"] ** (torch.arange(0, self._head_size, 2) / self._head_size)
        angles = torch.arange(MAX_POSITIONS)[:, None] * rates
        self._cos = angles.cos().repeat(1, 2).to(self._device, self._dtype)
        self._sin = torch.cat([-angles.sin(), angles.sin()], 1).to(self._device, self._dtype)

    def new_cache(self, rows: int, capacity: int) -> Tensor:
        """(layer, key or value, row, head, slot, channel)"""
        shape = (len(self._blocks), 2, rows, self._kv_heads, capacity, self._head_size)
        return torch.zeros(shape, device=self._device, dtype=self._dtype)

    def __call__(self, x: Tensor, positions: Tensor, cache: Tensor, first_position: int = 0) -> Tensor:
        """x is (row, time, channel) and positions is (row, time). Slot 0 holds `first_position`."""
        slots = positions - first_position
        age = slots[:, None, :, None] - torch.arange(cache.shape[-2], device=x.device)
        hidden = (age < 0) | (age >= self._window) if self._window else age < 0
        mask = x.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf).repeat(1, 1, self._group, 1)
        rotation = F.embedding(positions, self._cos)[:, None], F.embedding(positions, self._sin)[:, None]
        targets = slots[:, None, :, None].expand(-1, self._kv_heads, -1, self._head_size)
        for block, block_cache in zip(self._blocks, cache, strict=True):
            x = block(x, rotation, block_cache, targets, mask)
        return F.rms_norm(x, x.shape[-1:], self._norm, self._eps)


class _Block:
    def __init__(self, weights: Weights, name: str, config: Config) -> None:
        width, inner, size = config["hidden_size"], config["intermediate_size"], config["head_dim"]
        heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self._heads, self._kv_heads, self._eps = heads, kv_heads, config["rms_norm_eps"]
        attention, mlp = f"{name}.self_attn", f"{name}.mlp"
        self._attention_norm = weights.take(f"{name}.input_layernorm.weight", width)
        parts = {"q": heads, "k": kv_heads, "v": kv_heads}
        self._qkv = weights.linear(width, {f"{attention}.{part}_proj": n * size for part, n in parts.items()})
        self._out = weights.linear(heads * size, {f"{attention}.o_proj": width})
        self._mlp_norm = weights.take(f"{name}.post_attention_layernorm.weight", width)
        self._gate_up = weights.linear(width, {f"{mlp}.gate_proj": inner, f"{mlp}.up_proj": inner})
        self._down = weights.linear(inner, {f"{mlp}.down_proj": width})
        # The codec scales each branch. The talker and the predictor normalise queries and keys instead.
        self._attention_scale = self._mlp_scale = self._qk_norm = None
        if "layer_scale_initial_scale" in config:
            self._attention_scale = weights.take(f"{attention}_layer_scale.scale", width)
            self._mlp_scale = weights.take(f"{mlp}_layer_scale.scale", width)
        else:
            norms = [weights.take(f"{attention}.{p}_norm.weight", size).expand(parts[p], 1, -1) for p in "qk"]
            self._qk_norm = torch.cat(norms)

    def __call__(
        self, x: Tensor, rotation: tuple[Tensor, Tensor], cache: Tensor, targets: Tensor, mask: Tensor
    ) -> Tensor:
        rows, time, width = x.shape
        size = cache.shape[-1]
        qkv = self._qkv(F.rms_norm(x, (width,), self._attention_norm, self._eps))
        qkv = qkv.view(rows, time, -1, size).transpose(1, 2)
        qk, new_values = qkv.split([self._heads + self._kv_heads, self._kv_heads], 1)
        if self._qk_norm is not None:
            qk = F.rms_norm(qk, (size,), None, self._eps) * self._qk_norm
        cos, sin = rotation
        qk = torch.addcmul(qk * cos, qk.roll(size // 2, -1), sin)
        keys, values = cache
        keys.scatter_(2, targets, qk[:, self._heads :])
        values.scatter_(2, targets, new_values)
        # Heads that share a key attend as one longer sequence, so the cache is never copied.
        queries = qk[:, : self._heads].reshape(rows, self._kv_heads, -1, size)
        attended = F.scaled_dot_product_attention(queries, keys, values, mask)
        attended = attended.reshape(rows, self._heads, time, size).transpose(1, 2).flatten(2)
        x = _add(x, self._out(attended), self._attention_scale)
        gate, up = self._gate_up(F.rms_norm(x, (width,), self._mlp_norm, self._eps)).chunk(2, -1)
        return _add(x, self._down(F.silu(gate) * up), self._mlp_scale)


def _add(x: Tensor, branch: Tensor, scale: Tensor | None) -> Tensor:
    return x + branch if scale is None else torch.addcmul(x, branch, scale)
