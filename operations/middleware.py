import logging

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from speech.api.errors import STATUSES
from system.outages import outage

logger = logging.getLogger(__name__)


class Outages(MiddlewareMixin):
    """Pages and links name a full disk or a lost database as the API does. It costs other requests nothing."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (refusal := outage(error)):
            return None
        logger.error("A request failed", exc_info=error)
        response = HttpResponse(refusal.message, "text/plain; charset=utf-8", STATUSES[refusal.code])
        if refusal.retry_after_seconds:
            response["Retry-After"] = refusal.retry_after_seconds
        return response
