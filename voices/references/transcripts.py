"""What a recording says, and when. The names are those of OpenAI's `verbose_json`."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Granularity = Literal["segment", "word"]
_Seconds = Annotated[float, Field(ge=0, le=86_400)]


class _Timed(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    start: _Seconds
    end: _Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("it ends before it starts")
        return self


class Word(_Timed):
    word: str


class Segment(_Timed):
    """A service may leave out what follows the text."""

    text: str
    seek: int | None = None
    tokens: list[int] | None = None
    temperature: float | None = None
    avg_logprob: float | None = None
    compression_ratio: float | None = None
    no_speech_prob: float | None = None


class Transcript(BaseModel):
    """Times are None where they were not asked for, or not given."""

    text: str
    language: str = ""
    segments: list[Segment] | None = None
    words: list[Word] | None = None
