"""A new take of a saved recording, which keeps every unchanged sentence sample for sample."""

import secrets
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from accounts.models import User
from speech.audio.formats import to_pcm
from speech.casting import cast
from speech.models import Piece, Recording, Transcript
from speech.recordings import read_samples
from speech.request import SEEDS, SpeechRequest
from speech.score import Line, Score
from speech.timeline import Placed
from system.errors import invalid, not_found
from voices.engines import catalogs

_BATCH_BYTES = 2**23


def recast(user: User, recording: Recording, text: str | None, again: Collection[int]) -> Score:
    """`again` numbers sentences of the new script, from 1. Only what is spoken anew is billed."""
    transcript = recording.transcript
    making = transcript.making
    if not making:
        raise invalid("Only a saved voiceover can be retaken. Record the script as a voiceover first.")
    asked = making["request"] | {"text": text or transcript.text, "target_seconds": None}
    score = cast(user, SpeechRequest.model_construct(**asked), earlier=making["voices"])
    if again and max(again) > score.steps:
        raise invalid(f"sentences: the script has only {score.steps}, numbered from 1.")
    if text or again:
        _refuse_a_changed_voice(transcript, score, again)
    unused: dict[str, deque[int]] = defaultdict(deque)
    for number, placed in enumerate(making["lines"]):
        unused[placed["key"]].append(number)
    lines, repeated_by = [], set()
    for number, line in enumerate(score.lines, 1):
        same = unused[line.key].popleft() if unused[line.key] else None
        if same is not None and number in again:
            repeated_by.add(line.role.sound.engine)
            same = None
        lines.append(replace(line, reuses=same, seed=secrets.randbelow(SEEDS)))
    fresh = [line for line in lines if line.reuses is None]
    if not fresh and score.text == transcript.text:
        raise invalid("Nothing would change. Send an edited text, or the numbers of sentences to say again.")
    notes = [
        f"{engine.title()} says the same words much the same way each time. To change how a sentence sounds, "
        "change its words or punctuation, or set a word's pronunciation."
        for engine in sorted(repeated_by)
        if not catalogs()[engine].improvises
    ]
    if making["request"].get("target_seconds"):
        notes.append("The pace is the earlier take's. Its length was not fitted to target_seconds again.")
    recast_lines = iter(lines)
    return score.model_copy(
        update={
            "units": [next(recast_lines) if isinstance(unit, Line) else unit for unit in score.units],
            "billed_characters": sum(line.sentence.billed_characters for line in fresh),
            "notes": score.notes + notes,
            "request": making["request"],
            "source": recording.id,
            "pace": making["pace"],
            "gap_scale": making["gap_scale"],
            "gain": making["gain"] if len(fresh) < len(lines) else None,
        }
    )


def _refuse_a_changed_voice(earlier: Transcript, score: Score, again: Collection[int]) -> None:
    """Whoever changes a few sentences does not expect to pay for them all."""
    keys, texts = (
        {line["key"] for line in earlier.making["lines"]},
        {each["text"] for each in earlier.sentences},
    )
    kept = [line for n, line in enumerate(score.lines, 1) if n not in again and line.sentence.text in texts]
    if len(kept) > 1 and not any(line.key in keys for line in score.lines):
        raise invalid(
            "The voice or the reading has changed since this recording, so every sentence would be said and "
            "charged again. To do that, record the script anew."
        )


def earlier_pieces(recording_id: str, lines: Mapping[int, Line]) -> Iterator[list[Piece]]:
    """The audio that these lines reuse, in batches, from one pass over the earlier recording."""
    reused = sorted((line.reuses, unit) for unit, line in lines.items() if line.reuses is not None)
    if not reused:
        return
    recording = Recording.objects.select_related("transcript").filter(pk=recording_id).first()
    if recording is None:
        raise not_found("The recording was deleted before it could be retaken. Nothing was charged.")
    blocks = read_samples(recording)
    unread, position = bytearray(), 0  # bytes, and where they start
    batch: list[Piece] = []
    for number, unit in reused:
        place = Placed(**recording.transcript.making["lines"][number])
        start, end = 2 * place.first_sample, 2 * (place.first_sample + place.samples)
        while position + len(unread) < end:
            unread += to_pcm(next(blocks))
            passed = min(start - position, len(unread))
            del unread[:passed]
            position += passed
        pcm = bytes(unread[start - position : end - position])
        batch.append(
            Piece(unit=unit, part=0, is_last=True, pcm=pcm, words=place.words, verdict=place.verdict)
        )
        if number == reused[-1][0] or sum(len(piece.pcm) for piece in batch) > _BATCH_BYTES:
            yield batch
            batch = []
