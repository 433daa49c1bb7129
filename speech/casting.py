"""From a request to its score. Whatever the chosen engine cannot honour is refused here, before any work."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from accounts.models import User
from engines.base import Mode, Model, Unavailable, Unsupported, Voice
from speech.request import SEEDS, SpeechRequest
from speech.score import Line, Role, Score
from speech.script.languages import language_code, language_name
from speech.script.plan import Plan, Unreadable, plan
from speech.script.units import Pause, Sentence
from system.errors import Code, Refusal, invalid, not_found
from voices import builtin
from voices.engines import catalogs
from voices.models import Pronunciation

MAX_RECORDING_HOURS = 12
# Clients send these whatever the server runs, so they leave the choice of engine open.
OPENAI_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")


def cast(user: User, request: SpeechRequest, *, streamed: bool = False, lenient: bool = False) -> Score:
    """`lenient` lists the controls that cannot be honoured in `Score.ignored`, instead of refusing them."""
    try:
        return _Casting(user, request, lenient).score(streamed)
    except Unsupported as error:
        raise invalid(str(error)) from error
    except Unavailable as error:
        raise Refusal(Code.NO_BACKEND, str(error)) from error


def _engine_of(model: str) -> tuple[str, str]:
    """The engine that a request's `model` insists on, if any, and what to ask that engine for."""
    name = model.casefold()
    if name == "auto" or name.startswith(OPENAI_MODELS):
        return "", "auto"
    if name in catalogs():
        return name, "auto"
    if "qwen3-tts" in name:
        return "qwen", model
    for catalog in catalogs().values():
        if any(known.id.casefold() == name for known in catalog.models()):
            return catalog.name, model
    raise invalid(
        f"model: there is no “{model}”. Use auto, {', '.join(catalogs())} or a model from get_health."
    )


