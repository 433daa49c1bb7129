"""A job's audio, while it is being made."""

from collections.abc import AsyncIterator

from django.core.files.storage import default_storage

from speech import jobs
from speech.assembly import silence
from speech.audio.formats import to_pcm
from speech.models import Job, Piece, Recording
from speech.score import Score
from speech.script.units import Pause
from speech.waiting import POLL_SECONDS, require_completed, wait_for
from system.threads import in_thread
from system.wakeups import listening_async

_PIECES_PER_READ = 4
_BLOCK_BYTES = 2**18


async def listen(job_id: str, score: Score) -> AsyncIterator[bytes]:
    """PCM in order, from pieces and then from the recording. It ends only when the job has completed."""
    heard_bytes = 0
    if not score.normalize_loudness:  # which is known only once all of it has been spoken
        async for pcm in _pieces(job_id, score):
            heard_bytes += len(pcm)
            yield pcm
    require_completed(await wait_for(job_id))
    recording = await in_thread(Recording.objects.get, job_id=job_id)
    if heard_bytes < recording.size_bytes:
        with await in_thread(default_storage.open, recording.file) as file:
            file.seek(heard_bytes)
            while pcm := await in_thread(file.read, _BLOCK_BYTES):
                yield pcm


async def _pieces(job_id: str, score: Score) -> AsyncIterator[bytes]:
    """Stops early if the job ends, since its pieces go with it."""
    stored: dict[tuple[int, int], Piece] | None = {}
    leading_silence = b""
    with listening_async(jobs.topic(job_id)) as sleep:
        for index, unit in enumerate(score.units):
            if isinstance(unit, Pause):
                # Held back, so that a failure of the first sentence can still be an HTTP error.
                leading_silence += to_pcm(silence(unit))
                continue
            part = 0
            while True:
                if not stored or (index, part) not in stored:
                    stored = await in_thread(_read_from, job_id, index, part)
                if stored is None:
                    return
                if (piece := stored.pop((index, part), None)) is None:
                    await sleep(POLL_SECONDS)
                    continue
                yield leading_silence + bytes(piece.pcm)
                leading_silence, part = b"", part + 1
                if piece.is_last:
                    break


def _read_from(job_id: str, unit: int, part: int) -> dict[tuple[int, int], Piece] | None:
    ahead = Piece.objects.filter(job_id=job_id, unit__gte=unit).exclude(unit=unit, part__lt=part)
    pieces = {(p.unit, p.part): p for p in ahead.defer("words").order_by("unit", "part")[:_PIECES_PER_READ]}
    return pieces if pieces or Job.objects.filter(pk=job_id, status__in=Job.UNFINISHED).exists() else None
