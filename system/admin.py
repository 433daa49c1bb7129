"""The System and Worker pages, and what every app's admin shares."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html

from system.models import System, Worker

# A System field joins the first group with a matching prefix, so a new one needs no change here.
_GROUPS = {
    "MCP access": ("mcp_", "download_"),
    "Voices": ("default_",),
    "Prices": ("usd_",),
    "Speech recognition service": ("asr_",),
    "Remote engine": ("remote_",),
    "Limits": ("",),
}
_SECRET_ENDINGS = ("_key", "_secret", "_token", "_password")


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the product's own functions may change. Actions call those functions."""

    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        plural = str(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": plural[0].upper() + plural[1:]})


class RevocableAdmin(ReadOnlyAdmin):
    """For permissions, which end with their row."""

    actions = ["revoke"]

    @admin.action(description="Revoke the selected %(verbose_name_plural)s")
    def revoke(self, request: HttpRequest, selected: QuerySet[Any]) -> None:
        self.message_user(request, f"Revoked: {selected.delete()[0]}.")


def admin_page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, f"admin/{template}.html", admin.site.each_context(request) | context)


def ask_first(request: HttpRequest, question: str) -> HttpResponse | None:
    """A page that repeats the action once confirmed, or None if it has been."""
    if "confirmed" in request.POST:
        return None
    repeated = ("action", "select_across", ACTION_CHECKBOX_NAME)
    fields = [(name, value) for name in repeated for value in request.POST.getlist(name)]
    return admin_page(request, "confirm", title="Are you sure?", question=question, fields=fields)


def player(url: str) -> str:
    return format_html('<audio controls preload="none" src="{}"></audio>', url)


class SecretInput(forms.PasswordInput):
    """Shows whether a secret is set, and never sends it back to the browser."""

    UNCHANGED = "•" * 12

    def __init__(self) -> None:
        super().__init__({"autocomplete": "new-password", "class": "vTextField"}, render_value=True)

    def format_value(self, value: Any) -> str:
        return self.UNCHANGED if value else ""


class SystemForm(forms.ModelForm):
    def clean(self) -> None:
        super().clean()
        for name, value in self.cleaned_data.items():
            if value == SecretInput.UNCHANGED:
                self.cleaned_data[name] = self.initial[name]


@admin.register(System)
class SystemAdmin(ReadOnlyAdmin):
    form = SystemForm

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        groups: dict[str, list[str]] = {title: [] for title in _GROUPS}
        for field in System._meta.fields:
            if field.editable and not field.primary_key:
                title = next(title for title, prefixes in _GROUPS.items() if field.name.startswith(prefixes))
                groups[title].append(field.name)
        return [(title, {"fields": names}) for title, names in groups.items() if names]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name.endswith(_SECRET_ENDINGS):
            kwargs["widget"] = SecretInput()
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:system_system_change", System.current().pk)

    def change_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        kwargs["extra_context"] = {"title": "Settings", "subtitle": None, "show_save_and_continue": False}
        return super().change_view(request, *args, **kwargs)


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["name", "device", "engines", "resident_models", "heartbeat_at"]
