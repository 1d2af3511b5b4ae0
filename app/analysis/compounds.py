"""Which stretches of morphemes are words.

UniDic cuts finely, so morphemes are first joined into units: a noun with its prefixes and suffixes (容疑|者, 政|倫|審).
Adjacent units form a run (能登|半島|地震). The words are the nouns, the units, any two or three adjacent units, and the
whole run.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.analysis.morphemes import (
    ADJECTIVE,
    COUNTER,
    DIGIT,
    HIRAGANA,
    KANJI,
    KATAKANA,
    LATIN,
    NAME,
    NOUN,
    NUMBER,
    OTHER,
    PREFIX,
    SUFFIX,
    WEAK,
    Flags,
    Ints,
    Morphemes,
)

LONGEST_WORD = 30
_LONGEST_PART = 3  # units
_LONGEST_RUN = 6


def word_spans(morphemes: Morphemes) -> tuple[Ints, Ints]:
    """The first character of each word and the one after its last, in no order."""
    starts, ends, roles, scripts = _without_quantities(_mend_katakana(morphemes))
    joined, inside_unit = _joints(Morphemes(starts, ends, roles, scripts))
    single = ends - starts == 1

    first = np.flatnonzero(~inside_unit)
    last = _next(first, len(starts)) - 1
    is_noun = (roles == NOUN) | (roles == NAME)
    can_open = (roles[first] != SUFFIX) & ((roles[first] != COUNTER) | ~single[first] | (last > first))
    can_close = (roles[last] != PREFIX) & ((roles[last] != ADJECTIVE) | (last > first))
    stands_alone = (last > first) | (is_noun | (roles == COUNTER))[first] & ~(single & (scripts != KANJI))[first]

    nouns = np.flatnonzero(is_noun & (inside_unit | _next(inside_unit)) & ~single)
    units = np.flatnonzero(can_open & can_close & stands_alone)
    firsts, lasts = [nouns, first[units]], [nouns, last[units]]

    continues = _next(joined[first])
    opening = closing = np.flatnonzero(can_open)
    for size in range(2, _LONGEST_RUN + 1):
        longer = continues[closing]
        opening, closing = opening[longer], closing[longer] + 1
        wanted = can_close[closing]
        if size > _LONGEST_PART:
            wanted &= ~joined[first[opening]] & ~continues[closing]
        firsts.append(first[opening[wanted]])
        lasts.append(last[closing[wanted]])

    word_starts, word_ends = starts[np.concatenate(firsts)], ends[np.concatenate(lasts)]
    short = word_ends - word_starts <= LONGEST_WORD
    return word_starts[short], word_ends[short]


def headline_units(morphemes: Morphemes) -> tuple[Ints, Ints, Flags]:
    """The starts and ends of units, amounts among them, and whether each continues a run."""
    morphemes = _mend_katakana(morphemes)
    stray_kana = (morphemes.scripts == HIRAGANA) & (morphemes.ends - morphemes.starts == 1)
    nouns = Morphemes(*(part[(morphemes.roles != OTHER) & ~stray_kana] for part in morphemes))
    joined, inside_unit = _joints(nouns)
    number = nouns.roles == NUMBER
    opens_amount = number & ~_previous(number | (nouns.roles == PREFIX) | (nouns.scripts == LATIN))
    first = np.flatnonzero(~(inside_unit | (joined & _previous(number) & (nouns.roles != NOUN))) | opens_amount)
    return nouns.starts[first], nouns.ends[_next(first, len(joined)) - 1], joined[first]


def _joints(morphemes: Morphemes) -> tuple[Flags, Flags]:
    """Whether each morpheme touches the one before, and whether it is in the same unit."""
    starts, ends, roles, scripts = morphemes
    joined = starts == _previous(ends, -1)
    single = ends - starts == 1
    # A lone kanji after a noun acts as a suffix (同性|婚), unless it opens an abbreviation (衆院|政|倫|審).
    kanji = single & (scripts == KANJI) & (roles != PREFIX)
    opens_abbreviation = (roles == NOUN) & _next(kanji & joined) & ~_previous(kanji)
    trailing = (roles == SUFFIX) | (scripts == DIGIT) | (kanji & (roles != NAME) & ~opens_abbreviation)
    return joined, joined & (trailing | _previous(roles == PREFIX) | (kanji & _previous(kanji)))


def _mend_katakana(morphemes: Morphemes) -> Morphemes:
    """Rejoin the scraps from which MeCab builds an unknown foreign name (カイ|ロス, マクロ|ン)."""
    starts, ends, roles, scripts = morphemes
    katakana = scripts == KATAKANA
    short = ends - starts <= 2
    scrap = (ends - starts == 1) | (short & (roles == OTHER))
    glued = katakana & _previous(katakana) & (scrap | _previous(scrap) | (short & _previous(short)))
    first = np.flatnonzero(~glued)
    roles = np.where(_next(glued), np.uint8(NAME), roles)
    return Morphemes(starts[first], ends[_next(first, len(ends)) - 1], roles[first], scripts[first])


def _without_quantities(morphemes: Morphemes) -> Morphemes:
    """The morphemes that can be in a word. Numbers and counters cannot, but the digits of a name (G7) can."""
    starts, ends, roles, scripts = morphemes
    single = ends - starts == 1
    in_name = (scripts == DIGIT) & _previous(scripts == LATIN)
    number = (roles == NUMBER) & ~in_name
    measure = _previous(roles == NUMBER) & ((roles == COUNTER) | (roles == SUFFIX) | (roles == WEAK))
    measure |= _previous(number) & single
    after_measure = _previous(measure) & (roles == SUFFIX)
    # 前 and 後 would hide the word that they follow.
    relative = (roles == WEAK) & single
    quantity = number | measure | after_measure | (in_name & _next(measure))
    kept = np.flatnonzero((roles != OTHER) & ~quantity & ~relative)
    return Morphemes(starts[kept], ends[kept], roles[kept], scripts[kept])


def _previous(values: NDArray[Any], fill: int = 0) -> NDArray[Any]:
    shifted = np.full_like(values, fill)
    shifted[1:] = values[:-1]
    return shifted


def _next(values: NDArray[Any], fill: int = 0) -> NDArray[Any]:
    return _previous(values[::-1], fill)[::-1]
