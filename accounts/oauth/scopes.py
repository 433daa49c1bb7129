"""The permissions, in the words that their user reads."""

from collections.abc import Collection
from dataclasses import dataclass

CONTINUED_ACCESS = "offline_access"


@dataclass(frozen=True)
class Permission:
    scope: str
    title: str
    explanation: str


PERMISSIONS = (
    Permission("account:read", "See your account", "Your username, balance, prices and limits."),
    Permission(
        "voices:read", "Find voices", "Browse the catalog, your saved voices and your pronunciations."
    ),
    Permission(
        "voices:write",
        "Manage your voices",
        "Upload references, clone, edit and delete voices, and change pronunciations. Cloning spends your credit.",
    ),
    Permission(
        "recordings:read",
        "Open your recordings",
        "Search all your saved recordings, read their scripts and make download links.",
    ),
    Permission(
        "speech:generate",
        "Make speech",
        "Spend your credit on speech, cancel requests, and delete recordings that it can open.",
    ),
    Permission(
        CONTINUED_ACCESS,
        "Continued access",
        "Renew its access without asking you again, until you disconnect it. Otherwise access ends after an hour.",
    ),
)


def permissions(scopes: Collection[str]) -> list[Permission]:
    return [permission for permission in PERMISSIONS if permission.scope in scopes]
