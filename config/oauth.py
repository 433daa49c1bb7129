"""Settings of the OAuth server, and the rate limits. docs/oauth.md describes both."""

OAUTH2_PROVIDER_APPLICATION_MODEL = "accounts.Client"
OAUTH2_PROVIDER = {
    "AUTHORIZATION_CODE_EXPIRE_SECONDS": 300,
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 86_400,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}

# So many attempts in so many seconds.
RATE_LIMITS = {
    "sign-ins by address": (10, 300),
    # More than one address can use up, even across the turn of its window.
    "sign-ins by username": (30, 300),
    "sign-ins by known browser": (10, 300),
    "registrations by address": (60, 600),
    "client documents by user": (20, 300),
}