class _Casting:
    def __init__(self, user: User, request: SpeechRequest, lenient: bool) -> None:
        self.user, self.request, self.lenient = user, request, lenient
        self.engine, self.model = _engine_of(request.model)
        self.chooser = builtin.Chooser(self.engine)
        self.ignored: dict[str, None] = {}
        self.named_voice = cache(self._named_voice)
        self.role = cache(self._role)

    def score(self, streamed: bool) -> Score:
        request = self.request
        if request.ref_audio or request.ref_text or request.xvec_only or request.mode == "clone":
            raise invalid("Cloning from reference audio is not available on this server. Choose a voice.")
        planned = self._plan(streamed)
        if planned.definitions:
            raise invalid("SSML-H voice definitions are not available on this server. Name built-in voices.")
        seed = secrets.randbelow(SEEDS) if request.seed is None or request.randomize_seed else request.seed
        seeds = iter(range(seed, seed + len(planned.units)))
        units = [
            unit if isinstance(unit, Pause) else self._line(unit, next(seeds) % SEEDS)
            for unit in planned.units
        ]
        markup = request.input_type != "text"
        score = Score.model_construct(
            text=request.text,
            spoken_text=planned.spoken_text,
            units=units,
            seed=seed,
            billed_characters=sum(len(s.text) for s in planned.sentences) if markup else len(request.text),
            format="pcm" if streamed else request.output_format,
            normalize_loudness=request.normalize_loudness,
            streamed=streamed,
            ignored=list(self.ignored),
        )
        if score.estimated_seconds > MAX_RECORDING_HOURS * 3600:
            raise invalid(f"This would last over {MAX_RECORDING_HOURS} hours. Send it in parts.")
        return score

    def _plan(self, streamed: bool) -> Plan:
        request = self.request
        voice = request.voice_profile or request.voice
        self._languages_of(voice)  # an unknown voice is a fault even if the markup never uses it
        try:
            return plan(
                request.text,
                input_type=request.input_type,
                language=language_code(request.language),
                voice=voice,
                speed=request.speed,
                normalize=request.normalize,
                protect_long_audio=request.protect_long_audio,
                quick_start=streamed,
                pronunciations=dict(
                    Pronunciation.objects.filter(user=self.user).values_list("word", "say_as")
                ),
                languages_of=self._languages_of,
            )
        except Unreadable as error:
            raise invalid(f"{error.message} {self._suggestion(error.language)}") from error

    def _languages_of(self, name: str) -> tuple[str, ...]:
        if builtin.leaves_choice(name):
            return ()
        voice = self.named_voice(name)
        return tuple(sorted(voice.languages, key=lambda language: language != voice.language))

    def _named_voice(self, name: str) -> Voice:
        if voice := builtin.find_voice(name):
            return voice
        similar = builtin.similar_ids(name)
        hint = f"Did you mean {' or '.join(similar)}? " if similar else ""
        raise not_found(f"There is no voice “{name}”. {hint}Use auto, or an id from list_voices.")

    def _voice(self, name: str, language: str) -> Voice:
        if builtin.leaves_choice(name):
            if voice := self.chooser.choose(name, language):
                return voice
            where = f"of {self.engine}" if self.engine else "here"
            raise Refusal(
                Code.NO_BACKEND,
                f"No voice {where} speaks {language_name(language)}. find_languages lists what can be spoken.",
            )
        voice = self.named_voice(name)
        if not builtin.speaks(voice, language):
            raise invalid(
                f"{voice.id} does not speak {language_name(language)}. {self._suggestion(language)}"
            )
        if self.engine not in ("", voice.engine):
            raise invalid(
                f"{voice.id} is a {voice.engine} voice, but model asks for {self.engine}. Leave model out."
            )
        return voice

    def _suggestion(self, language: str) -> str:
        voice = builtin.Chooser().choose(builtin.AUTO, language)
        return f"{voice.id} speaks {language_name(language)}." if voice else "No voice here can read it."

    def _mode(self) -> Mode:
        models = catalogs()[self.engine].models() if self.engine else ()
        named = (model.mode for model in models if model.id.casefold() == self.model.casefold())
        return self.request.mode or next(named, "custom")

    def _role(self, name: str, language: str, direction: str) -> tuple[Role, Model]:
        instruct = self.request.instruct.strip()
        if self._mode() == "design" and builtin.leaves_choice(name):
            if not instruct:
                raise invalid("instruct: design mode needs a description of the voice.")
            model = catalogs()[self.engine or "qwen"].select(mode="design", model=self.model)
            return Role(model.engine, model.id, "designed", "Designed voice", instruct, direction), model
        voice = self._voice(name, language)
        direction = direction or instruct
        catalog = catalogs()[voice.engine]
        try:
            model = catalog.select(
                mode=self._mode(), voice=voice.id, model=self.model, directed=bool(direction)
            )
        except Unsupported:
            if not direction:
                raise
            model = catalog.select(mode=self._mode(), voice=voice.id, model=self.model)
        if direction and "direction" not in model.controls:
            self._cannot_honour(["instruct" if direction == instruct else "direction"], voice.id, model)
            direction = ""
        return Role(
            model.engine, model.id, voice.id, voice.name, "", direction, "speed" in model.controls
        ), model

    def _line(self, sentence: Sentence, seed: int) -> Line:
        role, model = self.role(sentence.voice, sentence.language, sentence.direction)
        controls = self.request.controls()
        wanted = [*controls, "phonemes"] if sentence.phonemes else controls
        self._cannot_honour([name for name in wanted if name not in model.controls], role.voice_id, model)
        if "phonemes" not in model.controls:
            sentence = replace(sentence, phonemes=())
        return Line(
            sentence, role, seed, {name: controls[name] for name in controls if name in model.controls}
        )

    def _cannot_honour(self, controls: Iterable[str], voice_id: str, model: Model) -> None:
        self.ignored.update(dict.fromkeys(controls))
        if self.ignored and not self.lenient:
            raise invalid(
                f"{', '.join(self.ignored)}: {voice_id} ({model.label}) cannot honour this. "
                "Leave it out, or choose a voice whose model lists it in get_health."
            )
