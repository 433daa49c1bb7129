from django.contrib import admin

from system.admin import ReadOnlyAdmin
from voices.models import VoiceProfile


@admin.register(VoiceProfile)
class VoiceProfileAdmin(ReadOnlyAdmin):
    list_display = ["name", "owner", "profile_type", "language", "created_at"]
    list_filter = ["profile_type"]
    search_fields = ["name", "owner__username"]
