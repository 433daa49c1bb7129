from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.admin.views.decorators import staff_member_required
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django_q.models import Failure, OrmQ, Schedule, Success

from accounts.money import usd
from speech import jobs, saved_voices
from speech.api.files import send_recording
from speech.models import Job, Keep, Link, Recording
from speech.recordings import erase
from system.admin import ReadOnlyAdmin, RevocableAdmin, ask_first, player
from system.threads import in_thread
from voices.models import VoiceProfile

# Jobs are the truth about work. The queue's own pages could drop its messages, or schedule any function.
admin.site.unregister([Failure, OrmQ, Schedule, Success])


class EngineFilter(admin.SimpleListFilter):
    """Django's own filter would read every job to list its choices."""

    title = parameter_name = "engine"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(engine, engine.title()) for engine in settings.ENGINES]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Job]) -> QuerySet[Job]:
        return queryset.filter(engines__contains=engine) if (engine := self.value()) else queryset


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "user", "kind", "status", "engines", "progress", "charged", "error_code"]
    list_filter = ["status", EngineFilter, "kind", "created_at"]
    search_fields = ["id__exact", "request_id__exact", "=user__username"]
    search_help_text = "A job’s id, a request id or a username."
    ordering = ["-created_at"]
    actions = ["cancel"]

    def progress(self, job: Job) -> str:
        return job.activity or f"{job.sentences_done} of {job.sentences_total}"

    @admin.display(description="charged (USD)")
    def charged(self, job: Job) -> str:
        return usd(job.charged_micros)

    @admin.action(description="Cancel the selected jobs")
    def cancel(self, request: HttpRequest, selected: QuerySet[Job]) -> None:
        unfinished = selected.filter(status__in=Job.UNFINISHED).values_list("pk", flat=True)
        self.message_user(request, f"Cancelled: {sum(map(jobs.cancel, unfinished))}.")


@never_cache
@staff_member_required
async def _audio(request: HttpRequest, recording_id: str) -> HttpResponseBase:
    return await send_recording(request, await in_thread(get_object_or_404, Recording, pk=recording_id))


@admin.register(Recording)
class RecordingAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "user", "voice_name", "first_words", "length", "listen"]
    list_filter = ["keep", "created_at"]
    list_select_related = ["user"]
    search_fields = ["id__exact", "=user__username"]
    search_help_text = "A recording’s id or a username."
    readonly_fields = ["listen"]
    ordering = ["-created_at"]
    actions = ["revoke_links", "erase_recordings"]

    def get_urls(self) -> list[Any]:
        return [path("<slug:recording_id>/audio", _audio, name="recording_audio"), *super().get_urls()]

    def first_words(self, recording: Recording) -> str:
        return Truncator(recording.opening).chars(60)

    @admin.display(ordering="seconds")
    def length(self, recording: Recording) -> str:
        return f"{recording.seconds:,.1f} s"

    def listen(self, recording: Recording) -> str:
        if recording.format == "pcm":
            return "Raw PCM"
        return player(reverse("admin:recording_audio", args=[recording.pk]))

    @admin.action(description="Revoke the links to the selected recordings")
    def revoke_links(self, request: HttpRequest, selected: QuerySet[Recording]) -> None:
        self.message_user(request, f"Revoked: {Link.objects.filter(recording__in=selected).delete()[0]}.")

    @admin.action(description="Erase the selected recordings")
    def erase_recordings(self, request: HttpRequest, selected: QuerySet[Recording]) -> HttpResponse | None:
        if page := ask_first(request, f"This erases the selected recordings ({selected.count()}) for good."):
            return page
        self.message_user(request, f"Erased: {erase(selected)}.")
        return None


@admin.register(VoiceProfile)
class VoiceAdmin(ReadOnlyAdmin):
    """It is here because a voice's preview is a recording."""

    list_display = ["name", "owner", "fidelity", "language", "is_published", "listen"]
    list_filter = ["is_published", "profile_type", "engine"]
    search_fields = ["name", "owner__username", "id__exact"]
    readonly_fields = ["fidelity", "listen"]
    ordering = ["-saved_at"]
    actions = ["publish", "withdraw", "remove"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[VoiceProfile]:
        previews = Recording.objects.filter(keep=Keep.PREVIEW, voice_id=OuterRef("pk"))
        return super().get_queryset(request).annotate(preview=Subquery(previews.values("pk")[:1]))

    def listen(self, voice: Any) -> str | None:
        return voice.preview and player(reverse("admin:recording_audio", args=[voice.preview]))

    @admin.action(description="Publish the selected voices to every account")
    def publish(self, request: HttpRequest, selected: QuerySet[VoiceProfile]) -> None:
        self._set_published(request, selected, published=True)

    @admin.action(description="Make the selected voices private")
    def withdraw(self, request: HttpRequest, selected: QuerySet[VoiceProfile]) -> None:
        self._set_published(request, selected, published=False)

    @admin.action(description="Remove the selected voices")
    def remove(self, request: HttpRequest, selected: QuerySet[VoiceProfile]) -> HttpResponse | None:
        names = ", ".join(voice.name for voice in selected)
        if page := ask_first(request, f"This erases these voices and their references for good: {names}."):
            return page
        for voice in selected:
            saved_voices.remove(voice)
        self.message_user(request, f"Removed: {names}.")
        return None

    def _set_published(self, request: HttpRequest, selected: QuerySet[VoiceProfile], published: bool) -> None:
        for voice in selected:
            saved_voices.publish(voice, published=published)
        self.message_user(request, f"{'Published' if published else 'Made private'}: {len(selected)}.")


@admin.register(Link)
class LinkAdmin(RevocableAdmin):
    list_display = ["__str__", "recording", "recording__user", "created_at", "expires_at"]
    list_select_related = ["recording__user"]
    search_fields = ["recording__id__exact", "=recording__user__username"]
    search_help_text = "A recording’s id or a username."
    exclude = ["digest"]
