"""Fetching model files ahead of their first use, with progress on the terminal."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from tqdm import tqdm

from engines.base import EngineError, Progress, Voice
from system.commands import command_line
from system.models import System
from voices.builtin import find_voice, is_ready, model_of, ready_models
from voices.engines import catalogs

logger = logging.getLogger(__name__)

_SMALL_FILE_BYTES = 10**6


@contextmanager
def progress_bars() -> Iterator[Progress]:
    bars: dict[str, tqdm] = {}

    def show(name: str, done: int, total: int) -> None:
        if total < _SMALL_FILE_BYTES:
            return
        if name not in bars:
            label = f"Fetching {name.rpartition('/')[2]}"
            bars[name] = tqdm(desc=label, total=total, unit="B", unit_scale=True, position=0)
        bars[name].update(done - bars[name].n)
        if done == total:
            bars[name].close()

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()


def fetch_model(engine: str, model: str) -> None:
    catalog = catalogs()[engine]
    if not catalog.is_ready(model):  # small files have no bars, and Kokoro starts with dozens
        print(f"Downloading {model}…", file=sys.stderr, flush=True)
    with progress_bars() as progress:
        catalog.fetch(model, progress)
    ready_models.cache_clear()


def refresh_voice_lists() -> None:
    for catalog in catalogs().values():
        # Without its list an engine still offers the voices that are here.
        with suppress(EngineError):
            catalog.refresh()


def ensure_default_voice(*, gpu: bool, try_better: bool = False) -> Voice | None:
    """The voice that `auto` means for English, fetched if need be. One failure leaves the next to try.

    Once Kokoro or Piper is here, the other is tried only on request: a start needs no network.
    """
    chosen = System.current().default_voice
    wanted = [find_voice(chosen) if chosen else None, _first_english("qwen") if gpu else None]
    small = [voice for voice in map(_first_english, ("kokoro", "piper")) if voice]
    if not try_better:
        small = list(filter(is_ready, small)) or small
    for voice in filter(None, wanted + small):
        if voice.engine not in settings.WORKER_ENGINES:
            continue
        try:
            fetch_model(voice.engine, model_of(voice))
        except EngineError as error:
            how = f"Run a command as `{command_line('COMMAND')}`."
            logger.warning("Going on without %s. %s %s", voice.engine.title(), str(error), how)
        else:
            return voice
    return None


def _first_english(engine: str) -> Voice | None:
    voices = catalogs()[engine].voices()
    english = [voice for voice in voices if voice.language == "en"]
    return next(filter(is_ready, english), None) or next(iter(english), None)
