"""What the arguments and results of every door have in common."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainSerializer, WithJsonSchema, field_validator

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


class Arguments(BaseModel):
    """An unknown argument is refused, so that a misspelt one cannot quietly give a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        if isinstance(value, str) and (found := _NOT_TEXT.search(value)):
            raise ValueError(
                f"character {found.start() + 1} is U+{ord(found[0]):04X}, which is not text; send it as UTF-8"
            )
        return value


class NoArguments(Arguments):
    pass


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
