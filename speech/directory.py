"""Looking for voices and languages."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, Field

from accounts.callers import Caller, needs
from engines.base import Voice
from speech.request import VoiceName
from speech.script.languages import language_code, language_name
from system.cursors import PagedQuery
from system.errors import invalid, not_found
from system.folding import fold
from system.schemas import Arguments, NoArguments
from voices import builtin, labels
from voices.models import VoiceProfile

# Listed ahead of the rest, which follow by name.
_LEADING_LANGUAGES = ("zh", "en", "ja", "ko", "de", "fr", "ru", "pt", "es", "it")


class VoiceQuery(PagedQuery):
    search: str = Field(
        "", max_length=200, description="Words to find in a voice's id, name, language or labels."
    )
    language: str = Field("", max_length=50, description="A name or code.")
    dialect: str = Field("", max_length=50, description="An exact code from get_voice_filters.")
    gender: str = Field("", max_length=50)
    age: str = Field("", max_length=50)
    use_case: str = Field("", max_length=50)


class ByVoiceId(Arguments):
    voice_id: VoiceName


class LanguageQuery(Arguments):
    query: str = Field("", max_length=100, description="Part of a language's name.")
    limit: int = Field(10, ge=1, le=50)


class ListedVoice(BaseModel):
    id: str
    name: str
    status: Literal["ready", "downloadable"] = Field(
        description="A downloadable voice is fetched on first use."
    )
    engine: str
    language: str
    labels: dict[str, str]
    fidelity: str


class VoiceDetail(ListedVoice):
    preview: dict[str, Any] | None = None


class VoicePage(BaseModel):
    voices: list[ListedVoice]
    next_cursor: str | None


class VoiceFilters(BaseModel):
    languages: list[str]
    dialects: list[str]
    dialects_with_voices: list[str]
    genders: list[str]
    ages: list[str]
    use_cases: list[str]


class Languages(BaseModel):
    count: int
    languages: list[str]


class SavedVoices(BaseModel):
    count: int
    voices: list[dict[str, Any]]
    built_in_voices: list[str]


@needs("voices:read")
def list_voices(caller: Caller, query: VoiceQuery) -> VoicePage:
    """Find voices, best and ready ones first. Pass a returned id as voice_id. Free."""
    wanted = {
        name: value for name in ("dialect", "gender", "age", "use_case") if (value := getattr(query, name))
    }
    if wanted:
        known = get_voice_filters(caller, NoArguments())
        for name, value in wanted.items():
            if value not in getattr(known, f"{name}s"):
                raise invalid(f"{name}: “{value}” is not one of the values that get_voice_filters lists.")
    language, terms = language_code(query.language or "auto"), fold(query.search).split()
    found = [
        voice
        for voice in builtin.all_voices()
        if (not language or builtin.speaks(voice, language))
        and (not wanted or wanted.items() <= _labels(voice).items())
        and (not terms or _mentions(voice, terms))
    ]
    found.sort(key=lambda voice: not builtin.is_ready(voice))
    start = query.position(caller.user.pk) or 0
    end = start + query.limit
    return VoicePage(
        voices=[_listed(voice) for voice in found[start:end]],
        next_cursor=query.cursor_after(end, caller.user.pk) if end < len(found) else None,
    )


@needs("voices:read")
def get_voice_filters(caller: Caller, _: NoArguments) -> VoiceFilters:
    """The languages, dialect codes and labels that list_voices filters by. Dialect codes match exactly. Free."""
    voices = list(builtin.all_voices())
    dialects = {voice.dialect for voice in voices}
    return VoiceFilters(
        languages=spoken_languages(),
        dialects=_in_order([*dialects, *labels.ARABIC_DIALECTS]),
        dialects_with_voices=_in_order(dialects),
        genders=_in_order([*labels.GENDERS, *(voice.gender for voice in voices)]),
        ages=_in_order([*labels.AGES, *(voice.age for voice in voices)]),
        use_cases=list(labels.USE_CASES),
    )


@needs("voices:read")
def get_voice(caller: Caller, target: ByVoiceId) -> VoiceDetail:
    """One voice, with a link to its synthesized preview if it has one. Free."""
    voice = builtin.find_voice(target.voice_id)
    if voice is None:
        raise not_found("There is no such voice. list_voices shows the ids.")
    return VoiceDetail(**dict(_listed(voice)))


@needs()
def find_languages(caller: Caller, query: LanguageQuery) -> Languages:
    """Search the languages that some voice speaks. Free."""
    found = [name for name in language_names() if fold(query.query.strip()) in fold(name)][: query.limit]
    return Languages(count=len(found), languages=found)


@needs("voices:read")
def get_saved_voices_catalog(caller: Caller, _: NoArguments) -> SavedVoices:
    """This account's saved voices, and the ids of all built-in ones. list_voices can filter them. Free."""
    saved = list(
        VoiceProfile.objects.filter(owner=caller.user).values("id", "name", "description", "language")
    )
    return SavedVoices(
        count=len(saved), voices=saved, built_in_voices=[voice.id for voice in builtin.all_voices()]
    )


@needs("voices:read")
def every_voice(caller: Caller) -> list[ListedVoice]:
    return sorted(map(_listed, builtin.all_voices()), key=lambda voice: voice.status != "ready")


def language_names() -> list[str]:
    return ["Auto", *map(language_name, spoken_languages())]


def spoken_languages() -> list[str]:
    codes = {code for voice in builtin.all_voices() for code in voice.languages}
    return [code for code in _LEADING_LANGUAGES if code in codes] + sorted(
        codes - set(_LEADING_LANGUAGES), key=language_name
    )


def _in_order(values: Iterable[str]) -> list[str]:
    return sorted(set(values) - {""})


def _labels(voice: Voice) -> dict[str, str]:
    names = ("dialect", "gender", "age", "quality", "licence", "description")
    return {name: value for name in names if (value := getattr(voice, name))}


def _mentions(voice: Voice, terms: list[str]) -> bool:
    text = fold(
        " ".join(
            [voice.id, voice.name, voice.engine, language_name(voice.language), *_labels(voice).values()]
        )
    )
    # "male" is part of "female", so a gender has to be the voice's own.
    return all(term == voice.gender if term in labels.GENDERS else term in text for term in terms)


def _listed(voice: Voice) -> ListedVoice:
    return ListedVoice(
        id=voice.id,
        name=voice.name,
        status="ready" if builtin.is_ready(voice) else "downloadable",
        engine=voice.engine,
        language=voice.language,
        labels=_labels(voice),
        fidelity="built_in",
    )
