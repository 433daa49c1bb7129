"""SSML and SSML-H to passages.

ssml-h-tools decides what every element means, but it keeps no offsets, drops <p> and <s>, and stops at 300
elements. So the document is walked here, and each element is compiled alone inside its ancestors.
"""

import re
from dataclasses import asdict, replace

from ssml_h import SSMLPlan, SSMLValidationError, compile_ssml

from speech.script.elements import Element, parse
from speech.script.languages import language_code
from speech.script.passages import Boundary, Passage, Reading, Style, VoiceDefinition, leading_punctuation
from speech.script.traced import Traced
from speech.script.units import Pause
from system.errors import invalid

_BOUNDARIES = {"p": Boundary.PARAGRAPH, "s": Boundary.SENTENCE}
_CONTAINERS = ("speak", "voice", "lang", "prosody", "p", "s", "token", "w")
_IPA_PER_LETTER, _SPARE_IPA = 4, 20
_READINGS = ("sub", "say-as", "phoneme")
_SUPPORTED = (*_CONTAINERS, *_READINGS, "emphasis", "break", "mark", "bookmark", "metadata")
_EMPHASIS = {
    "strong": {"rate": "85%", "volume": "+3dB"},
    "moderate": {"rate": "92%", "volume": "+1.5dB"},
    "none": {},
    "reduced": {"rate": "108%", "volume": "-3dB"},
}
_NUMBER = r"\d{1,4}(?:\.\d{1,9})?"


def read_markup(
    script: str, input_type: str, style: Style
) -> tuple[list[Passage | Pause], tuple[VoiceDefinition, ...]]:
    root = parse(script)
    if root.name != "speak":
        raise invalid(f"SSML needs one <speak> element around everything, not <{root.tag[:40]}>.")
    walk = _Walk(input_type, style)
    metadata = [child for child in root.children if isinstance(child, Element) and child.name == "metadata"]
    compiled = walk.compile((_as_library_takes_it(root),), "".join(part.markup() for part in metadata) + "x")
    walk.enter(root, ())
    walk.flush()
    return walk.pieces, tuple(VoiceDefinition(**asdict(voice)) for voice in compiled.voice_definitions)


def _as_library_takes_it(element: Element) -> Element:
    """Respells standard SSML that the library would refuse or, for a rate of +30%, misread."""
    attributes = {key: value for key, value in element.attributes.items() if key != "xsi:schemaLocation"}
    if element.name == "emphasis":
        level = attributes.pop("level", "moderate")
        if level not in _EMPHASIS or attributes:
            raise invalid(f"<emphasis> takes only level, which is one of {', '.join(_EMPHASIS)}.")
        return replace(element, tag="prosody", attributes=_EMPHASIS[level])
    if element.name == "break" and "time" in attributes:
        attributes.pop("strength", None)
    elif element.name == "break":
        attributes.setdefault("strength", "medium")
    elif element.name == "phoneme":
        attributes.setdefault("alphabet", "ipa")
    elif element.name == "prosody":
        rate = attributes.get("rate", "").strip()
        if re.fullmatch(rf"[+-]{_NUMBER}%", rate):
            attributes["rate"] = f"{100 + float(rate[:-1]):f}%"
        elif re.fullmatch(_NUMBER, rate):
            attributes["rate"] = f"{100 * float(rate):f}%"
    return replace(element, attributes=attributes)


