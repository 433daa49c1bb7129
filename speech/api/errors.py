"""Errors as HTTP: one shape for our own routes, and OpenAI's under /v1/."""

import logging
from typing import Any

import pydantic
from django.core.exceptions import BadRequest, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja.errors import AuthenticationError, HttpError, ValidationError

from accounts import bearer
from accounts.callers import MissingScopes
from speech.api.auth import RESOURCE_PATH
from system.errors import Code, Refusal, invalid, unexpected
from system.origins import origin_of
from system.outages import outage
from system.schemas import explain

logger = logging.getLogger(__name__)

STATUSES = {
    Code.INVALID_ARGUMENT: 422,
    Code.NOT_FOUND: 404,
    Code.CONFLICT: 409,
    Code.UNAVAILABLE: 503,
    Code.UNAUTHENTICATED: 401,
    Code.INSUFFICIENT_SCOPE: 403,
    Code.INSUFFICIENT_BALANCE: 402,
    Code.NO_BACKEND: 503,
    Code.CAPACITY_FULL: 429,
}
_OPENAI_TYPES = {
    401: "authentication_error",
    402: "insufficient_quota",
    429: "rate_limit_error",
    503: "server_error",
}


def error_response(request: HttpRequest, error: Exception) -> HttpResponse:
    refusal, status = _as_refusal(error)
    status = status or STATUSES[refusal.code]
    body: dict[str, Any]
    if request.path.startswith("/v1/"):
        status = 400 if status in (404, 422) else status
        body = {"error": openai_error(refusal, status)}
    else:
        queue_full = refusal.code == Code.CAPACITY_FULL and request.path.startswith("/tts/")
        body = {
            "detail": refusal.message,
            "code": "inference_queue_full" if queue_full else refusal.code,
            "error": refusal.as_json(),
        }
    response = JsonResponse(body, status=status)
    if refusal.retry_after_seconds:
        response["Retry-After"] = refusal.retry_after_seconds
    if refusal.code == Code.NO_BACKEND:
        response["X-Should-Retry"] = "false"  # OpenAI's clients would otherwise repeat any 503
    if status == 401 or isinstance(refusal, MissingScopes):
        response["WWW-Authenticate"] = bearer.challenge(
            origin=origin_of(request),
            resource_path=RESOURCE_PATH,
            token_sent="Authorization" in request.headers,
            scopes=refusal.to_ask_for if isinstance(refusal, MissingScopes) else (),
        )
    return response


def openai_error(refusal: Refusal, status: int = 503) -> dict[str, Any]:
    kind = _OPENAI_TYPES.get(status, "invalid_request_error")
    return {"message": refusal.message, "type": kind, "param": None, "code": refusal.code}


def _as_refusal(error: Exception) -> tuple[Refusal, int | None]:
    match error:
        case Refusal():
            return error, None
        case AuthenticationError():
            return Refusal(Code.UNAUTHENTICATED, bearer.NOT_SIGNED_IN), None
        case ValidationError():
            # Ninja starts each location with where the value came from, and with the view's own parameter.
            return invalid(
                explain({**found, "loc": _own_location(found["loc"])} for found in error.errors)
            ), None
        case pydantic.ValidationError():
            return invalid(explain(error.errors())), None
        case RequestDataTooBig():
            return invalid("The request's body is too large."), 413
        case TooManyFieldsSent() | TooManyFilesSent():
            return invalid("The request has too many fields or files."), 400
        case MultiPartParserError() | BadRequest():
            return invalid("The body is not a valid form. Check its Content-Type and boundary."), 400
        case HttpError(status_code=400):
            return invalid(f"The body is not valid JSON in UTF-8: {error.__cause__}"), 400
        case HttpError():
            return invalid(str(error)), error.status_code
    logger.error("A request failed", exc_info=error)
    return outage(error) or unexpected(), None


def _own_location(location: tuple[Any, ...]) -> tuple[Any, ...]:
    return location[2:] or location[:1] if location[0] == "body" else location[-1:]
