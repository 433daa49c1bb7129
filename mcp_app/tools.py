"""The tools. Each is an operation that REST calls too: its name, docstring and two models are the contract."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from mcp import types
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from accounts.callers import scopes_of
from speech import account, dictionary, directory, health, inspection, library, talk, voiceovers


class PlainSchema(GenerateJsonSchema):
    """Without a title on every field, which would only repeat its name in an assistant's context."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _effects(
    *, read_only: bool = False, destructive: bool = False, idempotent: bool = False, open_world: bool = False
) -> types.ToolAnnotations:
    return types.ToolAnnotations(
        read_only_hint=read_only,
        destructive_hint=destructive,
        idempotent_hint=idempotent,
        open_world_hint=open_world,
    )


READS = _effects(read_only=True, idempotent=True)


@dataclass(frozen=True)
class Tool:
    operation: Callable[..., Any]
    effects: types.ToolAnnotations
    advanced: bool = False

    @property
    def name(self) -> str:
        return self.operation.__name__

    @property
    def scopes(self) -> tuple[str, ...]:
        return scopes_of(self.operation)

    @cached_property
    def arguments(self) -> type[BaseModel]:
        """The model of the operation's parameter after `caller`."""
        return list(get_type_hints(self.operation).values())[1]

    @cached_property
    def definition(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            title=self.name.replace("_", " ").capitalize(),
            description=inspect.getdoc(self.operation),
            input_schema=self.arguments.model_json_schema(schema_generator=PlainSchema),
            output_schema=get_type_hints(self.operation)["return"].model_json_schema(
                mode="serialization", schema_generator=PlainSchema
            ),
            annotations=self.effects,
        )


TOOLS = [
    Tool(health.get_health, READS),
    Tool(directory.find_languages, READS),
    Tool(directory.get_saved_voices_catalog, READS),
    Tool(inspection.inspect_speech, READS),
    Tool(talk.talk_simple, _effects()),
    Tool(account.get_account, READS),
    Tool(directory.list_voices, READS),
    Tool(directory.get_voice_filters, READS),
    Tool(directory.get_voice, READS),
    Tool(voiceovers.estimate_voiceover, READS),
    Tool(voiceovers.generate_voiceover, _effects(idempotent=True)),
    Tool(voiceovers.get_voiceover, READS),
    Tool(library.list_voiceovers, READS),
    Tool(voiceovers.cancel_request, _effects(destructive=True, idempotent=True)),
    Tool(dictionary.set_pronunciation, _effects(destructive=True, idempotent=True)),
    Tool(talk.talk_advanced, _effects(open_world=True), advanced=True),
]
