"""From a request to its score. Whatever the chosen engine cannot honour is refused here, before any work."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from accounts.models import User
from engines.base import Busy, Model, Unavailable, Unsupported
from speech import fitting
from speech.request import SEEDS, SpeechRequest
from speech.roles import Roles, suggestion
from speech.score import MAX_RECORDING_HOURS, Line, Score
from speech.script.languages import language_code
from speech.script.plan import Plan, Unreadable, plan
from speech.script.units import Pause, Sentence
from system.errors import Code, Refusal, invalid
from voices.builtin import ready_models
from voices.making import NewVoice
from voices.models import Pronunciation, Reference, VoiceProfile
from voices.references import locations


def cast(
    user: User,
    request: SpeechRequest,
    *,
    streamed: bool = False,
    lenient: bool = False,
    reference: Reference | None = None,
    lead: NewVoice | None = None,
    earlier: Mapping[str, str] | None = None,
    is_preview: bool = False,
) -> Score:
    """`lenient` lists the controls that cannot be honoured in `Score.ignored`, instead of refusing them.

    Other accounts may hear a preview, so it is read without the user's pronunciations.
    """
    if request.ref_audio:
        if reference:
            raise invalid("ref_audio: leave it out when the reference is given in another way.")
        reference = locations.from_bytes(user, locations.read_input(user, request.ref_audio))
    seed = secrets.randbelow(SEEDS) if request.seed is None or request.randomize_seed else request.seed
    rules = {} if is_preview else dict(Pronunciation.objects.filter(user=user).values_list("word", "say_as"))
    with engine_refusals():
        roles = Roles(user, request, seed, reference=reference, lead=lead, earlier=earlier)
        score = _Casting(request, roles, lenient).score(
            _plan(request, roles, rules, streamed), seed, streamed
        )
    if score.estimated_seconds > MAX_RECORDING_HOURS * 3600:
        raise invalid(f"This would last over {MAX_RECORDING_HOURS} hours. Send it in parts.")
    return fitting.aim(score) if score.target_seconds else score


@contextmanager
def engine_refusals() -> Iterator[None]:
    try:
        yield
    except Unsupported as error:
        raise invalid(str(error)) from error
    except Busy as error:
        raise Refusal(Code.UNAVAILABLE, str(error), retry_after_seconds=error.retry_after_seconds) from error
    except Unavailable as error:
        raise Refusal(Code.NO_BACKEND, str(error)) from error


def _plan(request: SpeechRequest, roles: Roles, rules: Mapping[str, str], streamed: bool) -> Plan:
    roles.languages_of(roles.lead)  # an unknown voice is a fault even if the markup never uses it
    try:
        return plan(
            request.text,
            input_type=request.input_type,
            language=language_code(request.language),
            voice=roles.lead,
            speed=request.speed,
            normalize=request.normalize,
            protect_long_audio=request.protect_long_audio,
            quick_start=streamed,
            pronunciations=rules,
            languages_of=roles.languages_of,
        )
    except Unreadable as error:
        raise invalid(f"{error.message} {suggestion(error.language)}") from error


class _Casting:
    def __init__(self, request: SpeechRequest, roles: Roles, lenient: bool) -> None:
        self.request, self.roles, self.lenient = request, roles, lenient
        self.controls = request.controls()
        self.ignored: dict[str, None] = {}

    def score(self, planned: Plan, seed: int, streamed: bool) -> Score:
        request, roles = self.request, self.roles
        roles.define(planned.definitions)
        seeds = iter(range(seed, seed + len(planned.units)))
        units = [
            unit if isinstance(unit, Pause) else self._line(unit, next(seeds) % SEEDS)
            for unit in planned.units
        ]
        roles.make_unused(planned.sentences[0].language)
        new_voices = list(roles.new_voices.values())
        markup = request.input_type != "text"
        return Score.model_construct(
            text=request.text,
            spoken_text=planned.spoken_text,
            units=units,
            seed=seed,
            billed_characters=sum(s.billed_characters for s in planned.sentences)
            if markup
            else len(request.text),
            format="pcm" if streamed else request.output_format,
            normalize_loudness=request.normalize_loudness,
            streamed=streamed,
            in_order=streamed,
            verify=request.verify,
            ignored=list(self.ignored),
            notes=[note for voice in new_voices for note in _notes_on(voice)],
            definitions=list(planned.definitions),
            new_voices=new_voices,
            target_seconds=request.target_seconds,
            request=request.model_dump(exclude={"text"}, exclude_defaults=True) | {"seed": seed},
            voices=roles.meanings,
        )

    def _line(self, sentence: Sentence, seed: int) -> Line:
        direction = sentence.direction or self.roles.instruction
        role, model = self.roles.role(sentence.voice, sentence.language, direction)
        wanted = [*self.controls, "phonemes"] if sentence.phonemes else self.controls
        self._cannot_honour([name for name in wanted if name not in model.controls], role.voice_name, model)
        if direction and "direction" not in model.controls:
            self._cannot_honour(["direction" if sentence.direction else "instruct"], role.voice_name, model)
            role = replace(role, direction="")
        if sentence.phonemes and "phonemes" not in model.controls:
            sentence = replace(sentence, phonemes=())
        honoured = {name: value for name, value in self.controls.items() if name in model.controls}
        return Line(sentence, role, seed, honoured)

    def _cannot_honour(self, controls: Iterable[str], voice: str, model: Model) -> None:
        self.ignored.update(dict.fromkeys(controls))
        if self.ignored and not self.lenient:
            raise invalid(
                f"{', '.join(self.ignored)}: {voice} ({model.label}) cannot honour this. "
                "Leave it out, or choose a voice whose model has that control."
            )


def download_notes(score: Score) -> list[str]:
    """For an estimate: the voices that cannot start at once."""
    waiting = {role.voice_name: None for role in score.roles if role.sound.model not in ready_models()}
    return [f"{name} is not on this server yet, so its first take waits for a download." for name in waiting]


def _notes_on(voice: NewVoice) -> Iterator[str]:
    if voice.kind == VoiceProfile.Kind.REFERENCE and voice.profile().fidelity == "likeness":
        yield f"{voice.name} is a likeness, not a true clone: it has the speaker's pitch and colour only."
    if "followed" in voice.recipe:
        followed, missed = (", ".join(voice.recipe[key]) or "nothing" for key in ("followed", "not_followed"))
        yield f"{voice.name} is a blend of stock voices. It follows: {followed}. It could not follow: {missed}."
