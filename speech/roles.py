"""Who speaks: from a voice's name in one request to its role."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from accounts.models import User
from engines.base import Mode, Model, Unsupported, Voice
from speech import pacing
from speech.directory import speaks
from speech.previews import sample_text
from speech.request import SpeechRequest
from speech.score import Role, Sound
from speech.script.languages import language_name
from speech.script.plan import VoiceDefinition
from system.errors import Code, Refusal, invalid, not_found
from voices import builtin, making, profiles
from voices.engines import catalogs
from voices.making import NewVoice
from voices.models import Reference, VoiceProfile

# Clients send these whatever the server runs, so they leave the choice of engine open.
OPENAI_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")
_DEFINED_TRAITS = ("age", "gender", "pitch", "accent", "dialect", "style")


class Roles:
    def __init__(
        self,
        user: User,
        request: SpeechRequest,
        seed: int,
        *,
        reference: Reference | None,
        lead: NewVoice | None,
        earlier: Mapping[str, str] | None,
    ) -> None:
        """`lead` takes the place of the request's voice. `earlier` is what names meant in a take to redo."""
        self._user, self._request, self._seed = user, request, seed
        self._reference, self._earlier = reference, earlier
        self._engine, self._model = _engine_of(request.model)
        self._chooser = builtin.Chooser(self._engine)
        self._mode = self._asked_mode()
        self.lead = request.voice_profile or request.voice
        self._makes_lead = bool(lead or reference or (self._mode == "design" and not request.voice_profile))
        self.instruction = "" if self._makes_lead and self._mode == "design" else request.instruct.strip()
        self.new_voices: dict[str, NewVoice] = {self.lead: lead} if lead else {}
        self.meanings: dict[str, str] = {}
        self._definitions: dict[str, VoiceDefinition] = {}
        self._named = cache(self._look_up)
        self.role = cache(self._role)

    def languages_of(self, name: str) -> tuple[str, ...]:
        """Its own first. Empty means any."""
        if name in self.new_voices:
            return profiles.languages_of(self.new_voices[name].profile())
        if builtin.leaves_choice(name) or (name == self.lead and self._makes_lead):
            return ()
        voice = self._named(name)
        if isinstance(voice, VoiceProfile):
            return profiles.languages_of(voice)
        return tuple(sorted(voice.languages, key=lambda language: language != voice.language))

    def define(self, definitions: Sequence[VoiceDefinition]) -> None:
        self._definitions = {definition.name: definition for definition in definitions}

    def make_unused(self, language: str) -> None:
        """A definition that is to be saved counts even if nothing is said in its voice."""
        for name, definition in self._definitions.items():
            if definition.scope == "profile":
                self._new_voice(name, language)

    def _role(self, name: str, language: str, direction: str) -> tuple[Role, Model]:
        """A direction stays in the role even if its model cannot follow it."""
        new = self._new_voice(name, language)
        voice = new.profile() if new else self._voice(name, language)
        if self._engine not in ("", voice.engine):
            raise invalid(
                f"{voice.name} is a {voice.engine} voice, but model asks for {self._engine}. Leave model out."
            )
        is_made = isinstance(voice, VoiceProfile)
        if not speaks(voice, language):
            raise invalid(
                f"{voice.name if is_made else voice.id} does not speak {language_name(language)}. "
                f"{suggestion(language)}"
            )
        if not is_made and self._mode == "clone" and not self._makes_lead:
            raise invalid("mode: clone needs reference audio, or a saved voice as voice_profile.")
        sound, mode = _sound_of(voice)
        model = self._select(sound, mode, directed=bool(direction))
        role = Role(
            replace(sound, model=model.id),
            voice.id if new is None or new.to_save else new.kind.value,
            voice.name,
            voice.fidelity if isinstance(voice, VoiceProfile) else "built_in",
            direction,
            "speed" in model.controls,
            pacing.slowness(sound.pace_key(language)),
        )
        return role, model

    def _select(self, sound: Sound, mode: Mode, *, directed: bool) -> Model:
        catalog = catalogs()[sound.engine]
        # A checkpoint named for the request's own voice need not suit the voices that its markup defines.
        named = "auto" if self._definitions and mode != self._mode else self._model
        with suppress(Unsupported):
            return catalog.select(mode=mode, voice=sound.speaker, model=named, directed=directed)
        return catalog.select(mode=mode, voice=sound.speaker, model=named)

    def _voice(self, name: str, language: str) -> Voice | VoiceProfile:
        key = f"{language} {name}"
        if self._earlier and key in self._earlier:
            name = self._earlier[key]
        voice = self._chooser.choose(name, language) if builtin.leaves_choice(name) else self._named(name)
        if voice is None:
            where = f"of {self._engine}" if self._engine else "here"
            raise Refusal(
                Code.NO_BACKEND,
                f"No voice {where} speaks {language_name(language)}. Use another language, "
                "or ask the operator to add a voice for this one.",
            )
        self.meanings[key] = voice.id
        return voice

    def _look_up(self, name: str) -> Voice | VoiceProfile:
        if voice := builtin.find_voice(name) or profiles.find(self._user, name):
            return voice
        # A saved voice may have been renamed since the earlier take.
        for key, voice_id in (self._earlier or {}).items():
            if key.partition(" ")[2] == name != voice_id:
                return self._named(voice_id)
        similar = builtin.similar_ids(name)
        hint = f"Did you mean {' or '.join(similar)}? " if similar else ""
        raise not_found(f"There is no voice “{name}”. {hint}Use auto, or choose one from the list of voices.")

    def _new_voice(self, name: str, language: str) -> NewVoice | None:
        if name not in self.new_voices:
            if name in self._definitions:
                self.new_voices[name] = self._defined(self._definitions[name], language)
            elif name == self.lead and self._makes_lead:
                self.new_voices[name] = self._new_lead(language)
        return self.new_voices.get(name)

    def _new_lead(self, language: str) -> NewVoice:
        request = self._request
        if self._reference:
            engine = making.best_engine("clone", language, insisted=self._engine)
            return making.cloned(self._reference, engine, "", request.ref_text, request.xvec_only)
        if not request.instruct.strip():
            raise invalid("instruct: design mode needs a description of the voice.")
        engine = making.best_engine("design", language, insisted=self._engine)
        return making.designed(self._user, engine, language, request.instruct.strip(), self._seed, sample="")

    def _defined(self, definition: VoiceDefinition, language: str) -> NewVoice:
        engine = making.best_engine("design", language, insisted=self._engine)
        seed = self._seed if definition.seed is None else definition.seed
        sample = definition.sample or sample_text(language)
        voice = making.designed(self._user, engine, language, _described(definition), seed, sample)
        if definition.scope == "profile" and self._earlier is None:
            return profiles.to_save(self._user, voice, definition.name, replacing=definition.replace)
        return replace(voice, name=definition.name)

    def _asked_mode(self) -> Mode:
        request = self._request
        if self._reference:
            if request.voice_profile:
                raise invalid("Give either reference audio or voice_profile, not both.")
            return "clone"
        if request.ref_text or request.xvec_only:
            raise invalid(f"{'ref_text' if request.ref_text else 'xvec_only'}: this needs reference audio.")
        models = catalogs()[self._engine].models() if self._engine else ()
        named = (model.mode for model in models if model.id.casefold() == self._model.casefold())
        return request.mode or next(named, "custom")


