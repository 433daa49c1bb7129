"""Rows that no longer do anything."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken, refresh_token_expire_timedelta

from accounts.models import Client, Tally

NEVER_APPROVED_FOR = timedelta(days=7)
# Longer than a refresh token lasts, so deleting a client ends nobody's access.
UNUSED_FOR = timedelta(days=180)


def expired() -> dict[str, QuerySet]:
    """To be deleted in this order."""
    now = timezone.now()
    too_old_to_renew = now - refresh_token_expire_timedelta()
    return {
        "expired OAuth codes": Grant.objects.filter(expires__lt=now),
        # A spent refresh token is kept as long as a live one, so that its replay is noticed.
        "expired refresh tokens": RefreshToken.objects.filter(
            Q(revoked__lt=too_old_to_renew) | Q(access_token__expires__lt=too_old_to_renew)
        ),
        # A refresh token takes its scopes from its access token, so that one stays even when expired.
        "expired access tokens": AccessToken.objects.filter(expires__lt=now, refresh_token=None),
        "unused OAuth clients": Client.objects.filter(
            Q(used_at=None, updated__lt=now - NEVER_APPROVED_FOR) | Q(used_at__lt=now - UNUSED_FOR)
        ),
        "finished rate limits": Tally.objects.filter(ends_at__lt=now),
    }
