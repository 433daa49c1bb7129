"""A job's audio, while it is being made."""

from collections.abc import AsyncIterator

from speech import jobs
from speech.audio.formats import SAMPLE_RATE, to_pcm
from speech.models import Job, Piece, Recording
from speech.recordings import read_samples
from speech.score import Score
from speech.script.units import Pause
from speech.timeline import silence
from speech.waiting import POLL_SECONDS, require_completed, wait_for
from system.errors import not_found
from system.threads import in_thread
from system.wakeups import listening_async

_PIECES_PER_READ = 4
_ROUNDING_BYTES = 4  # a recording's seconds have four decimals


async def begin(job_id: str, score: Score) -> AsyncIterator[bytes]:
    """Returns with the first audio in hand, so that an early failure is raised here and not in the stream."""
    rest = listen(job_id, score)
    first = await anext(rest)

    async def pcm() -> AsyncIterator[bytes]:
        yield first
        async for block in rest:
            yield block

    return pcm()


async def listen(job_id: str, score: Score) -> AsyncIterator[bytes]:
    """PCM in order, from pieces and then from the recording. It ends only when the job has completed."""
    heard_bytes = 0
    if not (score.normalize_loudness or score.target_seconds):  # both need all of it to have been spoken
        async for pcm in _pieces(job_id, score):
            heard_bytes += len(pcm)
            yield pcm
    require_completed(await wait_for(job_id))
    recording = await in_thread(Recording.objects.filter(job_id=job_id).first)
    if recording is None:
        raise not_found("The recording has been deleted.")
    if heard_bytes < 2 * round(recording.seconds * SAMPLE_RATE) - _ROUNDING_BYTES:
        blocks = read_samples(recording)
        while (block := await in_thread(next, blocks, None)) is not None:
            pcm = to_pcm(block)
            if len(pcm) > heard_bytes:
                yield pcm[heard_bytes:]
            heard_bytes = max(heard_bytes - len(pcm), 0)


async def _pieces(job_id: str, score: Score) -> AsyncIterator[bytes]:
    """Stops early if the job ends, since its pieces go with it."""
    stored: dict[tuple[int, int], Piece] | None = {}
    leading_silence = bytearray()
    with listening_async(jobs.topic(job_id)) as sleep:
        for index, unit in enumerate(score.units):
            if isinstance(unit, Pause):
                # Held back, so that a failure of the first sentence can still be an HTTP error.
                leading_silence += to_pcm(silence(score, unit))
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
                yield bytes(leading_silence + piece.pcm)
                leading_silence, part = bytearray(), part + 1
                if piece.is_last:
                    break


def _read_from(job_id: str, unit: int, part: int) -> dict[tuple[int, int], Piece] | None:
    ahead = Piece.objects.filter(job_id=job_id, unit__gte=unit).exclude(unit=unit, part__lt=part)
    pieces = {(p.unit, p.part): p for p in ahead.defer("words").order_by("unit", "part")[:_PIECES_PER_READ]}
    return pieces if pieces or Job.objects.filter(pk=job_id, status__in=Job.UNFINISHED).exists() else None
