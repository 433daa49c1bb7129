"""Writing speech down: by the operator's service if there is one, or else by Whisper."""

import io
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from engines.base import Samples, WordTime
from speech.audio.encoding import write_file
from speech.audio.formats import SAMPLE_RATE
from speech.script.sentences import sentence_spans
from speech.worker.take import Take
from system.models import System
from voices.engines import whisper_files
from voices.references.asr_service import transcribe_remotely
from voices.references.transcripts import Granularity, Segment, Transcript, Word

if TYPE_CHECKING:  # it imports torch
    from engines.whisper.recognizer import Passage

_SEEKS_PER_FRAME = 2  # OpenAI counts in hundredths of a second


class _WhisperLanes:
    lanes = 1
    splits_cores = True


_LANES = _WhisperLanes()


def transcribe(take: Take, samples: Samples, language: str) -> tuple[str, str]:
    """The words, and their language if it is known."""
    transcript = write_down(take, samples, language, ())
    return transcript.text, transcript.language


def write_down(take: Take, samples: Samples, language: str, times: Sequence[Granularity]) -> Transcript:
    """Whisper gives both kinds of times if either is asked for. A service gives those that it can."""
    system = System.current()
    if system.asr_url:
        write_file([samples], "wav", wav := io.BytesIO())
        service = {"base_url": system.asr_url, "api_key": system.asr_key, "model": system.asr_model}
        return transcribe_remotely(wav.getvalue(), language=language, times=times, **service)
    whisper_files().fetch(take.report_download)
    take.report("Transcribing")
    heard = take.call(
        _LANES,
        lambda threads: take.runtimes.recognizer.transcribe(
            samples,
            SAMPLE_RATE,
            language=language,
            timed=bool(times),
            threads=threads(),
            cancelled=take.is_stopped,
        ),
    )
    transcript = Transcript(text=heard.text, language=heard.language)
    if times:
        transcript.segments = [segment for passage in heard.passages for segment in _segments(passage)]
        transcript.words = [
            Word(word=passage.text[word.start : word.end], **_span(word, word))
            for passage in heard.passages
            for word in passage.words
        ]
    return transcript


def _segments(passage: "Passage") -> Iterator[Segment]:
    """One for each sentence. As in OpenAI's Whisper, the scores are those of the whole window."""
    ends, written = [end for _, end in sentence_spans(passage.text)], passage.text.encode()
    for _, grouped in groupby(passage.words, lambda word: bisect_right(ends, word.start)):
        words = list(grouped)
        first, last = words[0], words[-1]
        yield Segment(
            **_span(first, last),
            text=passage.text[first.start : last.end],
            seek=passage.first_frame * _SEEKS_PER_FRAME,
            tokens=[token for token, (_, end) in passage.tokens if first.start < end <= last.end],
            temperature=0,
            avg_logprob=passage.confidence,
            compression_ratio=len(written) / len(zlib.compress(written)),
            no_speech_prob=passage.no_speech,
        )


def _span(first: WordTime, last: WordTime) -> dict[str, Any]:
    return {"start": round(first.start_seconds, 3), "end": round(last.end_seconds, 3)}
