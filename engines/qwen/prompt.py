"""An utterance as the talker reads it. Each position is the sum of a text track and a codec track."""

from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor

from engines.base import Unsupported, Utterance
from engines.qwen.checkpoints import LANGUAGES
from engines.qwen.talker import Talker
from engines.qwen.weights import Config

_QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@dataclass(frozen=True)
class Prompt:
    prefix: Tensor  # read before the first frame
    later_text: Tensor  # fed one position a frame; the last is padding, which repeats

    def text_at(self, frame: int) -> Tensor:
        return self.later_text[min(frame, len(self.later_text) - 1)]


def load_tokenizer(folder: Path) -> Tokenizer:
    """Qwen2's, without its special tokens: a script that spells one out cannot end its own turn."""
    try:
        tokenizer = Tokenizer(models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt")))
    except Exception as error:  # the library raises nothing narrower
        raise ValueError("vocab.json or merges.txt cannot be read") from error
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_QWEN_WORDS), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    return tokenizer


class PromptWriter:
    def __init__(self, talker: Talker, tokenizer: Tokenizer, config: Config) -> None:
        self._talker, self._tokenizer = talker, tokenizer
        self._config, self._codes = config, config["talker_config"]

    def write(
        self, utterance: Utterance, identity: Tensor | None, frames: Tensor | None, text_first: bool
    ) -> Prompt:
        """`identity` and `frames` are a reference's. With `text_first`, all text precedes all sound."""
        talker = self._talker
        pad, begin, end = (self._config[f"tts_{name}_token_id"] for name in ("pad", "bos", "eos"))
        codec_pad = talker.embed_controls([self._codes["codec_pad_id"]])

        tags = [talker.embed_controls(self._tags(utterance))]
        if identity is not None:
            tags.append(identity[None].to(talker.dtype))
        header = torch.cat([*tags, codec_pad])
        header = header + talker.embed_text([pad] * (len(header) - 1) + [begin])

        words = [*self._tokens(utterance.text.strip()), end]
        sound = talker.embed_controls([self._codes["codec_bos_id"]])
        if utterance.reference and frames is not None:
            words = self._tokens(utterance.reference.transcript.strip()) + words
            sound = torch.cat([sound, talker.embed_frames(frames)])
        if text_first:
            sound = torch.cat([codec_pad.expand(len(words), -1), sound])
        text = talker.embed_text(words + [pad] * (max(0, len(sound) - len(words)) + 1))

        prefix = torch.cat([talker.embed_text(self._opening(utterance)), header, text[: len(sound)] + sound])
        return Prompt(prefix, text[len(sound) :])

    def _opening(self, utterance: Utterance) -> list[int]:
        """The chat so far: the instruction as the user's turn, then the start of the assistant's."""
        start, end = self._config["im_start_token_id"], self._config["im_end_token_id"]
        opening = [start, *self._tokens("assistant\n")]
        instruction = f"{utterance.description.strip()}\n{utterance.direction.strip()}".strip()
        if instruction:
            return [start, *self._tokens(f"user\n{instruction}"), end, *self._tokens("\n"), *opening]
        return opening

    def _tags(self, utterance: Utterance) -> list[int]:
        """The control codes that name the language and a built-in speaker."""
        codes, speaker = self._codes, utterance.voice.lower()
        if utterance.language not in LANGUAGES:
            raise Unsupported(
                f"Qwen3-TTS does not speak {utterance.language!r}, only {', '.join(LANGUAGES)}."
            )
        language, speaker_tag = LANGUAGES[utterance.language], []
        if self._config["tts_model_type"] == "custom_voice":
            if speaker not in codes["spk_id"]:
                raise Unsupported(f"This Qwen3-TTS checkpoint has no speaker named {utterance.voice!r}.")
            speaker_tag = [codes["spk_id"][speaker]]
            if language == "chinese":
                language = codes["spk_is_dialect"][speaker] or language
        return [
            codes["codec_think_id"],
            codes["codec_think_bos_id"],
            codes["codec_language_id"][language],
            codes["codec_think_eos_id"],
            *speaker_tag,
        ]

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text).ids
