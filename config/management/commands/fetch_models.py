from argparse import ArgumentParser
from typing import Any

from config.management import base
from engines.devices import best_device
from system.errors import Code, Refusal, not_found
from voices.builtin import find_voice, model_of
from voices.downloads import ensure_default_voice, fetch_model, progress_bars, refresh_voice_lists
from voices.engines import catalogs, whisper_files


class Command(base.Command):
    help = "Download models ahead of their first use. With no names, the default voice and whisper."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="VOICE_OR_MODEL")

    def handle(self, *, names: list[str], **_: Any) -> str:
        refresh_voice_lists()
        for engine, model in [_locate(name) for name in names if name != "whisper"]:
            fetch_model(engine, model)
        if not names or "whisper" in names:
            with progress_bars() as progress:
                whisper_files().fetch(progress)
        if not names:
            if not (voice := ensure_default_voice(gpu=best_device() != "cpu", try_better=True)):
                raise Refusal(Code.NO_BACKEND, "No voice could be fetched.")
            names = [voice.id, "whisper"]
        return f"Ready: {', '.join(names)}"


def _locate(name: str) -> tuple[str, str]:
    if voice := find_voice(name):
        return voice.engine, model_of(voice)
    for catalog in catalogs().values():
        for model in catalog.models():
            if model.id.casefold() == name.casefold():
                return catalog.name, model.id
    raise not_found(f"There is no voice or model “{name}”.")
