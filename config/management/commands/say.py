from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from config.management import base
from config.say import speaking
from config.say.terminal import Terminal
from speech.models import Job
from speech.worker.studio import Studio
from system.models import Worker
from voices.downloads import ensure_default_voice, refresh_voice_lists


class Command(base.Command):
    help = "Speak a text into a file, with or without a running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        speaking.add_arguments(parser)

    def handle(self, **options: Any) -> str:
        with Terminal() as terminal:
            request = speaking.request_of(terminal, options)
            alone = not Worker.live().exists()
            if alone and request.voice == "auto":
                ensure_default_voice(gpu=False)
            refresh_voice_lists()
            working_on = _in_own_studio if alone else nullcontext
            return speaking.say(terminal, request, options["output"], options["user"], working_on)


@contextmanager
def _in_own_studio(job: Job) -> Iterator[None]:
    studio = Studio()
    with studio.open(device=None):
        studio.take(job.id)
        yield
