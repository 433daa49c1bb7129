from django.contrib.auth.views import LogoutView
from django.urls import path, re_path

from accounts import views
from accounts.oauth import consent, endpoints

urlpatterns = [
    path("sign-in/", views.keeps_its_opener(views.SignIn.as_view()), name="sign_in"),
    path("sign-in/<str:token>", views.sign_in_with_link, name="sign_in_link"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    re_path(r"^\.well-known/oauth-protected-resource(?P<suffix>.*)$", endpoints.resource_metadata),
    re_path(r"^\.well-known/oauth-authorization-server(?P<suffix>.*)$", endpoints.server_metadata),
    path("oauth/authorize", consent.authorize, name="oauth_authorize"),
    path("oauth/register", endpoints.register, name="oauth_register"),
    path("oauth/token", endpoints.token, name="oauth_token"),
    path("oauth/revoke", endpoints.revoke, name="oauth_revoke"),
]
