"""How long words take to say. Each voice's own pace is learnt from what it has said here."""

from collections.abc import Mapping

from django.db.models import F

from speech.models import Pace

# Characters of spoken text a second, for a usual voice.
_SPEEDS = {"zh": 4.5, "ja": 7.0, "ko": 7.0, "ar": 11.0}
_USUAL_SPEED = 16.5
_CLAUSE_MARKS = ",;:—，、；：،"
_CLAUSE_SECONDS, _SENTENCE_SECONDS = 0.15, 0.2
# A new voice counts as having spoken this long at the usual pace.
_PRIOR_SECONDS = 5


def usual_seconds(spoken: str, language: str) -> float:
    clauses = sum(map(spoken.count, _CLAUSE_MARKS))
    return len(spoken) / _SPEEDS.get(language, _USUAL_SPEED) + clauses * _CLAUSE_SECONDS + _SENTENCE_SECONDS


def slowness(key: str) -> float:
    real, usual = Pace.objects.filter(pk=key).values_list("real_seconds", "usual_seconds").first() or (0, 0)
    return round((real + _PRIOR_SECONDS) / (usual + _PRIOR_SECONDS), 3)


def learn(heard: Mapping[str, tuple[float, float]]) -> None:
    """Takes each voice's real and usual seconds."""
    for key, (real, usual) in sorted(heard.items()):
        Pace.objects.bulk_create([Pace(pk=key)], ignore_conflicts=True)
        Pace.objects.filter(pk=key).update(
            real_seconds=F("real_seconds") + real, usual_seconds=F("usual_seconds") + usual
        )
