"""Prompts that a user can pick in their client."""

from typing import Annotated

from pydantic import Field


def narrate_video(
    scenes: Annotated[str, Field(description="Each scene's words and, if it is fixed, its length.")],
    voice: Annotated[str, Field(description="A voice's id, or what it should sound like.")] = "",
) -> str:
    """Narrate a video scene by scene, with timings and captions."""
    return f"""\
Narrate this video with Voicebooth, one voiceover for each scene.

1. Choose one voice with list_voices, and keep it for every scene. I would like: {voice or "whatever suits it"}.
2. Call estimate_voiceover for each scene. Read spoken_text, and correct any misread name with set_pronunciation. \
Tell me if the total price is more than the balance, unless get_account says unlimited_credit.
3. Call generate_voiceover for each scene with a fresh request_id, wait_seconds=50 and verify=true. Keep my words \
as they are. If a scene has a fixed length, pass target_seconds; if that is refused, propose the cut or addition \
that the error names and wait for my answer.
4. If a receipt lists differences under verification, or I change a line, call retake_voiceover on that scene. \
It keeps, and does not charge for, the other sentences.
5. Give me a table of the scenes: the recording's id, its seconds, its start in the whole video, and its audio and \
caption links. Each scene's captions count from its own start. If you can save files, download them now, since \
links last two hours.

The scenes:

{scenes}"""
