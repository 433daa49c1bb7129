"""Saved voices: who may use one, what it may be called, and its saving and removal."""

from dataclasses import replace

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import User
from system.errors import Code, Refusal, invalid, not_found
from system.folding import fold
from voices import builtin
from voices.engines import catalogs
from voices.making import NewVoice
from voices.models import Imitation, VoiceProfile
from voices.references import store

MAX_SAVED_VOICES = 1000


def usable_by(user: User) -> QuerySet[VoiceProfile]:
    return VoiceProfile.objects.filter(Q(owner=user) | Q(is_published=True))


def find(user: User, name: str) -> VoiceProfile | None:
    """By its id or, among the user's own, by its name."""
    return usable_by(user).filter(Q(pk=name) | Q(owner=user, folded_name=fold(name.strip()))).first()


def owned(user: User, voice_id: str) -> VoiceProfile:
    if profile := VoiceProfile.objects.filter(owner=user, pk=voice_id).first():
        return profile
    raise not_found("This account has no saved voice with that id. Choose one from the list of voices.")


def languages_of(profile: VoiceProfile) -> tuple[str, ...]:
    """Its own first. Empty means any."""
    if "voice" in profile.recipe:
        return (profile.language,)
    spoken = catalogs()[profile.engine].languages()
    return tuple(sorted(spoken, key=lambda language: language != profile.language))


def clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise invalid("name: give the voice a name.")
    if builtin.leaves_choice(name) or builtin.find_voice(name):
        raise invalid(f"name: “{name}” already stands for a built-in voice. Add a word to it.")
    return name


def to_save(user: User, voice: NewVoice, name: str, *, replacing: bool) -> NewVoice:
    """The voice under that name. One that it replaces hands its id on."""
    name, own = clean_name(name), VoiceProfile.objects.filter(owner=user)
    earlier = own.filter(folded_name=fold(name)).first()
    if earlier and not replacing:
        raise name_taken(name)
    if not earlier and own.count() >= MAX_SAVED_VOICES:
        raise invalid(f"This account already has {MAX_SAVED_VOICES} saved voices. Delete one first.")
    return replace(
        voice, name=name, id=earlier.pk if earlier else voice.id, to_save=True, replaces=bool(earlier)
    )


def name_taken(name: str) -> Refusal:
    return Refusal(
        Code.CONFLICT, f"A saved voice is already called “{name}”. Choose another, or set replace."
    )


@transaction.atomic
def save(voice: NewVoice, owner_id: int, app: str) -> None:
    """A replaced voice is private again, since it is not the one that the operator published."""
    profile, earlier = voice.profile(), VoiceProfile.objects.filter(pk=voice.id).first()
    if voice.replaces and not earlier:
        raise not_found("The voice was deleted while it was being replaced. Nothing was charged.")
    if voice.imitation:
        made = Imitation.objects.filter(pk=voice.imitation).values_list("language", "transcript").first()
        if made is None:
            raise not_found("The voice's reference was erased while it was being made. Send it again.")
        profile.language, profile.transcript = made
    profile.owner_id, profile.saved_through, profile.saved_at = owner_id, app, timezone.now()
    if earlier:
        profile.created_at, profile._state.adding = earlier.created_at, False
    store_row(profile)
    if earlier:
        _erase_sound(earlier)


def store_row(profile: VoiceProfile, fields: list[str] | None = None) -> None:
    profile.folded_name = fold(profile.name)
    try:
        with transaction.atomic():
            profile.save(update_fields=fields and [*fields, "folded_name", "updated_at"])
    except IntegrityError:
        raise name_taken(profile.name) from None


@transaction.atomic
def delete(profile: VoiceProfile) -> None:
    VoiceProfile.objects.filter(pk=profile.pk).delete()
    _erase_sound(profile)


def _erase_sound(profile: VoiceProfile) -> None:
    unused = Imitation.objects.filter(pk=profile.imitation_id, voiceprofile=None)
    reference_id = unused.values_list("reference", flat=True).first()
    unused.only("pk").delete()
    store.erase_unless_handle(reference_id)
