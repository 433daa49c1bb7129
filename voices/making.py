"""Planning a new voice: the engine that will make it, and from what. A worker then does the making."""

from dataclasses import asdict, dataclass, field
from typing import Any

from accounts.models import User
from engines.base import Mode, Unsupported
from engines.kokoro.design import design
from system.errors import Code, Refusal, invalid
from system.models import Worker
from system.tokens import digest, new_id
from voices import builtin
from voices.engines import catalogs
from voices.models import Reference, VoiceProfile

USUAL_LANGUAGE = "en"
_SLOW_CHARACTERS_A_SECOND = 12


@dataclass(frozen=True)
class NewVoice:
    engine: str
    kind: VoiceProfile.Kind
    language: str  # empty: whichever the reference turns out to be in
    id: str = field(default_factory=new_id)
    name: str = ""
    imitation: str = ""  # the id that it has, or will have; empty for a voice that needs none
    reference: str = ""
    transcript: str = ""  # of the reference, or what a designed voice says to become one
    identity_only: bool = False
    description: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    to_save: bool = False
    replaces: bool = False  # the saved voice that has its id

    def profile(self) -> VoiceProfile:
        """Not saved, and with no owner."""
        return VoiceProfile(
            id=self.id,
            name=self.name,
            profile_type=self.kind,
            engine=self.engine,
            imitation_id=self.imitation or None,
            recipe=self.recipe,
            language=self.language or USUAL_LANGUAGE,
            description=self.description,
            transcript=self.transcript,
            labels=self.labels,
            tags=list(self.tags),
        )


def cloned(
    reference: Reference, engine: str, language: str, transcript: str, identity_only: bool
) -> NewVoice:
    transcript = "" if identity_only else " ".join(transcript.split())
    return NewVoice(
        engine,
        VoiceProfile.Kind.REFERENCE,
        language,
        name="Reference",
        imitation=_id_from(reference.pk, engine, language, transcript, identity_only),
        reference=reference.pk,
        transcript=transcript,
        identity_only=identity_only,
    )


def designed(user: User, engine: str, language: str, description: str, seed: int, sample: str) -> NewVoice:
    """Given a sample to say, a model's voice is cloned from it, so that it stays the same in later takes."""
    if not description.strip():
        raise invalid("Describe the voice: its gender, age, pitch, pace and accent, for example.")
    recipe: dict[str, Any] = {"description": description, "seed": seed}
    imitation = ""
    if engine == "kokoro":
        recipe |= asdict(design(description, language=language, seed=seed))
    elif sample and _offers(engine, "clone", language):
        if len(sample) > (most := catalogs()[engine].longest_reference_seconds * _SLOW_CHARACTERS_A_SECOND):
            raise invalid(
                f"The voice is cloned from its sample, so on {engine} that may have {most} characters."
            )
        imitation = _id_from(user.pk, engine, language, description, seed, sample)
    return NewVoice(
        engine,
        VoiceProfile.Kind.DESIGN,
        language,
        name="Designed voice",
        imitation=imitation,
        transcript=sample,
        description=description,
        recipe=recipe,
    )


def best_engine(mode: Mode, language: str, *, insisted: str = "") -> str:
    """The engine that makes the truest voices here, in that language."""
    language = language or USUAL_LANGUAGE
    if insisted:
        if not _offers(insisted, mode, language):
            raise invalid(f"model: {insisted} cannot {mode} a voice in this language. Leave model out.")
        return insisted
    offered = {engine for engines in Worker.live().values_list("engines", flat=True) for engine in engines}
    for engine in ("qwen", "remote", "kokoro"):
        running = not offered or engine in offered
        if running and _offers(engine, mode, language) and (engine != "qwen" or _qwen_is_at_hand(mode)):
            return engine
    raise Refusal(
        Code.NO_BACKEND,
        f"No engine here can {mode} a voice in this language ({language}). "
        "The operator can add Qwen3-TTS with fetch_models, or name a remote engine on the System page.",
    )


def _offers(engine: str, mode: Mode, language: str) -> bool:
    catalog = catalogs()[engine]
    try:
        if (engine, mode) != ("kokoro", "design"):  # which is a blend of its stock voices
            catalog.select(mode=mode)
    except Unsupported:
        return False
    return language in (catalog.languages() or [language])


def _qwen_is_at_hand(mode: Mode) -> bool:
    """Gigabytes are downloaded, or run on a CPU, only where the operator has chosen that."""
    fetched = any(
        model.mode == mode and model.id in builtin.ready_models() for model in catalogs()["qwen"].models()
    )
    default = builtin.Chooser().choose(builtin.AUTO, USUAL_LANGUAGE)
    return fetched or bool(default and default.engine == "qwen")


def _id_from(*inputs: object) -> str:
    return digest(repr(inputs))[:32]
