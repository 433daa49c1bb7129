"""Greedy decoding, which takes an expected text in one pass for as long as the audio bears it out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from rapidfuzz.distance import Levenshtein

from engines.base import Cancelled
from engines.whisper.network import MOST_TOKENS, Context, Network
from engines.whisper.vocabulary import Vocabulary

# An expected token stands unless another is this much likelier, in nats. It settles names and homophones.
_BENEFIT_OF_DOUBT = 4.0
_DRAFT_TOKENS = 32
_TOKENS_PER_FRAME = 0.4  # 20 a second, which nobody reaches in a well-served alphabet
_LOOP_REPEATS, _LOOP_TOKENS = 4, 24


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]
    confidence: float  # the mean log-probability
    no_speech: float  # a probability


def detect_language(network: Network, vocabulary: Vocabulary, context: Context) -> str:
    context.tokens.clear()
    scores = network.scores(network.read(context, [vocabulary.start]))[0].tolist()
    return max(vocabulary.languages, key=lambda language: scores[vocabulary.languages[language]])


def decode(
    network: Network,
    vocabulary: Vocabulary,
    context: Context,
    language: str,
    expected: Sequence[int],
    cancelled: Callable[[], bool],
) -> Decoded:
    context.tokens.clear()
    unread = vocabulary.prompt(language)
    steps_left = min(int(context.frames * _TOKENS_PER_FRAME) + 8, MOST_TOKENS - len(unread))
    barred = _barred(vocabulary, expected, language)
    said: list[int] = []
    chances: list[float] = []
    no_speech = 0.0
    while steps_left > 0:
        if cancelled():
            raise Cancelled
        draft = _draft(said, expected)[: min(_DRAFT_TOKENS, steps_left - 1)]
        scores = network.scores(network.read(context, unread + draft))
        if not said:
            no_speech = float(scores[0].softmax(0)[vocabulary.no_speech])
        scores = scores[len(unread) - 1 :, : vocabulary.end + 1]
        scores[:, barred] = -torch.inf
        if period := _loop_period(said):
            scores[0, said[-period]] = -torch.inf
        scores = scores.log_softmax(1)
        taken = _agreed(scores, draft)
        del context.tokens[len(context.tokens) - len(draft) + len(taken) :]
        unread = [int(scores[len(taken)].argmax())]
        chances += [float(scores[row, token]) for row, token in enumerate(taken + unread)]
        said += taken
        if unread == [vocabulary.end]:
            break
        said += unread
        steps_left -= len(taken) + 1
    return Decoded(_without_loops(said), sum(chances) / len(chances), no_speech)


def _barred(vocabulary: Vocabulary, expected: Sequence[int], language: str) -> torch.Tensor:
    """Where the text spells its numbers out, so must the transcript: digits hide how they were said.

    Only in English, which has many ways to say them. Whisper cannot spell a long Italian number.
    """
    spelled_out = language == "en" and expected and set(expected).isdisjoint(vocabulary.numerals)
    barred = {*vocabulary.non_speech, *(vocabulary.numerals if spelled_out else ())}
    return torch.tensor(list(barred.difference(expected)))


def _agreed(scores: torch.Tensor, draft: list[int]) -> list[int]:
    best = scores.amax(1)
    doubted = (row for row, token in enumerate(draft) if best[row] - scores[row, token] > _BENEFIT_OF_DOUBT)
    return draft[: next(doubted, len(draft))]


def _draft(said: list[int], expected: Sequence[int]) -> list[int]:
    """What should come next, or nothing while the speech is off the script."""
    if not said:
        return list(expected)
    places = [index + 1 for index, token in enumerate(expected) if token == said[-1]]
    place = min(places, key=lambda place: Levenshtein.distance(said, expected[:place]), default=len(expected))
    return list(expected[place:])


def _loop_period(tokens: list[int]) -> int:
    """The length of the phrase that the tokens have ended up repeating, or 0."""
    for period in range(1, len(tokens) // _LOOP_REPEATS + 1):
        length = max(period * _LOOP_REPEATS, _LOOP_TOKENS)
        if length <= len(tokens) and tokens[-length:-period] == tokens[period - length :]:
            return period
    return 0


def _without_loops(tokens: list[int]) -> list[int]:
    """Two rounds of a loop stay, since the speaker may well have repeated something."""
    kept: list[int] = []
    for token in tokens:
        kept.append(token)
        if period := _loop_period(kept):
            while kept[-3 * period : -period] == kept[-2 * period :]:
                del kept[-period:]
    return kept
