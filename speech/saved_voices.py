"""A user's saved voices: describing, editing and deleting them."""

from typing import Annotated, Any

from django.db import transaction
from pydantic import AfterValidator, BaseModel, Field

from accounts.callers import Caller, needs
from speech.directory import ByVoiceId, Labels, VoiceDetail, check_labels, detail
from speech.previews import previews_of
from speech.recordings import erase
from speech.script.languages import language_name
from speech.voiceovers import Deleted
from system.folding import fold
from system.schemas import Arguments, NoArguments, Text, Timestamp
from voices import builtin, profiles
from voices.models import VoiceProfile


def _distinct(tags: list[str]) -> list[str]:
    firsts = {fold(tag.strip()): tag.strip() for tag in reversed(tags) if tag.strip()}
    return [tag for tag in dict.fromkeys(map(str.strip, tags)) if tag in firsts.values()]


Name = Annotated[str, Field(min_length=1, max_length=80, description="Unique among this account's voices.")]
Description = Annotated[str, Field(max_length=1500)]
Tags = Annotated[list[Annotated[Text, Field(max_length=32)]], Field(max_length=12), AfterValidator(_distinct)]


class VoiceEdit(Labels):
    """What is left out stays as it is. An empty label is removed."""

    voice_id: str = Field(max_length=200)
    name: Name | None = None
    description: Description | None = None
    tags: Tags | None = None


class BySavedId(Arguments):
    voice_id: str = Field(pattern=r"^[0-9a-f]{32}$", description="Its id, not its name.")


class Profile(BaseModel):
    id: str
    name: str
    transcript: str
    ref_text: str
    description: str
    language: str
    tags: list[str]
    profile_type: str
    engine: str
    fidelity: str = Field(description="clone, designed, or likeness, which is not a true clone.")
    followed: list[str] | None = Field(description="The described traits that a blend of stock voices has.")
    not_followed: list[str] | None
    recipe: dict[str, Any]
    audio_url: str = Field(description="Its reference or designed sample. It needs the owner's key.")
    original_url: str | None
    processed_url: str | None = None
    source_url: str | None = None
    portrait_url: str | None = None
    created_at: Timestamp
    updated_at: Timestamp


class SavedVoices(BaseModel):
    count: int
    voices: list[Profile]
    built_in_voices: list[str]


@needs("voices:read")
def get_saved_voices_catalog(caller: Caller, _: NoArguments) -> SavedVoices:
    """This account's saved voices, and the ids of all built-in ones. list_voices can filter them. Free."""
    saved = [
        describe(profile)
        for profile in VoiceProfile.objects.filter(owner=caller.user).order_by("folded_name")
    ]
    return SavedVoices(
        count=len(saved), voices=saved, built_in_voices=[voice.id for voice in builtin.all_voices()]
    )


@needs("voices:write")
@transaction.atomic
def update_voice(caller: Caller, edit: VoiceEdit) -> VoiceDetail:
    """Change the name, description or labels of a voice that this account saved. Its sound stays. Free."""
    profile = profiles.owned(caller.user, edit.voice_id)
    kept = {name: value for name, value in profile.labels.items() if name not in edit.model_fields_set}
    profile.labels = kept | check_labels(edit)
    if edit.name is not None and edit.name != profile.name:
        profile.name = profiles.clean_name(edit.name)
    if edit.description is not None:
        profile.description = edit.description
    if edit.tags is not None:
        profile.tags = edit.tags
    profiles.store_row(profile, ["name", "description", "labels", "tags"])
    return detail(caller, profile)


@needs("voices:write")
def delete_voice(caller: Caller, target: ByVoiceId) -> Deleted:
    """Delete a voice that this account saved, with its reference and preview. Its past recordings stay."""
    remove(profiles.owned(caller.user, target.voice_id))
    return Deleted(id=target.voice_id)


@needs("voices:write")
def delete_saved_voice(caller: Caller, target: BySavedId) -> Deleted:
    """The same as delete_voice."""
    return delete_voice(caller, ByVoiceId(voice_id=target.voice_id))


@transaction.atomic
def remove(profile: VoiceProfile) -> None:
    erase(previews_of(profile.pk))
    profiles.delete(profile)


def publish(profile: VoiceProfile, *, published: bool) -> None:
    """For operators. A published voice speaks for every account, and its reference stays private."""
    VoiceProfile.objects.filter(pk=profile.pk).update(is_published=published)


def describe(profile: VoiceProfile) -> Profile:
    is_designed = profile.profile_type == VoiceProfile.Kind.DESIGN
    recipe = {"version": 1, "workflow": profile.profile_type, "settings": profile.recipe}
    return Profile(
        id=profile.pk,
        name=profile.name,
        transcript=profile.transcript,
        ref_text=profile.transcript,
        description=profile.description,
        language=language_name(profile.language),
        tags=profile.tags,
        profile_type=profile.profile_type,
        engine=profile.engine,
        fidelity=profile.fidelity,
        followed=profile.recipe.get("followed"),
        not_followed=profile.recipe.get("not_followed"),
        recipe=recipe | {"selected_version": "original"} if is_designed else recipe,
        audio_url=f"/studio/voices/{profile.pk}/audio",
        original_url=None if is_designed else f"/tts/voice-profiles/{profile.pk}/original",
        created_at=profile.created_at,
        updated_at=profile.updated_at,
    )
