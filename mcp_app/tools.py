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
from mcp_app import player
from speech import (
    account,
    cloning,
    dictionary,
    directory,
    health,
    inspection,
    library,
    saved_voices,
    talk,
    transcription,
    uploads,
    voiceovers,
)


class PlainSchema(GenerateJsonSchema):
    """Without a title on every field, which would only repeat its name in an assistant's context."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        """Clients show a field's own description, not one inside its `anyOf`."""
        nullable = super().nullable_schema(schema)
        for choice in nullable.get("anyOf", ()):
            if "description" in choice:
                nullable["description"] = choice.pop("description")
        return nullable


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
    meta: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.operation.__name__

    @property
    def scopes(self) -> tuple[str, ...]:
        return scopes_of(self.operation)

    @property
    def waits(self) -> bool:
        """For a worker or a download."""
        return inspect.iscoroutinefunction(self.operation)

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
            _meta=self.meta,
        )


_SPENDS_ONCE = _effects(idempotent=True)
_OVERWRITES = _effects(destructive=True, idempotent=True)
_CHANGES_PROFILES = _effects(destructive=True, open_world=True)

TOOLS = [
    Tool(health.get_health, READS),
    Tool(directory.find_languages, READS),
    Tool(saved_voices.get_saved_voices_catalog, READS),
    Tool(inspection.inspect_speech, READS),
    Tool(talk.talk_simple, _effects(), meta=player.SHOWN),
    Tool(account.get_account, READS),
    Tool(directory.list_voices, READS),
    Tool(directory.get_voice_filters, READS),
    Tool(directory.get_voice, READS),
    Tool(voiceovers.estimate_voiceover, READS),
    Tool(voiceovers.generate_voiceover, _SPENDS_ONCE, meta=player.SHOWN),
    Tool(voiceovers.get_voiceover, READS, meta=player.SHOWN),
    Tool(voiceovers.retake_voiceover, _SPENDS_ONCE, meta=player.SHOWN),
    Tool(library.list_voiceovers, READS),
    Tool(voiceovers.cancel_request, _OVERWRITES),
    Tool(dictionary.set_pronunciation, _OVERWRITES),
    Tool(uploads.prepare_voice_reference, _effects()),
    Tool(uploads.import_voice_reference, _effects(open_world=True), meta={"openai/fileParams": ["file"]}),
    Tool(cloning.clone_voice, _OVERWRITES),
    Tool(cloning.get_voice_clone, READS),
    Tool(saved_voices.update_voice, _OVERWRITES),
    Tool(saved_voices.delete_voice, _OVERWRITES),
    Tool(talk.talk_advanced, _effects(open_world=True), advanced=True, meta=player.SHOWN),
    Tool(transcription.transcribe_reference, _effects(open_world=True), advanced=True),
    Tool(cloning.create_cloned_voice_profile, _CHANGES_PROFILES, advanced=True),
    Tool(cloning.create_designed_voice_profile, _CHANGES_PROFILES, advanced=True),
    Tool(saved_voices.delete_saved_voice, _CHANGES_PROFILES, advanced=True),
]
