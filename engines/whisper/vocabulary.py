"""Whisper's tokens."""

import json
from pathlib import Path

import regex
from tokenizers import Tokenizer

from engines.whisper import files

# Chinese and Japanese are written without spaces, so each of their characters counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[^\s\w]*[{_UNSPACED}][^\s\w]*|[^\s{_UNSPACED}]+")
_NUMERAL = regex.compile(r"[0-9$%]|Â£|âĤ¬")  # £ and € as the tokenizer spells their bytes

Span = tuple[int, int]


def word_spans(text: str) -> list[Span]:
    return [found.span() for found in _WORD.finditer(text)]


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / files.TOKENIZER))
        self._tokenizer.encode_special_tokens = True  # in a script, "<|en|>" is only text
        settings = json.loads((folder / files.SETTINGS).read_bytes())
        self.alignment_heads: list[list[int]] = settings["alignment_heads"]
        self.languages: dict[str, int] = {
            name.strip("<|>"): id for name, id in settings["lang_to_id"].items()
        }
        self.start: int = settings["decoder_start_token_id"]
        self.end: int = settings["eos_token_id"]  # text is below it, and special tokens above
        self.no_speech: int = settings["no_timestamps_token_id"] - 1
        self.non_speech = [token for token in settings["suppress_tokens"] if token < self.end]
        self.numerals = [
            token
            for piece, token in self._tokenizer.get_vocab(with_added_tokens=False).items()
            if _NUMERAL.search(piece)
        ]
        self._task = [settings["task_to_id"]["transcribe"], settings["no_timestamps_token_id"]]

    def prompt(self, language: str) -> list[int]:
        return [self.start, self.languages[language], *self._task]

    def encode(self, text: str) -> tuple[list[int], list[Span]]:
        """The tokens, and the part of the text that each stands for."""
        lead = "" if regex.match(f"[{_UNSPACED}]", text) else " "
        encoded = self._tokenizer.encode(lead + text, add_special_tokens=False)
        return encoded.ids, [(max(start - len(lead), 0), end - len(lead)) for start, end in encoded.offsets]

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens).replace("\ufffd", "")
