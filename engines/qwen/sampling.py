"""Choosing codes, with each row's own settings and random numbers. Settings are (row, 1) tensors."""

import numpy as np
import torch
from torch import Tensor

from engines.qwen.controls import MAX_TOP_K


def random_draws(seed: int, frames: int, codes: int) -> Tensor:
    """A take's uniform numbers, one for each code. Drawn on the host, so a graph holds no generator."""
    return torch.from_numpy(np.random.default_rng(seed).random((frames, codes), dtype=np.float32))


def penalise(logits: Tensor, seen: Tensor, penalty: Tensor) -> Tensor:
    return torch.where(seen, torch.where(logits < 0, logits * penalty, logits / penalty), logits)


def candidates(logits: Tensor, temperature: Tensor | float, top_k: Tensor | int) -> tuple[Tensor, Tensor]:
    """Scores and their codes, best first. Those below a row's k-th best score minus infinity."""
    scores, codes = (logits / temperature).topk(MAX_TOP_K)
    least = scores.gather(1, top_k - 1) if isinstance(top_k, Tensor) else scores[:, top_k - 1, None]
    return scores.masked_fill(scores < least, -torch.inf), codes


def sample(logits: Tensor, temperature: Tensor | float, top_k: Tensor | int, draw: Tensor) -> Tensor:
    """(row, 1) codes. A draw of zero picks the likeliest."""
    scores, codes = candidates(logits, temperature, top_k)
    # The sum may round to less than the draw, which must not pick a code that was ruled out.
    passed = (scores.softmax(-1).cumsum(-1)[:, :-1] < draw) & (scores[:, 1:] > -torch.inf)
    return codes.gather(1, passed.sum(-1, keepdim=True))
