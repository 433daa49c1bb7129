from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from system.models import System, Worker


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the product's own functions may change. Actions call those functions."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(System)
class SystemAdmin(ReadOnlyAdmin):
    fieldsets = [
        ("MCP access", {"fields": ["mcp_enabled", "mcp_advanced_enabled", "download_origin"]}),
        ("Voices", {"fields": ["default_voice"]}),
        ("Prices", {"fields": ["usd_per_million_characters", "usd_per_clone"]}),
        (
            "Limits",
            {
                "fields": [
                    "queue_capacity",
                    "queue_capacity_per_user",
                    "temporary_files",
                    "temporary_mebibytes",
                ]
            },
        ),
    ]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:system_system_change", System.current().pk)


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["name", "device", "engines", "resident_models", "heartbeat_at"]
