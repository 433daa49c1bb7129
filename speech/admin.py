from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.models import User
from accounts.money import usd
from speech import jobs
from speech.account import delete_account
from speech.models import Job, Link, Recording
from speech.recordings import erase
from system.admin import ReadOnlyAdmin
from system.errors import Refusal


def ask_first(request: HttpRequest, question: str) -> HttpResponse | None:
    """A page that repeats the action once confirmed, or None if it has been."""
    if "confirmed" in request.POST:
        return None
    repeated = ("action", "select_across", ACTION_CHECKBOX_NAME)
    fields = [(name, value) for name in repeated for value in request.POST.getlist(name)]
    context = {
        **admin.site.each_context(request),
        "title": "Are you sure?",
        "question": question,
        "fields": fields,
    }
    return render(request, "admin/confirm.html", context)


@admin.register(User)
class UserAdmin(DjangoUserAdmin):
    list_display = ["username", "is_superuser", "is_active", "balance"]
    list_filter = ["is_superuser", "is_active"]
    list_select_related = ["wallet"]
    fieldsets = [(None, {"fields": ["username", "password", "email", "is_active", "is_superuser"]})]
    actions = ["delete_accounts"]

    @admin.display(description="balance (USD)")
    def balance(self, user: User) -> str:
        return usd(user.wallet.balance_micros if hasattr(user, "wallet") else 0)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_superuser
        super().save_model(request, obj, form, change)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.action(description="Delete the selected accounts and their audio")
    def delete_accounts(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        names = ", ".join(user.username for user in users)
        if page := ask_first(request, f"This erases the voices and recordings of {names} for good."):
            return page
        for user in users:
            try:
                delete_account(user)
            except Refusal as error:
                self.message_user(request, f"{user}: {error}", messages.ERROR)
        return None


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "user", "status", "engines", "progress", "charged", "error_code"]
    list_filter = ["status", "keep", "engines"]
    search_fields = ["=id", "=request_id", "=user__username"]
    ordering = ["-created_at"]
    show_full_result_count = False
    actions = ["cancel"]

    def progress(self, job: Job) -> str:
        return job.activity or f"{job.sentences_done} of {job.sentences_total}"

    @admin.display(description="charged (USD)")
    def charged(self, job: Job) -> str:
        return usd(job.charged_micros)

    @admin.action(description="Cancel the selected jobs")
    def cancel(self, request: HttpRequest, selected: QuerySet[Job]) -> None:
        unfinished = selected.filter(status__in=Job.UNFINISHED).values_list("pk", flat=True)
        self.message_user(request, f"Cancelled {sum(map(jobs.cancel, unfinished))}.")


@admin.register(Recording)
class RecordingAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "user", "voice_name", "opening", "seconds", "format", "expires_at"]
    list_filter = ["keep"]
    search_fields = ["=id", "=user__username"]
    ordering = ["-created_at"]
    show_full_result_count = False
    actions = ["erase_recordings"]

    @admin.action(description="Erase the selected recordings")
    def erase_recordings(self, request: HttpRequest, selected: QuerySet[Recording]) -> HttpResponse | None:
        if page := ask_first(request, f"This erases {selected.count()} recordings for good."):
            return page
        self.message_user(request, f"Erased {erase(selected)}.")
        return None


@admin.register(Link)
class LinkAdmin(ReadOnlyAdmin):
    """Deleting a link revokes it."""

    list_display = ["__str__", "recording_id", "created_at", "expires_at"]
    search_fields = ["=recording__id"]
    exclude = ["digest"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser
