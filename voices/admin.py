"""The System page. It is here because it checks the default voice."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from system.admin import ReadOnlyAdmin
from system.models import System
from voices import builtin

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


class SecretInput(forms.PasswordInput):
    """Shows whether a secret is set, and never sends it back to the browser."""

    UNCHANGED = "•" * 12

    def __init__(self) -> None:
        super().__init__({"autocomplete": "new-password", "class": "vTextField"}, render_value=True)

    def format_value(self, value: Any) -> str:
        return self.UNCHANGED if value else ""


class SystemForm(forms.ModelForm):
    def clean_default_voice(self) -> str:
        name = self.cleaned_data["default_voice"]
        # A voice that is saved already may be of an engine that is away; it must not block other changes.
        if name and "default_voice" in self.changed_data and not builtin.find_voice(name):
            hints = [f" Did you mean {similar}?" for similar in builtin.similar_ids(name)[:1]]
            raise forms.ValidationError(f"There is no such built-in voice.{''.join(hints)}")
        return name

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
        kwargs["extra_context"] = {"title": "System", "subtitle": None, "show_save_and_continue": False}
        return super().change_view(request, *args, **kwargs)
