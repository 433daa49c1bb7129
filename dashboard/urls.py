from django.contrib import admin
from django.urls import path

from dashboard import (
    account,
    connect,
    connected_apps,
    export,
    history,
    progress,
    recording,
    saved_voices,
    studio,
    voices,
)
from dashboard.overview import overview

urlpatterns = [
    path("", studio.studio, name="studio"),
    path("dashboard/studio/picker", studio.picker, name="picker"),
    path("dashboard/studio/voice", studio.chosen_voice, name="chosen_voice"),
    path("dashboard/request", progress.request_row, name="request_row"),
    path("dashboard/history", history.history, name="history"),
    path("dashboard/history/<slug:recording_id>", recording.show, name="recording"),
    path("dashboard/history/<slug:recording_id>/audio", recording.audio, name="recording_audio"),
    path("dashboard/history/<slug:recording_id>/waveform", recording.waveform, name="waveform"),
    path("dashboard/history/<slug:recording_id>/delete", recording.delete, name="delete_recording"),
    path("dashboard/history/<slug:recording_id>/<str:name>", recording.caption_file, name="captions"),
    path("dashboard/voices", voices.catalog, name="voices"),
    path("dashboard/voices/pronunciations", voices.pronunciations, name="pronunciations"),
    path("dashboard/voices/clone", saved_voices.clone, name="clone"),
    path("dashboard/voices/design", saved_voices.design, name="design"),
    path("dashboard/voices/<slug:voice_id>", saved_voices.show, name="voice"),
    path("dashboard/voices/<slug:voice_id>/delete", saved_voices.delete, name="delete_voice"),
    path("dashboard/connect", connect.connect, name="connect"),
    path("dashboard/connect/switch", connect.switch, name="switch_endpoint"),
    path("dashboard/account", account.usage, name="account"),
    path("dashboard/account/keys", account.keys, name="keys"),
    path("dashboard/account/keys/<int:key_id>/revoke", account.revoke_key, name="revoke_key"),
    path("dashboard/account/apps/", connected_apps.show, name="connected_apps"),
    path("dashboard/account/apps/<int:app_id>/cap", connected_apps.change_cap, name="connected_app_cap"),
    path(
        "dashboard/account/apps/<int:app_id>/disconnect",
        connected_apps.disconnect,
        name="connected_app_disconnect",
    ),
    path("dashboard/account/security", account.security, name="security"),
    path("dashboard/account/export", export.export, name="export"),
    path("dashboard/account/delete", account.delete, name="delete_account"),
    path("admin/", admin.site.admin_view(overview)),
]
