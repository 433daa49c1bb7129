"""A voice from a description: a seeded blend of stock voices, with a pitch and a pace."""

import math
import random
from dataclasses import dataclass

from engines.base import Unsupported
from engines.kokoro import voices
from engines.kokoro.traits import Wish, read_wishes

# The clearest stock voices, and the median pitch in Hz that the model gives each.
PITCHES = {
    **{"af_heart": 198, "af_bella": 199, "af_sarah": 188, "af_aoede": 171, "af_nova": 157, "af_kore": 151},
    **{"am_fenrir": 132, "am_puck": 117, "am_michael": 114, "am_onyx": 89},
    **{"bf_isabella": 207, "bf_emma": 182, "bm_george": 138, "bm_fable": 120, "bm_lewis": 104},
    **{"ef_dora": 168, "em_alex": 127, "ff_siwis": 204, "if_sara": 217, "im_nicola": 95},
    **{"hf_alpha": 208, "hf_beta": 181, "hm_psi": 127, "hm_omega": 123, "pf_dora": 167, "pm_alex": 128},
}

_USUAL_HZ = {"female": 185, "male": 120}
_SEMITONES_PER_DEGREE = 3
_SPEED_PER_DEGREE = 1.16
_MOST_SEMITONES = 4  # shifting moves the formants too, and sounds artificial beyond this
# Age is only suggested, by semitones and speed.
_AGES = {"child": (5, 1.04), "young": (1.2, 1.04), "middle-aged": (-0.6, 0.98), "old": (-1.5, 0.9)}


@dataclass(frozen=True)
class Design:
    voice: str
    speed: float
    pitch_semitones: float
    followed: tuple[str, ...]
    not_followed: tuple[str, ...]


def design(description: str, *, language: str, seed: int) -> Design:
    """Reads English descriptions. Whatever had no effect is in `not_followed`, in the writer's own words."""
    native = [each for each in PITCHES if voices.VOICES[each].language == language]
    if not native:
        spoken = ", ".join(sorted({voice.language for voice in voices.VOICES.values()}))
        raise Unsupported(f"Kokoro cannot design a voice in {language!r}. It speaks {spoken}.")
    followed, not_followed = [], []
    wishes = list(dict.fromkeys(read_wishes(description)))
    possible = [wish for wish in wishes if wish.trait and _can_grant(wish, native)]
    # Of two wishes that disagree, the first wins, unless it is only "English" or "not too fast".
    granted = {wish.trait: wish for wish in sorted(possible, key=lambda wish: wish.is_vague)[::-1]}
    for wish in wishes:
        if wish in possible and granted[wish.trait].agrees_with(wish):
            followed.append(wish.words + (" (by pitch and pace only)" if wish.trait == "age" else ""))
        else:
            not_followed.append(wish.words)

    def wished(trait: str) -> Wish:
        return granted.get(trait, Wish(""))

    chance = random.Random(seed)
    native = [each for each in native if each[0] in wished("accent").choice] or native
    gender = wished("gender").choice or voices.VOICES[chance.choice(native)].gender
    age_semitones, age_speed = _AGES.get(wished("age").choice, (0, 1))
    semitones = age_semitones + wished("pitch").degree * _SEMITONES_PER_DEGREE
    weights = _blend(native, gender, semitones, chance)
    reached = sum(_height(each) * weight for each, weight in weights.items()) / sum(weights.values())
    if voices.VOICES[next(iter(weights))].gender != gender:
        reached = 0
    shift = semitones - reached if granted.keys() & {"pitch", "age"} else 0
    voice = voices.find("+".join(f"{each}({weight})" for each, weight in weights.items()))
    assert voice
    return Design(
        voice=voice.id,
        speed=round(age_speed * _SPEED_PER_DEGREE ** wished("pace").degree, 2),
        pitch_semitones=round(min(max(shift, -_MOST_SEMITONES), _MOST_SEMITONES), 1),
        followed=tuple(dict.fromkeys(followed)),
        not_followed=tuple(dict.fromkeys(not_followed)),
    )


def _can_grant(wish: Wish, native: list[str]) -> bool:
    return wish.trait != "accent" or any(each[0] in wish.choice for each in native)


def _height(voice_id: str) -> float:
    """Semitones above the usual pitch of its gender."""
    return 12 * math.log2(PITCHES[voice_id] / _USUAL_HZ[voices.VOICES[voice_id].gender])


def _blend(native: list[str], gender: str, semitones: float, chance: random.Random) -> dict[str, int]:
    """The first voice sets the accent. Those near the wanted pitch are likelier, as they need less shifting."""

    def drawn(pool: list[str]) -> list[str]:
        suited = [each for each in pool if voices.VOICES[each].gender == gender]
        return sorted(suited, key=lambda each: abs(_height(each) - semitones) + chance.uniform(0, 4))

    own = drawn(native)
    english = drawn([each for each in PITCHES if each[0] in "ab" and each not in native])
    if not own:
        # French has no man's voice, so men outweigh the woman who lends the accent.
        return {native[0]: 20} | {each: chance.randint(16, 20) for each in english[:4]}
    main, *others = (own + english)[: max(min(len(own), 3), 2)]
    return {main: 20} | {
        each: chance.randint(4, 16) if each in own else chance.randint(2, 8) for each in others
    }
