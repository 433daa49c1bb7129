from django.contrib import admin
from django.urls import include, path

from accounts.views import admin_sign_in
from operations.metrics import metrics
from speech import pages
from speech.api.files import download
from speech.api.root import api

admin.site.site_header = admin.site.site_title = "Voicebooth"
admin.site.index_title = "Overview"
admin.site.enable_nav_sidebar = False

urlpatterns = [
    path("", include("dashboard.urls")),
    path("healthz", pages.healthz),
    path("metrics", metrics),
    path("tts/artifacts/<path:token>", download, name="download"),
    path("admin/login/", admin_sign_in),
    path("admin/", admin.site.urls),
    path("", include("accounts.urls")),
    path("", api.urls),
]
