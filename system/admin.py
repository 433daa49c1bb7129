"""What every app's admin shares, and the Workers page."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html

from system.models import Worker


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


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["name", "device", "engines", "resident_models", "heartbeat_at"]