class _Walk:
    def __init__(self, input_type: str, request: Style) -> None:
        self.input_type, self.request, self.style = input_type, request, request
        self.pieces: list[Passage | Pause] = []
        self.parts: list[Traced] = []
        self.readings: list[Reading] = []
        self.boundary = Boundary.PARAGRAPH

    def compile(self, ancestors: tuple[Element, ...], inner: str) -> SSMLPlan:
        opening = "".join(element.opening() for element in ancestors)
        closing = "".join(f"</{element.tag}>" for element in reversed(ancestors))
        if len(opening) > 4000:
            raise invalid(f"The attributes on and around <{ancestors[-1].tag[:40]}> are too long.")
        try:
            return compile_ssml(
                opening + inner + closing,
                "ssml-h" if self.input_type == "ssml-h" else "ssml",
                resolve_language=language_code,
                render_phoneme=lambda alphabet, phonemes, text, language: phonemes,
                allow_turn_direction=True,
            )
        except SSMLValidationError as error:
            hint = " Declare the prefix with xmlns on <speak>." if "unbound prefix" in str(error) else ""
            raise invalid(f"{str(error)[:300]}{hint}") from error
        except OverflowError as error:
            raise invalid("A number in an SSML attribute is out of range.") from error

    def enter(self, element: Element, ancestors: tuple[Element, ...]) -> None:
        if element.name not in _SUPPORTED:
            raise invalid(f"Unsupported SSML element <{element.tag[:40]}>. Use: {', '.join(_SUPPORTED)}.")
        taken = _as_library_takes_it(element)
        if element.name == "break":
            duration_ms = self.compile(ancestors, taken.markup()).units[0].duration_ms
            self.flush()
            self.pieces.append(Pause(element.start, element.end, duration_ms))
        elif element.name in _READINGS:
            self.add_reading(taken, ancestors)
        elif taken.name in _CONTAINERS:
            self.add_container((*ancestors, taken))
        elif element.name == "metadata":
            if len(ancestors) > 1:
                raise invalid("<metadata> belongs directly inside <speak>.")
            if any(isinstance(child, Traced) and child.text.strip() for child in element.children):
                raise invalid("Text in <metadata> would not be spoken. Move it out.")
        elif element.children:
            raise invalid(f"<{element.name}> must be empty.")

    def add_container(self, chain: tuple[Element, ...]) -> None:
        element, unit = chain[-1], self.compile(chain, "x").units[0]
        style = Style(
            unit.voice or self.request.voice,
            unit.language or self.request.language,
            direction=unit.direction or "",
            **asdict(unit.prosody),
        )
        self.separate(element)
        for child in element.children:
            if isinstance(child, Element):
                if child.name in _READINGS:
                    self.use(style)
                self.enter(child, chain)
            else:
                # Spaces and closing punctuation stay with the words before them, whatever their style.
                stays = leading_punctuation(child.text) if child.text.strip() else len(child.text)
                self.parts.append(child[:stays])
                if stays < len(child.text):
                    self.use(style)
                    self.parts.append(child[stays:])
        self.separate(element)

    def add_reading(self, element: Element, ancestors: tuple[Element, ...]) -> None:
        parts = [child for child in element.children if isinstance(child, Traced)]
        written, attributes = Traced.joined(parts).tidied(), element.attributes
        if element.name == "say-as":
            unknown = set(attributes) - {"interpret-as", "format", "detail", "language"}
            if (
                unknown
                or len(parts) < len(element.children)
                or not attributes.get("interpret-as", "").strip()
            ):
                raise invalid("<say-as> holds only text, and takes interpret-as and optionally format.")
            kind = attributes["interpret-as"].strip().lower()
            reading = Reading(0, 0, interpret_as=kind, format=attributes.get("format", "").strip().lower())
        else:
            said = self.compile(ancestors, element.markup()).units[0].text
            if element.name == "sub":
                written = written if written.text else Traced.standing_for(said, element.start, element.end)
                reading = Reading(0, 0, said, is_alias=True)
            elif attributes["alphabet"].strip().lower() == "ipa":
                if len(said) > _IPA_PER_LETTER * len(written.text) + _SPARE_IPA:
                    raise invalid("<phoneme>'s ph is far longer than its text. Put the words inside it.")
                reading = Reading(0, 0, written.text, ipa=said)
            else:
                raise invalid(f"<phoneme> takes the alphabet ipa, not {attributes['alphabet'][:40]!r}.")
        if not written.text:
            raise invalid(f"<{element.name}> must hold the text that it stands for.")
        self.parts += parts if "".join(part.text for part in parts).strip() else [written]
        self.readings.append(replace(reading, start=written.starts[0], end=written.ends[-1]))

    def separate(self, element: Element) -> None:
        if element.name in _BOUNDARIES:
            self.flush()
            self.boundary = max(self.boundary, _BOUNDARIES[element.name])
        elif element.name in ("voice", "token", "w") and self.parts and self.parts[-1].ends:
            last = self.parts[-1]
            if last.text[-1].isalnum() and element.start >= last.ends[-1]:
                self.parts.append(Traced.standing_for(" ", last.ends[-1], last.ends[-1]))

    def use(self, style: Style) -> None:
        if style != self.style:
            self.flush()
            self.style = style

    def flush(self) -> None:
        written = Traced.joined(self.parts).tidied()
        if written.text:
            self.pieces.append(Passage(written, self.style, self.boundary, readings=tuple(self.readings)))
            self.boundary = Boundary.NONE
        self.parts, self.readings = [], []
