"""Word times, from where the decoder looks as it reads a text."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from engines.whisper.network import MOST_TOKENS, Context, Network
from engines.whisper.vocabulary import Span, Vocabulary, word_spans

_ECHO_TOKENS = 7  # how far back a repeated phrase may begin
_NO_ECHO = -30.0


@dataclass(frozen=True)
class AlignedWord:
    text: Span
    frames: Span
    sounding_frames: int
    echo: float  # the log-probability that the speaker goes back a few words, just before or after this one


def align_words(
    network: Network,
    vocabulary: Vocabulary,
    context: Context,
    text: str,
    language: str,
    sounding: NDArray[np.bool_],
) -> list[AlignedWord]:
    """One for each of the text's `word_spans`."""
    prompt = vocabulary.prompt(language)
    tokens, spans = vocabulary.encode(text)
    del tokens[MOST_TOKENS - len(prompt) :], spans[len(tokens) :]
    if context.tokens != prompt + tokens:
        context.tokens.clear()
        network.read(context, prompt + tokens)
    # A token is looked at while it is predicted, which is one position before it is read.
    predicting = slice(len(prompt) - 1, len(context.tokens))
    focus = context.focus[:, predicting, : len(sounding)].softmax(2)
    focus = (focus - focus.mean(1, keepdim=True)) / (focus.std(1, keepdim=True, correction=0) + 1e-9)
    edges = _best_edges(focus.mean(0).cpu().numpy())
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    words = {span: (bisect_right(ends, span[0]), bisect_left(starts, span[1])) for span in word_spans(text)}
    echoes = _echoes(network.scores(context.states[predicting]), tokens, {at for at, _ in words.values()})
    return [
        AlignedWord(
            span,
            _trimmed(edges[first], edges[stop], sounding),
            int(sounding[edges[first] : edges[stop]].sum()),
            max(echoes[first : stop + 1]),
        )
        for span, (first, stop) in words.items()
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


def _echoes(scores: torch.Tensor, tokens: list[int], word_starts: set[int]) -> list[float]:
    """At each token and at the end, the log-probability of the likeliest recent word that is not due again."""
    chances = scores.log_softmax(1).numpy()
    return [
        max(
            (
                float(chances[at, tokens[earlier]])
                for earlier in range(at - _ECHO_TOKENS, at - 1)
                if earlier in word_starts and tokens[earlier] not in tokens[at : at + 3]
            ),
            default=_NO_ECHO,
        )
        for at in range(len(chances))
    ]
