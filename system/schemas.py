"""What the arguments and results of every door have in common."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, WithJsonSchema, field_validator

from system.tokens import digest

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


def _storable(value: Any) -> Any:
    if isinstance(value, str) and (found := _NOT_TEXT.search(value)):
        raise ValueError(
            f"character {found.start() + 1} is U+{ord(found[0]):04X}, which is not text; send it as UTF-8"
        )
    return value


Text = Annotated[str, BeforeValidator(_storable)]  # for strings inside lists


class Arguments(BaseModel):
    """An unknown argument is refused, so that a misspelt one cannot quietly give a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    _check_text = field_validator("*", mode="before")(_storable)


class NoArguments(Arguments):
    pass


def digest_of(arguments: Arguments, *more: str) -> str:
    """Equal for the same order. Defaults are left out, so that a new option cannot change an old digest."""
    inputs = arguments.model_dump(exclude={"request_id", "wait_seconds"}, exclude_defaults=True)
    return digest(repr([sorted(inputs.items()), more]))


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Timestamp = Annotated[
    datetime,
    PlainSerializer(timestamp),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's findings as one sentence each, naming the argument and never quoting its value."""
    findings = []
    for error in list(errors)[:5]:
        name = ".".join(str(part)[:60] for part in error["loc"]).encode(errors="replace").decode()
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            message = "there is no such argument; check its spelling"
        findings.append(f"{name}: {message}" if name else message)
    return ". ".join(finding.rstrip(".") for finding in findings) + "."
