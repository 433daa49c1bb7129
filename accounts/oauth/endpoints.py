"""The routes that apps call: discovery, registration, tokens and revocation."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from oauthlib.oauth2 import InvalidClientError, InvalidRequestError, OAuth2Error, UnsupportedGrantTypeError

from accounts.attempts import address_of, count_attempt
from accounts.callers import SCOPES
from accounts.oauth import clients
from accounts.oauth.audiences import DEFAULT_RESOURCE, RESOURCES
from accounts.oauth.protocol import ALL_SCOPES, known_parameters, server
from system.errors import Refusal
from system.origins import origin_of

View = Callable[..., HttpResponse]

_CLIENT = ("client_id", "client_secret")
_TOKEN = (
    *_CLIENT,
    "grant_type",
    "code",
    "code_verifier",
    "redirect_uri",
    "refresh_token",
    "scope",
    "resource",
)
_REVOCATION = (*_CLIENT, "token", "token_type_hint")


def _for_apps(method: str) -> Callable[[View], View]:
    """Answers in OAuth's JSON, to a page of any origin: no cookie counts here."""

    def decorate(view: View) -> View:
        @csrf_exempt
        @require_http_methods([method, "OPTIONS"])
        @wraps(view)
        def answer(request: HttpRequest, **route: str) -> HttpResponse:
            try:
                response = HttpResponse(status=204) if request.method == "OPTIONS" else view(request, **route)
            except OAuth2Error as error:
                response = JsonResponse(dict(error.twotuples), status=error.status_code)
            except Refusal as refusal:
                body = {"error": "temporarily_unavailable", "error_description": refusal.message}
                response = JsonResponse(
                    body, status=429, headers={"Retry-After": refusal.retry_after_seconds}
                )
            if response.status_code == 401:
                response["WWW-Authenticate"] = 'Basic realm="Voicebooth"'
            response["Access-Control-Allow-Origin"] = "*"
            response["Access-Control-Allow-Methods"] = method
            response["Access-Control-Allow-Headers"] = "Authorization, *"  # the wildcard leaves that one out
            response["Access-Control-Expose-Headers"] = "Retry-After"
            response["Cache-Control"] = "no-store"
            return response

        return answer

    return decorate


def _resource_path(suffix: str) -> str:
    """As the client spelt it, since some compare the answer with their URL letter for letter."""
    if suffix in ("", "/"):
        return DEFAULT_RESOURCE
    if suffix.removesuffix("/") not in RESOURCES:
        raise Http404
    return suffix


@_for_apps("GET")
def resource_metadata(request: HttpRequest, suffix: str) -> HttpResponse:
    origin = origin_of(request)
    return JsonResponse(
        {
            "resource": origin + _resource_path(suffix),
            "resource_name": "Voicebooth",
            "authorization_servers": [origin],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


@_for_apps("GET")
def server_metadata(request: HttpRequest, suffix: str) -> HttpResponse:
    _resource_path(suffix)
    origin = origin_of(request)
    return JsonResponse(
        {
            "issuer": origin,
            "authorization_endpoint": origin + reverse("oauth_authorize"),
            "token_endpoint": origin + reverse("oauth_token"),
            "registration_endpoint": origin + reverse("oauth_register"),
            "revocation_endpoint": origin + reverse("oauth_revoke"),
            "scopes_supported": ALL_SCOPES,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": clients.GRANT_TYPES,
            "token_endpoint_auth_methods_supported": clients.AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": clients.AUTH_METHODS,
            "code_challenge_methods_supported": ["S256"],
            "authorization_response_iss_parameter_supported": True,
            "client_id_metadata_document_supported": True,
        }
    )


@_for_apps("POST")
def register(request: HttpRequest) -> HttpResponse:
    metadata = clients.read_metadata(request.body)
    count_attempt("registrations by address", address_of(request))
    return JsonResponse(clients.register(metadata), status=201)


@_for_apps("POST")
def token(request: HttpRequest) -> HttpResponse:
    if "grant_type" not in request.POST:
        raise InvalidRequestError("Send grant_type in an application/x-www-form-urlencoded body.")
    if not set(request.POST.getlist("grant_type")) <= set(clients.GRANT_TYPES):
        raise UnsupportedGrantTypeError(f"Use {' or '.join(clients.GRANT_TYPES)}.")
    return _relay(request, server.create_token_response, _TOKEN)


@_for_apps("POST")
def revoke(request: HttpRequest) -> HttpResponse:
    return _relay(request, server.create_revocation_response, _REVOCATION)


def _relay(request: HttpRequest, respond: Callable[..., Any], names: tuple[str, ...]) -> HttpResponse:
    authorization = request.headers.get("Authorization", "")
    if not authorization.isascii():
        raise InvalidClientError
    parameters = known_parameters(request.POST, names)
    # The toolkit checks a code or refresh token and spends it in separate steps.
    with transaction.atomic():
        _, body, status = respond(request.path, "POST", parameters, {"HTTP_AUTHORIZATION": authorization})
    return HttpResponse(body, status=status, content_type="application/json")
