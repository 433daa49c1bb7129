"""Word times, from where the decoder looks as it reads a text."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.typing import NDArray

from engines.whisper.network import MOST_TOKENS, Context, Network
from engines.whisper.vocabulary import Span, Vocabulary, word_spans


def word_frames(
    network: Network,
    vocabulary: Vocabulary,
    context: Context,
    text: str,
    language: str,
    sounding: NDArray[np.bool_],
) -> list[Span]:
    """The frames of each of the text's `word_spans`."""
    prompt = vocabulary.prompt(language)
    tokens, spans = vocabulary.encode(text)
    del tokens[MOST_TOKENS - len(prompt) :], spans[len(tokens) :]
    if context.tokens != prompt + tokens:
        context.tokens.clear()
        network.read(context, prompt + tokens)
    # A token is looked at while it is predicted, which is one position before it is read.
    focus = context.focus[:, len(prompt) - 1 : len(context.tokens), : len(sounding)].softmax(2)
    focus = (focus - focus.mean(1, keepdim=True)) / (focus.std(1, keepdim=True, correction=0) + 1e-9)
    edges = _best_edges(focus.mean(0).cpu().numpy())
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    return [
        _trimmed(edges[bisect_right(ends, start)], edges[bisect_left(starts, end)], sounding)
        for start, end in word_spans(text)
    ]


def _best_edges(fit: NDArray[np.float32]) -> list[int]:
    """Shares the frames among the rows, in order, for the highest total. Gives where each row begins."""
    totals = np.pad(fit.cumsum(axis=1), ((0, 0), (1, 0)))
    best, entries = totals[0], []
    for total in totals[1:]:
        entries.append(best - total)
        best = total + np.maximum.accumulate(entries[-1])
    edges = [fit.shape[1]]
    for entry in reversed(entries):
        edges.append(int(entry[: edges[-1] + 1].argmax()))
    return [0, *reversed(edges)]


def _trimmed(start: int, end: int, sounding: NDArray[np.bool_]) -> Span:
    heard = np.flatnonzero(sounding[start:end])
    return (start + int(heard[0]), start + int(heard[-1]) + 1) if len(heard) else (start, end)
