"""The one error type. Every door turns it into its own wire shape."""

from enum import StrEnum
from typing import Any


class Code(StrEnum):
    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    NOT_FOUND = "NOT_FOUND"
    CONFLICT = "CONFLICT"
    UNAVAILABLE = "UNAVAILABLE"
    INSUFFICIENT_BALANCE = "insufficient_balance"
    NO_BACKEND = "no_backend"
    CAPACITY_FULL = "capacity_full"
    UNAUTHENTICATED = "UNAUTHENTICATED"
    INSUFFICIENT_SCOPE = "insufficient_scope"


class Refusal(Exception):
    """A request that cannot be served. The message is safe to show, and says what to do next."""

    def __init__(self, code: Code, message: str, *, retry_after_seconds: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after_seconds = retry_after_seconds

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code.value,
            "message": self.message,
            "retryable": self.code in (Code.UNAVAILABLE, Code.CAPACITY_FULL),
            "retry_after_seconds": self.retry_after_seconds,
        }


def invalid(message: str) -> Refusal:
    return Refusal(Code.INVALID_ARGUMENT, message)


def not_found(message: str) -> Refusal:
    return Refusal(Code.NOT_FOUND, message)


def unexpected() -> Refusal:
    """Stands in for an exception whose own text is for the log alone."""
    return Refusal(
        Code.UNAVAILABLE, "The server could not finish this. Try again; if it persists, tell the operator."
    )
