"""Word times, from where the decoder looks as it reads a text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engines.base import WordTime
from engines.whisper.network import MOST_TOKENS, Context, Network
from engines.whisper.vocabulary import Span, Vocabulary, word_spans

_LOOK_AHEAD_SECONDS = 0.08
_LEAST_PAUSE_SECONDS = 0.03
_EARLY_FRAMES = 6  # which may still hold the end of the word before
_PAUSE_FRAMES = 12  # of 20 ms; longer than any stop within a word


@dataclass(frozen=True)
class AlignedWord:
    text: Span
    frames: Span
    sounding_frames: int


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
    focus = context.focus[:, len(prompt) - 1 : len(context.tokens), : len(sounding)].softmax(2)
    focus = (focus - focus.mean(1, keepdim=True)) / (focus.std(1, keepdim=True, correction=0) + 1e-9)
    edges = _best_edges(focus.mean(0).cpu().numpy())
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    words = []
    for span in word_spans(text):
        start, end = edges[bisect_right(ends, span[0])], edges[bisect_left(starts, span[1])]
        heard = start + np.flatnonzero(sounding[start:end])
        # What lies across a pause from most of the word is its neighbour's.
        runs = np.split(heard, np.flatnonzero(np.diff(heard) > _PAUSE_FRAMES) + 1)
        own = runs[np.argmax([np.sum(run >= start + _EARLY_FRAMES) for run in runs])]
        frames = (int(own[0]), int(own[-1]) + 1) if len(own) else (start, end)
        words.append(AlignedWord(span, frames, len(heard)))
    return words


def as_heard(looked_at: Sequence[WordTime], seconds: float) -> tuple[WordTime, ...]:
    """The decoder turns to a word a little before it is said. After a pause, the sound has shown its start."""
    words = [
        replace(
            word, start_seconds=min(word.start_seconds, seconds), end_seconds=min(word.end_seconds, seconds)
        )
        for word in looked_at
    ]
    for index in reversed(range(1, len(words))):
        before, word = words[index - 1], words[index]
        if word.start_seconds - before.end_seconds < _LEAST_PAUSE_SECONDS:
            edge = min(word.start_seconds + _LOOK_AHEAD_SECONDS, (word.start_seconds + word.end_seconds) / 2)
            words[index - 1], words[index] = (
                replace(before, end_seconds=edge),
                replace(word, start_seconds=edge),
            )
    return tuple(words)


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
