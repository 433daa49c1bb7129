"""Writing speech down: by the operator's service if there is one, or else by Whisper."""

import io

from engines.base import Samples
from speech.audio.encoding import write_file
from speech.audio.formats import SAMPLE_RATE
from speech.worker.take import Take
from system.models import System
from voices.engines import whisper_files
from voices.references.asr_service import transcribe_remotely


class _WhisperLanes:
    lanes = 1
    splits_cores = True


_LANES = _WhisperLanes()


def transcribe(take: Take, samples: Samples, language: str) -> tuple[str, str]:
    """The words, and their language if it is known."""
    system = System.current()
    if system.asr_url:
        write_file([samples], "wav", wav := io.BytesIO())
        service = {"base_url": system.asr_url, "api_key": system.asr_key, "model": system.asr_model}
        return transcribe_remotely(wav.getvalue(), language=language, **service), language
    whisper_files().fetch(take.report_download)
    take.report("Transcribing")
    heard = take.call(
        _LANES,
        lambda threads: take.runtimes.recognizer.transcribe(
            samples, SAMPLE_RATE, language=language, threads=threads(), cancelled=take.is_stopped
        ),
    )
    return heard.text, heard.language
