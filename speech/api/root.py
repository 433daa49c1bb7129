"""The REST API. Its OpenAPI page is at /api/docs."""

from django.http import Http404
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from speech.api import hosted, native, openai, transcriptions, voices
from speech.api.auth import Bearer, Session
from speech.api.errors import error_response
from system.build import VERSION

api = NinjaAPI(
    title="Voicebooth",
    version=VERSION,
    urls_namespace="api",
    description="Send an API key from `create_key` as a bearer token.",
    auth=[Bearer(), Session()],
    docs_url="/api/docs",
    openapi_url="/api/openapi.json",
)
for kind in (Exception, Http404, HttpError, ValidationError, AuthenticationError):
    api.add_exception_handler(kind, error_response)  # type: ignore[arg-type]
api.add_router("", native.router, tags=["Speech"])
api.add_router("/api", hosted.router, tags=["Voiceovers"])
api.add_router("", voices.router, tags=["Voices"])
api.add_router("/v1", openai.router, tags=["OpenAI-compatible"])
api.add_router("/v1", transcriptions.router, tags=["OpenAI-compatible"])
