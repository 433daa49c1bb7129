"""What `say` does, in whichever process."""

import asyncio
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from pydantic import ValidationError

from accounts.callers import Caller
from accounts.users import ensure_operator, find_user
from config.say.terminal import Terminal
from speech import jobs
from speech.audio.formats import FORMATS
from speech.casting import cast
from speech.models import Job, Keep, Recording
from speech.request import SpeechRequest
from speech.submission import submit
from speech.talk import REPLY_KEPT_SECONDS
from speech.waiting import require_completed, wait_for
from system.errors import invalid
from system.origins import last_origin
from system.schemas import explain

_BLOCK_BYTES = 2**20
_ENDINGS = f".{', .'.join(FORMATS)}"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", help="the script, or - to read it from standard input")
    parser.add_argument("-o", "--output", type=Path, required=True, help=f"ending in {_ENDINGS}")
    parser.add_argument("--voice", default="auto")
    parser.add_argument("--language", default="Auto")
    parser.add_argument("--speed", type=float, default=1)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--input-type", default="text", choices=["text", "ssml", "ssml-h"])
    parser.add_argument("--user", help="the account to charge (default: the first operator)")


def request_of(terminal: Terminal, options: dict[str, Any]) -> SpeechRequest:
    output = options["output"]
    format = output.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise invalid(f"The file's name must end in {_ENDINGS}.")
    if not terminal.can_write(output):
        raise invalid(f"{output} cannot be written: name a file in a folder that you can write to.")
    fields = {name: value for name, value in options.items() if name in SpeechRequest.model_fields}
    try:
        if fields["text"] == "-":
            fields["text"] = terminal.read_input().decode("utf-8-sig")
        return SpeechRequest(**fields, output_format=format)
    except UnicodeDecodeError:
        raise invalid("Standard input is not UTF-8. Save the script as UTF-8 and try again.") from None
    except ValidationError as error:
        raise invalid(explain(error.errors())) from None


def say(
    terminal: Terminal,
    request: SpeechRequest,
    output: Path,
    user: str | None,
    working_on: Callable[[Job], AbstractContextManager[object]] = nullcontext,
) -> str:
    async def show(job: Job) -> None:
        terminal.show(job.sentences_done, job.sentences_total, job.activity)

    caller = Caller(find_user(user) if user else ensure_operator(), last_origin())
    score, request_id = cast(caller.user, request), terminal.request_id()
    job = submit(caller, score, keep=Keep.REPLY, keep_seconds=REPLY_KEPT_SECONDS, request_id=request_id)
    with working_on(job):
        try:
            require_completed(asyncio.run(wait_for(job.id, on_progress=show)))
        except BaseException:  # such as Ctrl-C
            jobs.cancel(job.id)
            raise
    recording = Recording.objects.get(job=job)
    with default_storage.open(recording.file) as source:
        for block in source.chunks(_BLOCK_BYTES):
            terminal.write(output, block)
    return f"Wrote {output}: {recording.seconds:.1f} s by {recording.voice_id}."
