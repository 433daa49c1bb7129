"""Finding a built-in voice: by name, by OpenAI's name for one, or as the best for a language."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache

from cachetools.func import ttl_cache

from engines.base import EngineError, Voice
from system.models import System, Worker
from voices.engines import catalogs

AUTO = "auto"

# For each of OpenAI's voices: the Qwen speaker and the Kokoro voice that stand in for it.
OPENAI_VOICES = {
    "alloy": ("Ryan", "af_alloy"),
    "ash": ("Aiden", "am_michael"),
    "ballad": ("Ryan", "bm_george"),
    "cedar": ("Ryan", "am_fenrir"),
    "coral": ("Vivian", "af_bella"),
    "echo": ("Aiden", "am_echo"),
    "fable": ("Ryan", "bm_fable"),
    "marin": ("Vivian", "af_heart"),
    "nova": ("Serena", "af_nova"),
    "onyx": ("Uncle_Fu", "am_onyx"),
    "sage": ("Ryan", "af_sarah"),
    "shimmer": ("Vivian", "af_aoede"),
    "verse": ("Aiden", "am_puck"),
}


def all_voices() -> Iterator[Voice]:
    for catalog in catalogs().values():
        yield from catalog.voices()


def find_voice(name: str) -> Voice | None:
    return next((voice for catalog in catalogs().values() if (voice := catalog.find(name))), None)


def similar_ids(name: str) -> list[str]:
    ids = {voice.id.casefold(): voice.id for voice in all_voices()}
    return [ids[match] for match in get_close_matches(name.casefold(), ids)]


def speaks(voice: Voice, language: str) -> bool:
    return not voice.languages or language in voice.languages


def model_of(voice: Voice) -> str:
    return catalogs()[voice.engine].select(mode="custom", voice=voice.id).id


def is_ready(voice: Voice) -> bool:
    """Whether it can speak without a download."""
    return _is_ready(voice, ready_models())


@lru_cache(maxsize=1024)
def _is_ready(voice: Voice, models: frozenset[str]) -> bool:
    try:
        return model_of(voice) in models
    except EngineError:
        return False


def local_models() -> list[str]:
    return [model.id for each in catalogs().values() for model in each.models() if each.is_ready(model.id)]


@ttl_cache(ttl=1)
def ready_models() -> frozenset[str]:
    """Those here or on any worker. Kept for a moment, since a list of voices asks hundreds of times."""
    return Worker.ready_anywhere().union(local_models())


def leaves_choice(name: str) -> bool:
    """Whether the name stands for different voices in different languages."""
    return name.casefold() == AUTO or name.casefold() in OPENAI_VOICES


class Chooser:
    """What `auto` and OpenAI's names mean at the moment. Make one for each request."""

    def __init__(self, engine: str = "") -> None:
        self.engine = engine

    @cached_property
    def _operators_choice(self) -> Voice | None:
        name = System.current().default_voice
        return find_voice(name) if name else None

    @cached_property
    def _has_gpu(self) -> bool:
        return Worker.live().exclude(device="cpu").exists()

    def choose(self, name: str, language: str) -> Voice | None:
        best = self._best(language)
        stand_ins = OPENAI_VOICES.get(name.casefold(), ())
        for stand_in in filter(None, map(find_voice, stand_ins)):
            if best and stand_in.engine == best.engine and speaks(stand_in, language):
                return stand_in
        return best

    def _best(self, language: str) -> Voice | None:
        chosen = self._operators_choice
        if chosen and speaks(chosen, language) and self.engine in ("", chosen.engine):
            return chosen
        if self.engine:
            engines = [self.engine]
        else:
            engines = ["qwen", "kokoro", "piper"] if self._has_gpu else ["kokoro", "piper"]
        able = [
            voice for engine in engines for voice in catalogs()[engine].voices() if speaks(voice, language)
        ]
        # Piper's voices are small enough to fetch for one request; the other models are not.
        fetchable = (voice for voice in able if voice.engine == engines[-1])
        return next(filter(is_ready, able), None) or next(fetchable, None)
