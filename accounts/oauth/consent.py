"""The authorization endpoint. Its form posts back to the same URL, so the request is checked afresh."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from oauthlib.common import Request, add_params_to_uri
from oauthlib.oauth2.rfc6749 import errors

from accounts.callers import SCOPES
from accounts.models import Connection, User
from accounts.oauth import documents
from accounts.oauth.audiences import DEFAULT_RESOURCE, RESOURCES, audience
from accounts.oauth.clients import destination
from accounts.oauth.connections import connect
from accounts.oauth.forms import ConsentForm, dollars
from accounts.oauth.protocol import ALL_SCOPES, known_parameters, server
from accounts.oauth.scopes import CONTINUED_ACCESS, permissions
from accounts.views import keeps_its_opener, signed_in_user
from system.errors import Refusal
from system.origins import origin_of

_PARAMETERS = (
    "client_id",
    "response_type",
    "redirect_uri",
    "scope",
    "state",
    "code_challenge",
    "code_challenge_method",
)
_S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
# No form-action: browsers apply it to every redirect that follows the form, the app's own included.
_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"


@dataclass(frozen=True)
class Ask:
    oauth: Request
    offered: list[str]
    resources: dict[str, str]  # each audience, and its name for people


@keeps_its_opener
@require_http_methods(["GET", "POST"])
@never_cache
@login_required
def authorize(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    try:
        if documents.names_a_document(client_id := request.GET.get("client_id", "")):
            documents.load_document(client_id, user=user)
        return _decide(request, user, _read(request))
    except Refusal as refusal:
        return _page(request, "oauth/refused.html", {"reason": refusal.message}, 429)
    except errors.OAuth2Error as error:
        # Until the redirect is known to be the app's own, the user must not be sent there.
        if isinstance(error, errors.FatalClientError) or not getattr(error, "redirect_uri", None):
            return _page(request, "oauth/refused.html", {"reason": error.description}, 400)
        return _return_to_app(request, error.in_uri(error.redirect_uri))


def _read(request: HttpRequest) -> Ask:
    scopes, found = server.validate_authorization_request(f"?{known_parameters(request.GET, _PARAMETERS)}")
    oauth = found["request"]
    if oauth.code_challenge_method != "S256" or not _S256_CHALLENGE.fullmatch(oauth.code_challenge):
        raise errors.InvalidRequestError(
            "Send a PKCE code_challenge made with the method S256.", request=oauth
        )
    origin = origin_of(request)
    known = {audience(origin + path): name for path, name in RESOURCES.items()}
    named = [audience(url) for url in request.GET.getlist("resource") if url] or [
        audience(origin + DEFAULT_RESOURCE)
    ]
    if not set(named) <= set(known):
        raise errors.CustomOAuth2Error(
            "invalid_target", description=f"The resource must be one of {', '.join(known)}.", request=oauth
        )
    wanted = {*scopes} if set(scopes) & set(SCOPES) else {*scopes, *SCOPES}
    # Many apps register for renewal and expect it, without ever asking for its scope.
    if oauth.client.renews:
        wanted.add(CONTINUED_ACCESS)
    return Ask(oauth, [scope for scope in ALL_SCOPES if scope in wanted], {url: known[url] for url in named})


def _decide(request: HttpRequest, user: User, ask: Ask) -> HttpResponse:
    client = ask.oauth.client
    earlier = Connection.objects.filter(user=user, client=client).first()
    if request.method == "GET":
        form = ConsentForm(ask.offered, initial=_initial(ask, earlier))
    elif "allow" not in request.POST:
        raise errors.AccessDeniedError("The user declined.", request=ask.oauth)
    elif (form := ConsentForm(ask.offered, request.POST)).is_valid():
        return _return_to_app(request, _approve(user, ask, form))
    offered = permissions(ask.offered)
    context = {
        "form": form,
        "name": client.name,
        "publisher": urlsplit(client.client_id).netloc,
        "destination": destination(ask.oauth.redirect_uri),
        "resources": ask.resources.values(),
        "permissions": [each for each in offered if each.scope != CONTINUED_ACCESS],
        "continued": [each for each in offered if each.scope == CONTINUED_ACCESS],
        "earlier": earlier,
    }
    return _page(request, "oauth/consent.html", context, 400 if form.errors else 200)


def _initial(ask: Ask, earlier: Connection | None) -> dict[str, object]:
    """Asking for one more permission must not undo the user's cap, or their refusal of continued access."""
    if earlier is None:
        return {"scope": ask.offered}
    ticked = [scope for scope in ask.offered if scope != CONTINUED_ACCESS or scope in earlier.scopes]
    return {"scope": ticked, "monthly_cap": dollars(earlier.monthly_cap_micros)}


@transaction.atomic
def _approve(user: User, ask: Ask, form: ConsentForm) -> str:
    approved = [scope for scope in ask.offered if scope in form.cleaned_data["scope"]]
    connect(
        user,
        ask.oauth.client,
        approved=approved,
        declined=set(ask.offered) - set(approved),
        monthly_cap_micros=form.micros,
        destination=destination(ask.oauth.redirect_uri),
    )
    headers, _, _ = server.create_authorization_response(
        ask.oauth.uri, scopes=approved, credentials={"user": user, "resource": list(ask.resources)}
    )
    return headers["Location"]


def _return_to_app(request: HttpRequest, url: str) -> HttpResponse:
    """With `iss` on refusals too (RFC 9207). Django's own redirect would reject an app's scheme."""
    location = add_params_to_uri(url, [("iss", origin_of(request))])
    return HttpResponse(status=302, headers={"Location": location})


def _page(request: HttpRequest, template: str, context: dict[str, object], status: int) -> HttpResponse:
    response = render(request, template, context, status=status)
    response["Content-Security-Policy"] = _POLICY
    return response
