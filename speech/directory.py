"""Looking for voices and languages."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from accounts.callers import Caller, needs
from accounts.models import User
from engines.base import Voice
from speech import links
from speech.audio.formats import FORMATS
from speech.previews import previews_of
from speech.request import VoiceName
from speech.script.languages import NAMES, language_code, language_name
from system.cursors import PagedQuery
from system.errors import invalid, not_found
from system.folding import fold
from system.schemas import Arguments, NoArguments, Timestamp
from voices import builtin, labels, profiles
from voices.engines import catalogs
from voices.models import VoiceProfile

AnyVoice = Voice | VoiceProfile

# Listed ahead of the rest, which follow by name.
_LEADING_LANGUAGES = ("zh", "en", "ja", "ko", "de", "fr", "ru", "pt", "es", "it")


class Labels(Arguments):
    dialect: str = Field("", max_length=50, description="An exact code from get_voice_filters.")
    gender: str = Field("", max_length=50)
    age: str = Field("", max_length=50)
    use_case: str = Field("", max_length=50)


class VoiceQuery(PagedQuery, Labels):
    search: str = Field(
        "",
        max_length=200,
        description="Words that must all be in a voice's id, name, language or labels, such as “british female”. "
        "Few built-in voices are labelled by mood or manner.",
    )
    language: str = Field("", max_length=50, description="A name or code.")


class ByVoiceId(Arguments):
    voice_id: VoiceName = Field(description="A voice's id.")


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
    fidelity: str = Field(description="built_in, clone, designed, or likeness, which is not a true clone.")
    owned: bool = Field(description="Whether this account saved it, and so may edit or delete it.")


class Preview(BaseModel):
    url: str
    expires_at: Timestamp
    mime_type: str
    seconds: float


class VoiceDetail(ListedVoice):
    preview: Preview | None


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


@needs("voices:read")
def list_voices(caller: Caller, query: VoiceQuery) -> VoicePage:
    """Find voices: saved ones first, then the best and ready ones. Pass a returned id as voice_id. Free."""
    wanted = check_labels(query)
    language, terms = language_code(query.language or "auto"), fold(query.search).split()
    found = [
        voice
        for voice in _usable(caller.user)
        if (not language or speaks(voice, language))
        and (not wanted or wanted.items() <= _labels(voice).items())
        and (not terms or _mentions(voice, terms))
    ]
    start = query.position(caller.user.pk) or 0
    end = start + query.limit
    return VoicePage(
        voices=[_listed(caller, voice) for voice in found[start:end]],
        next_cursor=query.cursor_after(end, caller.user.pk) if end < len(found) else None,
    )


@needs("voices:read")
def get_voice_filters(caller: Caller, _: NoArguments) -> VoiceFilters:
    """The languages, dialect codes and labels that list_voices filters by. Dialect codes match exactly. Free."""
    known = _known_labels()
    return VoiceFilters(
        languages=spoken_languages(),
        dialects=known["dialect"],
        dialects_with_voices=_in_order(_labels(voice).get("dialect", "") for voice in _usable(caller.user)),
        genders=known["gender"],
        ages=known["age"],
        use_cases=known["use_case"],
    )


@needs("voices:read")
def get_voice(caller: Caller, target: ByVoiceId) -> VoiceDetail:
    """One voice, with a link to its synthesized preview if it has one. Free."""
    return detail(caller, find_voice(caller.user, target.voice_id))


@needs()
def find_languages(caller: Caller, query: LanguageQuery) -> Languages:
    """Search the languages that some voice speaks. Free."""
    found = [name for name in language_names() if fold(query.query.strip()) in fold(name)][: query.limit]
    return Languages(count=len(found), languages=found)


@needs("voices:read")
def every_voice(caller: Caller) -> list[ListedVoice]:
    return [_listed(caller, voice) for voice in _usable(caller.user)]


def find_voice(user: User, name: str) -> AnyVoice:
    if voice := builtin.find_voice(name) or profiles.find(user, name):
        return voice
    raise not_found("There is no such voice. Choose one from the list of voices.")


def speaks(voice: AnyVoice, language: str) -> bool:
    spoken = voice.languages if isinstance(voice, Voice) else profiles.languages_of(voice)
    return not spoken or language in spoken


def detail(caller: Caller, voice: AnyVoice) -> VoiceDetail:
    preview = None
    if recording := previews_of(voice.id).first():
        link = links.issue(recording, caller.origin)
        mime_type = FORMATS[recording.format].mime_type
        preview = Preview(
            url=link.url, expires_at=link.expires_at, mime_type=mime_type, seconds=recording.seconds
        )
    return VoiceDetail(**dict(_listed(caller, voice)), preview=preview)


def check_labels(given: Labels) -> dict[str, str]:
    """Those that are set."""
    wanted = {name: value for name in Labels.model_fields if (value := getattr(given, name))}
    known = _known_labels() if wanted else {}
    for name, value in wanted.items():
        if value not in known[name]:
            raise invalid(f"{name}: “{value}” is not one of the values that get_voice_filters lists.")
    return wanted


def language_names() -> list[str]:
    return ["Auto", *map(language_name, spoken_languages())]


def spoken_languages() -> list[str]:
    codes = {code for catalog in catalogs().values() for code in catalog.languages() if code in NAMES}
    return [code for code in _LEADING_LANGUAGES if code in codes] + sorted(
        codes - set(_LEADING_LANGUAGES), key=language_name
    )


def _usable(user: User) -> list[AnyVoice]:
    saved = sorted(profiles.usable_by(user), key=lambda each: (each.owner_id != user.pk, each.folded_name))
    return [*saved, *sorted(builtin.all_voices(), key=lambda voice: not builtin.is_ready(voice))]


def _known_labels() -> dict[str, list[str]]:
    voices = list(builtin.all_voices())
    return {
        "dialect": _in_order([*labels.ARABIC_DIALECTS, *(voice.dialect for voice in voices)]),
        "gender": _in_order([*labels.GENDERS, *(voice.gender for voice in voices)]),
        "age": _in_order([*labels.AGES, *(voice.age for voice in voices)]),
        "use_case": list(labels.USE_CASES),
    }


def _in_order(values: Iterable[str]) -> list[str]:
    return sorted(set(values) - {""})


def _labels(voice: AnyVoice) -> dict[str, str]:
    if isinstance(voice, VoiceProfile):
        given = voice.labels | {"description": voice.description, "tags": ", ".join(voice.tags)}
    else:
        names = ("dialect", "gender", "age", "quality", "licence", "description")
        given = {name: getattr(voice, name) for name in names}
    return {name: value for name, value in given.items() if value}


def _mentions(voice: AnyVoice, terms: list[str]) -> bool:
    own = _labels(voice)
    text = fold(" ".join([voice.id, voice.name, voice.engine, language_name(voice.language), *own.values()]))
    # "male" is part of "female", so a gender has to be the voice's own.
    return all(term == own.get("gender") if term in labels.GENDERS else term in text for term in terms)


def _listed(caller: Caller, voice: AnyVoice) -> ListedVoice:
    return ListedVoice(
        id=voice.id,
        name=voice.name,
        status="downloadable" if isinstance(voice, Voice) and not builtin.is_ready(voice) else "ready",
        engine=voice.engine,
        language=voice.language,
        labels=_labels(voice),
        fidelity=voice.fidelity if isinstance(voice, VoiceProfile) else "built_in",
        owned=isinstance(voice, VoiceProfile) and voice.owner_id == caller.user.pk,
    )