def suggestion(language: str) -> str:
    voice = builtin.Chooser().choose(builtin.AUTO, language)
    return f"{voice.id} speaks {language_name(language)}." if voice else "No voice here can read it."


def _sound_of(voice: Voice | VoiceProfile) -> tuple[Sound, Mode]:
    if isinstance(voice, Voice):
        return Sound(voice.engine, "", speaker=voice.id), "custom"
    if voice.imitation_id:
        return Sound(voice.engine, "", imitation=voice.imitation_id), "clone"
    recipe = voice.recipe
    if "voice" in recipe:
        shaped = {"speed": recipe["speed"], "pitch_semitones": recipe["pitch_semitones"]}
        return Sound(voice.engine, "", speaker=recipe["voice"], **shaped), "custom"
    return Sound(voice.engine, "", description=recipe["description"]), "design"


def _described(definition: VoiceDefinition) -> str:
    traits = [
        value if trait in ("age", "gender") else f"{value} {trait}"
        for trait in _DEFINED_TRAITS
        if (value := getattr(definition, trait))
    ]
    return ". ".join(filter(None, [", ".join(traits), definition.description]))


def _engine_of(model: str) -> tuple[str, str]:
    """The engine that a request's `model` insists on, if any, and what to ask that engine for."""
    name = model.casefold()
    if name == "auto" or name.startswith(OPENAI_MODELS):
        return "", "auto"
    if name in catalogs():
        return name, "auto"
    if name in ("qwen3-tts", "faster-qwen3-tts"):
        return "qwen", "auto"
    for catalog in catalogs().values():
        for known in catalog.models():
            if name == known.id.casefold() or known.id.casefold().endswith((f"/{name}", f"hz-{name}")):
                return catalog.name, known.id
    raise invalid(
        f"model: there is no “{model}”. Use auto, {', '.join(catalogs())} or a model from get_health."
    )
