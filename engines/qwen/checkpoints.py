"""The five official checkpoints and the names that they understand."""

from dataclasses import dataclass

from engines.base import Mode, Model
from engines.qwen.controls import Controls

ENGINE = "qwen"
LICENCE = "Apache-2.0"
LONGEST_REFERENCE_SECONDS = 120
CODEC_WEIGHTS = "speech_tokenizer/model.safetensors"
CODEC_CONFIG = "speech_tokenizer/config.json"
FILES = ("config.json", "vocab.json", "merges.txt", CODEC_CONFIG, CODEC_WEIGHTS, "model.safetensors")

# As each checkpoint's config.json spells them.
LANGUAGES = {
    "zh": "chinese",
    "en": "english",
    "ja": "japanese",
    "ko": "korean",
    "de": "german",
    "fr": "french",
    "ru": "russian",
    "pt": "portuguese",
    "es": "spanish",
    "it": "italian",
}
CONFIG_SIZES = {"0.6B": "0b6", "1.7B": "1b7"}
CONFIG_TYPES = {"CustomVoice": "custom_voice", "Base": "base", "VoiceDesign": "voice_design"}

_MODES: dict[str, Mode] = {"CustomVoice": "custom", "Base": "clone", "VoiceDesign": "design"}


@dataclass(frozen=True)
class Checkpoint:
    size: str
    family: str
    revision: str

    @property
    def name(self) -> str:
        return f"{self.size}-{self.family}"

    @property
    def id(self) -> str:
        return f"Qwen/Qwen3-TTS-12Hz-{self.name}"

    @property
    def mode(self) -> Mode:
        return _MODES[self.family]

    @property
    def takes_direction(self) -> bool:
        return self.size == "1.7B" and self.family != "Base"

    @property
    def model(self) -> Model:
        controls = frozenset(Controls.__annotations__) | ({"direction"} if self.takes_direction else set())
        label = f"Qwen3-TTS {self.size} {self.family}"
        return Model(self.id, ENGINE, label, self.revision, LICENCE, self.mode, controls)


# Within a mode, `auto` prefers the earlier one.
CHECKPOINTS = (
    Checkpoint("0.6B", "CustomVoice", "85e237c12c027371202489a0ec509ded67b5e4b5"),
    Checkpoint("1.7B", "CustomVoice", "0c0e3051f131929182e2c023b9537f8b1c68adfe"),
    Checkpoint("0.6B", "Base", "5d83992436eae1d760afd27aff78a71d676296fc"),
    Checkpoint("1.7B", "Base", "fd4b254389122332181a7c3db7f27e918eec64e3"),
    Checkpoint("1.7B", "VoiceDesign", "5ecdb67327fd37bb2e042aab12ff7391903235d3"),
)


def find_checkpoint(name: str) -> Checkpoint | None:
    """By its hub id, with or without "Qwen/", or by its short name ("1.7B-Base"), in any case."""
    short = name.casefold().removeprefix("qwen/").removeprefix("qwen3-tts-12hz-")
    return next((checkpoint for checkpoint in CHECKPOINTS if checkpoint.name.casefold() == short), None)
