"""Making what an engine needs to speak in a new voice. It is stored, so it is made only once."""

from django.db import IntegrityError
from django.utils import timezone

from engines.base import Reference, Samples
from speech.audio.formats import SAMPLE_RATE, from_pcm, to_pcm
from speech.score import Line, Role, Sound
from speech.script.units import Sentence
from speech.worker import hearing
from speech.worker.rendering import Delivery, render_line
from speech.worker.take import Take
from system.errors import not_found
from voices.engines import catalogs
from voices.making import USUAL_LANGUAGE, NewVoice
from voices.models import Imitation
from voices.references import decoding, pauses, store


def make(take: Take, voice: NewVoice) -> None:
    erase_at = timezone.now() + store.UNUSED_LIFETIME
    if Imitation.objects.filter(pk=voice.imitation).update(erase_at=erase_at):
        return
    take.meter.made_a_voice = True
    samples, transcript, language = _heard(take, voice) if voice.reference else _described(take, voice)
    likeness = _fitted(
        take, voice.engine, Reference(voice.imitation, samples, SAMPLE_RATE, transcript), language
    )
    made = Imitation(
        id=voice.imitation,
        user_id=take.job.user_id,
        reference_id=voice.reference or None,
        language=language,
        transcript=transcript,
        pcm=b"" if likeness else to_pcm(samples),
        likeness=likeness,
        erase_at=erase_at,
    )
    try:
        Imitation.objects.bulk_create([made], ignore_conflicts=True)
    except IntegrityError:
        raise not_found("The reference was erased while the voice was being made. Send it again.") from None


def load(imitation_id: str) -> Reference:
    made = Imitation.objects.filter(pk=imitation_id).first()
    if made is None:
        raise not_found("The voice was deleted or replaced before it could speak. Nothing was charged.")
    return Reference(made.pk, from_pcm(made.pcm), SAMPLE_RATE, made.transcript, bytes(made.likeness))


def _heard(take: Take, voice: NewVoice) -> tuple[Samples, str, str]:
    """The part of the reference that is used, with the words of exactly that part and their language."""
    catalog, clip = catalogs()[voice.engine], store.read_clip(voice.reference)
    used = decoding.trim_at_pause(clip.samples, catalog.longest_reference_seconds)
    is_whole = not clip.truncated and len(used) == len(pauses.without_silent_ends(clip.samples))
    samples = decoding.prepare(used)
    transcript, language = voice.transcript if is_whole else "", voice.language
    # A likeness is fitted by saying the same words, so it cannot do without them.
    if not transcript and not (voice.identity_only and catalog.improvises):
        transcript, language = hearing.transcribe(take, samples, language)
    if language and language not in (catalog.languages() or [language]):
        transcript, language = "", ""
    return samples, transcript, language or USUAL_LANGUAGE


def _described(take: Take, voice: NewVoice) -> tuple[Samples, str, str]:
    catalog = catalogs()[voice.engine]
    model = catalog.select(mode="design")
    catalog.fetch(model.id, take.report_download)
    take.report(f"Designing {voice.name}")
    sample = Sentence(0, 0, voice.transcript, voice.transcript, (), voice.name, voice.language)
    role = Role(Sound(voice.engine, model.id, description=voice.description), voice.id, voice.name)
    line, delivery = Line(sample, role, voice.recipe["seed"]), Delivery(take.runtimes.get(voice.engine))
    [piece] = take.call(
        delivery.runtime,
        lambda threads: list(render_line(line, delivery, threads=threads, cancelled=take.is_stopped)),
    )
    return from_pcm(piece.pcm), voice.transcript, voice.language


def _fitted(take: Take, engine: str, reference: Reference, language: str) -> bytes:
    runtime = take.runtimes.get(engine)
    if not (fitting := runtime.fit(reference, language)):
        return b""
    for step in range(fitting.steps):
        take.report(f"Fitting the voice: step {step + 1} of {fitting.steps}")
        take.call(runtime, lambda threads: fitting.step(threads()), yields=True)
    return fitting.likeness()
