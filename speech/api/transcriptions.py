"""OpenAI's transcription API."""

from typing import Any, Literal, cast, get_args

from django.http import HttpResponse, JsonResponse, QueryDict
from ninja import File, Form, Router, UploadedFile
from pydantic import BaseModel

from speech import captions
from speech.api.auth import Request
from speech.api.openai import name_ignored
from speech.api.streams import event
from speech.request import Language
from speech.script.languages import language_name
from speech.transcription import Transcribed, transcribe_file
from system.errors import invalid
from system.threads import in_thread
from voices.references.transcripts import Granularity

router = Router()

_GRANULARITIES = ("timestamp_granularities[]", "timestamp_granularities")
_CAPTIONS = ("srt", "vtt")
_AROUND_WORDS = ' .,;:!?…—"“”„«»()¿¡。，、；：！？「」『』،؟।'


class Transcribing(BaseModel):
    """Any model is taken, and `timestamp_granularities[]` with `verbose_json`.

    OpenAI's other fields are named in `X-Voicebooth-Ignored`.
    """

    language: Language = ""
    response_format: Literal["json", "text", "verbose_json", "srt", "vtt"] = "json"
    stream: bool = False


@router.post("/audio/transcriptions")
async def transcriptions(
    request: Request, file: File[UploadedFile], body: Form[Transcribing]
) -> HttpResponse:
    """Up to 25 MiB and ten minutes. Free."""
    languages = request.POST.getlist("languages[]")
    sole_language = languages[0] if len(languages) == 1 and not body.language else ""
    is_verbose = body.response_format == "verbose_json" and not body.stream
    needed = _granularities(request.POST) if is_verbose else []
    if body.response_format in _CAPTIONS:
        if body.stream:
            raise invalid(f"stream: {body.response_format} cannot be streamed. Leave stream out.")
        needed = ["segment"]
    # OpenAI's verbose_json has segments unless told otherwise. Nobody named them, so it can do without.
    times: list[Granularity] = ["segment"] if is_verbose and not needed else needed
    heard = await transcribe_file(
        request.auth, await in_thread(file.read), body.language or sole_language, times
    )
    for kind in needed:
        if getattr(heard, f"{kind}s") is None:
            field = "timestamp_granularities" if is_verbose else f"response_format {body.response_format}"
            raise invalid(
                f"{field}: this server's transcription service gives no {kind} times. Ask for json or text, "
                "or have an operator choose another model, or none, on the System page."
            )
    response = JsonResponse(_verbose(heard, times)) if is_verbose else _transcript(heard, body)
    used = {"model", *Transcribing.model_fields, *(["languages[]"] if sole_language else [])}
    used.update(_GRANULARITIES if is_verbose else ())
    name_ignored(response, sorted({name.partition("[")[0] for name in request.POST.keys() - used}))
    return response


def _granularities(form: QueryDict) -> list[Granularity]:
    named = {value for field in _GRANULARITIES for value in form.getlist(field)}
    if not named.issubset(get_args(Granularity)):
        raise invalid("timestamp_granularities: each must be segment or word.")
    return cast(list[Granularity], sorted(named))


def _transcript(heard: Transcribed, body: Transcribing) -> HttpResponse:
    if body.stream:
        events = [
            {"type": "transcript.text.delta", "delta": heard.text},
            {"type": "transcript.text.done", "text": heard.text},
        ]
        return HttpResponse(map(event, events), "text/event-stream")
    if body.response_format == "json":
        return JsonResponse({"text": heard.text})
    text = heard.text
    if body.response_format in _CAPTIONS:
        write, _ = captions.FILES[f"captions.{body.response_format}"]
        text = write(_sentences(heard))
    return HttpResponse(text, "text/plain; charset=utf-8")


def _verbose(heard: Transcribed, times: list[Granularity]) -> dict[str, Any]:
    language = language_name(heard.language).lower() if heard.language else ""
    reply: dict[str, Any] = {"text": heard.text, "language": language, "duration": heard.seconds}
    if "segment" in times and heard.segments is not None:
        reply["segments"] = [
            {"id": number, **segment.model_dump(exclude_none=True)}
            for number, segment in enumerate(heard.segments)
        ]
    if "word" in times and heard.words is not None:
        reply["words"] = [
            word.model_dump() | {"word": bare}
            for word in heard.words
            if (bare := word.word.strip(_AROUND_WORDS))
        ]
    return reply


def _sentences(heard: Transcribed) -> captions.Sentences:
    """Each segment with its words, if they are timed: those spell out the segments' text in order."""
    sentences: captions.Sentences = []
    words = iter(heard.words or ())
    for segment in heard.segments or ():
        own, unspelt = [], len("".join(segment.text.split()))
        while unspelt > 0 and (word := next(words, None)):
            own.append([word.word, word.start, word.end])
            unspelt -= len(word.word)
        sentences.append({"text": segment.text, "start": segment.start, "end": segment.end, "words": own})
    return sentences
