"""The speech request, as every door hands it on."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field, StrictInt

from engines.base import Mode
from engines.qwen.controls import BOUNDS, Controls
from system.schemas import Arguments

MAX_TALK_CHARACTERS = 50_000
MAX_VOICEOVER_CHARACTERS = 200_000
SEEDS = 2**32

AudioFormat = Literal["wav", "mp3", "flac", "ogg", "opus", "aac", "pcm"]
InputType = Annotated[
    Literal["text", "ssml", "ssml-h"], Field(description="Markup is read as markup only when this says so.")
]
TalkText = Annotated[
    str, Field(min_length=1, max_length=MAX_TALK_CHARACTERS, description="Exactly what is to be said.")
]
VoiceName = Annotated[
    str,
    Field(min_length=1, max_length=200, description="A voice's id, or auto for the best in the language."),
]
Language = Annotated[
    str, Field(max_length=50, description="A name such as German, a code such as de, or Auto.")
]
Seed = Annotated[int, Field(ge=0, lt=SEEDS)]
Speed = Annotated[float, Field(ge=0.25, le=4, description="1 is the voice's own pace. The pitch stays.")]
Location = Annotated[
    str,
    Field(
        min_length=1,
        max_length=2048,
        description="An HTTP(S) URL or, for operators, a path in the input folder.",
    ),
]
TargetSeconds = Annotated[
    float,
    Field(
        ge=0.5, le=43_200, description="Meet this length within 2%, by a pace of 0.85 to 1.2 and by pauses."
    ),
]
Verify = Annotated[
    bool | None,
    Field(
        description="Transcribe each sentence, and say a wrong one again at no charge. "
        "Null: only for kept recordings from Qwen or the remote engine."
    ),
]
Normalize = Annotated[
    bool,
    Field(
        description="Spell out numbers, dates and the like, and drop Markdown. False: send the text as it is."
    ),
]


def _bounded(name: str, default: float) -> Any:
    least, most = BOUNDS[name]
    return Field(default, ge=least, le=most)


class Sampling(Arguments):
    """Controls of engines that sample. One left at its default asks nothing of the engine."""

    temperature: float = _bounded("temperature", Controls.temperature)
    top_k: int = _bounded("top_k", Controls.top_k)
    repetition_penalty: float = _bounded("repetition_penalty", Controls.repetition_penalty)
    chunk_size: int = _bounded("chunk_size", Controls.chunk_size)
    decoder_context_frames: StrictInt = _bounded("decoder_context_frames", Controls.decoder_context_frames)
    max_new_tokens: int = _bounded("max_new_tokens", 360)
    non_streaming_mode: bool | None = None

    def controls(self) -> dict[str, float | int | bool]:
        fields = Sampling.model_fields
        return {name: getattr(self, name) for name in fields if getattr(self, name) != fields[name].default}


class SpeechRequest(Sampling):
    text: TalkText
    input_type: InputType = "text"
    model: str = Field("auto", max_length=200, description="auto, an engine's name, or a model's id.")
    mode: Mode | None = None
    voice: VoiceName = "auto"
    voice_profile: str | None = Field(None, max_length=200, description="Takes the place of `voice`.")
    language: Language = "Auto"
    instruct: str = Field(
        "",
        max_length=1500,
        validation_alias=AliasChoices("instruct", "control", "instructions"),
        description="How to deliver it or, in design mode, the voice's description.",
    )
    ref_text: str = Field("", max_length=4000)
    ref_audio: str | None = Field(
        None, max_length=2048, description="For operators: a path in the input folder."
    )
    xvec_only: bool = False
    seed: Seed | None = Field(None, description="The same seed gives the same audio. Null: a random one.")
    randomize_seed: bool | None = None
    speed: Speed = 1
    normalize: Normalize = True
    normalize_loudness: bool = Field(False, description="Bring the whole recording to -16 LUFS.")
    target_seconds: TargetSeconds | None = None
    verify: Verify = None
    protect_long_audio: bool = True
    output_format: AudioFormat = Field("wav", validation_alias=AliasChoices("output_format", "format"))
    stream_format: AudioFormat = "mp3"
