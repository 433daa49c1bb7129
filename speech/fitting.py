"""Meeting a target length by pace and pauses, within what still sounds natural."""

import math

from speech.score import Score
from speech.script.units import Pause
from system.errors import Refusal, invalid

SLOWEST, FASTEST = 0.85, 1.2
_SHORTEST_GAPS, _LONGEST_GAPS = 0.5, 3.0
_TOLERANCE = 0.015
# An estimate can be this far out, so only the spoken length can rule out a nearer miss.
_ESTIMATE_ERROR = 0.2
# An engine's own change of pace can fall this far short of what was asked.
_PACE_ERROR = 0.05


def aim(score: Score) -> Score:
    """With the pace that should about meet the target. A target far out of reach is refused."""
    return _fitted(score, sum(line.estimated_seconds for line in score.lines), _ESTIMATE_ERROR)


def settle(score: Score, spoken_seconds: float) -> Score:
    """With the pace and pauses that meet it, given how long the lines lasted at the score's own pace."""
    return _fitted(score, spoken_seconds * score.pace, _TOLERANCE, slack=_PACE_ERROR)


def _fitted(score: Score, speech_seconds: float, tolerance: float, slack: float = 0) -> Score:
    target = score.target_seconds
    assert target is not None
    pauses = [unit for unit in score.units if isinstance(unit, Pause)]
    written = sum(pause.duration_ms for pause in pauses if pause.is_written) / 1000
    gaps = sum(pause.duration_ms for pause in pauses) / 1000 - written
    if written >= target:
        raise invalid(f"target_seconds: the script's own pauses already last {written:g} s. Shorten them.")
    pace = _within((speech_seconds + gaps) / (target - written), SLOWEST * (1 - slack), FASTEST * (1 + slack))
    room = target - written - speech_seconds / pace
    gap_scale = _within(room / gaps, _SHORTEST_GAPS, _LONGEST_GAPS) if gaps else 1.0
    if abs(gaps * gap_scale - room) > tolerance * target:
        raise _out_of_reach(score, speech_seconds + gaps, target - written, written)
    return score.model_copy(update={"pace": pace, "gap_scale": gap_scale})


def _out_of_reach(score: Score, natural: float, room: float, written: float) -> Refusal:
    words = sum(len(line.sentence.words) for line in score.lines)
    change = math.ceil(abs(words * (room / natural - 1)))
    return invalid(
        f"target_seconds: these {words} words last about {natural + written:.1f} s, and sound natural from "
        f"{natural / FASTEST + written:.1f} to {natural / SLOWEST + written:.1f} s. "
        f"To last {room + written:g} s, {'add' if room > natural else 'cut'} about {change} words."
    )


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
