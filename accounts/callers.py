"""Who is asking, and what they may do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, TypeVar, cast

from accounts.models import User
from system.errors import Code, Refusal

SCOPES = ("account:read", "voices:read", "voices:write", "recordings:read", "speech:generate")

Operation = TypeVar("Operation", bound=Callable[..., Any])


class MissingScopes(Refusal):
    def __init__(self, held: Iterable[str], missing: list[str]) -> None:
        super().__init__(
            Code.INSUFFICIENT_SCOPE,
            f"This needs the {' and '.join(missing)} permission. Use a key or connection that has it.",
        )
        # A client asks for exactly these, so they include what it already has.
        self.to_ask_for = (*sorted(held), *missing)


@dataclass(frozen=True)
class Caller:
    user: User
    origin: str  # where they reach the server
    scopes: frozenset[str] = frozenset(SCOPES)
    app: str = ""  # the OAuth client's id, if they came through one
    monthly_cap_micros: int | None = None  # what that app may spend

    def lacks(self, scopes: Iterable[str]) -> list[str]:
        return [scope for scope in scopes if scope not in self.scopes]

    def require(self, *scopes: str) -> None:
        if missing := self.lacks(scopes):
            raise MissingScopes(self.scopes, missing)


def needs(*scopes: str) -> Callable[[Operation], Operation]:
    """Guards an operation, whose first argument is its Caller, for every door at once."""

    def guard(operation: Operation) -> Operation:
        def guarded(caller: Caller, *args: Any, **kwargs: Any) -> Any:
            caller.require(*scopes)
            return operation(caller, *args, **kwargs)

        async def guarded_async(caller: Caller, *args: Any, **kwargs: Any) -> Any:
            return await guarded(caller, *args, **kwargs)

        wrapper = wraps(operation)(guarded_async if iscoroutinefunction(operation) else guarded)
        wrapper.__dict__["scopes"] = scopes
        return cast(Operation, wrapper)

    return guard


def scopes_of(operation: Callable[..., Any]) -> tuple[str, ...]:
    return operation.__dict__["scopes"]
