import asyncio
import shutil
import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from pydantic import ValidationError
from tqdm import tqdm

from accounts.callers import Caller
from accounts.users import ensure_operator, find_user
from config.management import base
from speech import jobs
from speech.audio.formats import FORMATS
from speech.casting import cast
from speech.models import Job, Keep, Recording
from speech.request import SpeechRequest
from speech.submission import submit
from speech.talk import REPLY_KEPT_SECONDS
from speech.waiting import require_completed, wait_for
from speech.worker.studio import Studio
from system.errors import invalid
from system.models import Worker
from system.origins import last_origin
from system.schemas import explain
from voices.downloads import ensure_default_voice, refresh_voice_lists


class Command(base.Command):
    help = "Speak a text into a file, with or without a running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("text", help="the script, or - to read it from standard input")
        parser.add_argument(
            "-o", "--output", type=Path, required=True, help=f"ending in .{', .'.join(FORMATS)}"
        )
        parser.add_argument("--voice", default="auto")
        parser.add_argument("--language", default="Auto")
        parser.add_argument("--speed", type=float, default=1)
        parser.add_argument("--seed", type=int)
        parser.add_argument("--input-type", default="text", choices=["text", "ssml", "ssml-h"])
        parser.add_argument("--user", help="the account to charge (default: the first operator)")

    def handle(self, *, output: Path, user: str | None, **options: Any) -> str:
        request = _request(output, options)
        caller = Caller(find_user(user) if user else ensure_operator(), last_origin())
        alone = not Worker.live().exists()
        if alone and request.voice == "auto":
            ensure_default_voice(gpu=False)
        refresh_voice_lists()
        job = submit(caller, cast(caller.user, request), keep=Keep.REPLY, keep_seconds=REPLY_KEPT_SECONDS)
        with ExitStack() as stack:
            if alone:
                studio = Studio()
                stack.enter_context(studio.open(device=None))
                studio.take(job.id)
            stack.callback(jobs.cancel, job.id)  # after Ctrl-C
            require_completed(asyncio.run(_follow(job)))
        recording = Recording.objects.get(job=job)
        with default_storage.open(recording.file) as source, output.open("wb") as target:
            shutil.copyfileobj(source, target)
        return f"Wrote {output}: {recording.seconds:.1f} s by {recording.voice_id}."


def _request(output: Path, options: dict[str, Any]) -> SpeechRequest:
    format = output.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise invalid(f"The file's name must end in .{', .'.join(FORMATS)}.")
    if not output.parent.is_dir() or output.is_dir():
        raise invalid(f"{output} cannot be written: name a file in a folder that exists.")
    fields = {name: value for name, value in options.items() if name in SpeechRequest.model_fields}
    try:
        if fields["text"] == "-":
            fields["text"] = sys.stdin.buffer.read().decode("utf-8-sig")
        return SpeechRequest(**fields, output_format=format)
    except UnicodeDecodeError:
        raise invalid("Standard input is not UTF-8. Save the script as UTF-8 and try again.") from None
    except ValidationError as error:
        raise invalid(explain(error.errors())) from None


async def _follow(job: Job) -> Job:
    with tqdm(total=job.sentences_total, unit="sentence", leave=False, disable=None) as bar:

        async def show(job: Job) -> None:
            bar.set_description(job.activity)
            bar.update(job.sentences_done - bar.n)

        return await wait_for(job.id, on_progress=show)
