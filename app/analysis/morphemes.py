"""MeCab's morphemes as arrays. It prints two numbers for each, so no Python object is made for a morpheme."""

import re
import shlex
import threading
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import fugashi
import numpy as np
import unidic_lite
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]

# The part that a morpheme can play in a word. WEAK nouns (今年, 場合, 時間) count only inside a compound.
OTHER, NOUN, NAME, WEAK, COUNTER, NUMBER, PREFIX, SUFFIX, ADJECTIVE = range(9)
_ROLES = (
    ("名詞,固有名詞", NAME),
    ("名詞,数詞", NUMBER),
    ("名詞,普通名詞,副詞可能", WEAK),
    ("名詞,普通名詞,助数詞可能", COUNTER),
    ("名詞,普通名詞", NOUN),
    ("接頭辞", PREFIX),
    ("接尾辞,名詞的,副詞可能", OTHER),
    ("接尾辞,名詞的,助数詞", COUNTER),
    ("接尾辞,名詞的", SUFFIX),
    ("形状詞,一般", ADJECTIVE),
)

BLANK, SYMBOL, DIGIT, LATIN, HIRAGANA, KATAKANA, KANJI, LETTER = range(8)
# MeCab skips ASCII spaces and stops at NUL. With this in their place, the morphemes cover the text exactly.
SPACE = 0x3000

# MeCab crashes on very long input, and its time is quadratic in the length of a run of one script.
_PIECE_LENGTH = 1000
_PIECE = re.compile(
    rf".{{1,{_PIECE_LENGTH}}}(?:\Z|(?<=。))|.{{1,{_PIECE_LENGTH}}}(?<=[\u3000、])|.{{1,{_PIECE_LENGTH}}}", re.S
)

_local = threading.local()


class Morphemes(NamedTuple):
    """Morpheme i is the characters from `starts[i]` up to `ends[i]`; `scripts` are those of the first characters."""

    starts: Ints
    ends: Ints
    roles: NDArray[np.uint8]
    scripts: NDArray[np.uint8]


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def scripts_of(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    return _script_table().take(codes, mode="clip")


def analyse(codes: NDArray[np.uint32], bounds: list[int]) -> Morphemes:
    """Each stretch between two `bounds` is analysed alone, so that a text's words never depend on its neighbours."""
    scripts = scripts_of(codes)
    text = np.where(scripts == BLANK, np.uint32(SPACE), codes).tobytes().decode("utf-32-le")
    parse = _tagger().parse
    printed: list[str] = []
    for start, end in pairwise(bounds):
        if end - start > _PIECE_LENGTH:
            printed += map(parse, _PIECE.findall(text, start, end))
        elif end > start:
            printed.append(parse(text[start:end]))
    byte_lengths, contexts = np.fromstring(" ".join(printed), np.int32, sep=" ").reshape(-1, 2).T

    opens_character = (np.frombuffer(text.encode(), np.uint8) & 0xC0) != 0x80
    ends = opens_character.cumsum(dtype=np.int32)[byte_lengths.cumsum() - 1].astype(np.intp)
    starts = ends - np.diff(ends, prepend=0)
    scripts = scripts[starts]
    return Morphemes(starts, ends, _role_table()[scripts, contexts], scripts)


def _tagger() -> Any:
    """A tagger keeps its last result, so threads cannot share one."""
    if not hasattr(_local, "tagger"):
        folder = Path(unidic_lite.DICDIR)
        printed = "%pl %phl "  # the length in bytes and the left context id, which stands for the part of speech
        options = ["-r", str(folder / "mecabrc"), "-d", str(folder), "-O", "", "-F", printed, "-U", printed, "-E", ""]
        _local.tagger = fugashi.GenericTagger(shlex.join(options))
    return _local.tagger


@cache
def _script_table() -> NDArray[np.uint8]:
    characters = np.arange(0x32400, dtype=np.uint32).view("U1")
    letters = np.char.isalpha(characters)
    table = np.where(letters, LETTER, SYMBOL).astype(np.uint8)
    for first, last, script in (
        (0x41, 0x24F, LATIN),
        (0x3005, 0x3006, KANJI),
        (0x3041, 0x309F, HIRAGANA),
        (0x30A1, 0x30FF, KATAKANA),
        (0x3400, 0x9FFF, KANJI),
        (0xF900, 0xFAFF, KANJI),
        (0x20000, 0x323AF, KANJI),
    ):
        table[first : last + 1][letters[first : last + 1]] = script
    table[0x2B0:0x300] = SYMBOL  # loose accents
    table[ord("0") : ord("9") + 1] = DIGIT
    table[np.char.isspace(characters)] = BLANK
    # MeCab would join the names on both sides of a middle dot into one unknown word.
    table[:0x20] = table[0x7F:0xA0] = table[0xD800:0xE000] = table[ord("・")] = BLANK
    return table


@cache
def _role_table() -> NDArray[np.uint8]:
    """Roles by script and context id. The script corrects MeCab's guesses at unknown words."""
    lines = Path(unidic_lite.DICDIR, "left-id.def").read_text("utf-8").splitlines()
    roles = np.zeros(len(lines), np.uint8)
    for line in lines:
        context, features = line.split(" ", 1)
        roles[int(context)] = next((role for start, role in _ROLES if features.startswith(start)), OTHER)
    table = np.tile(roles, (LETTER + 1, 1))
    table[[BLANK, SYMBOL]] = OTHER
    table[DIGIT] = NUMBER
    table[[LATIN, LETTER]] = NOUN
    # Honorifics and plurals (お, さん, たち) make no new word.
    table[HIRAGANA, np.isin(roles, (PREFIX, SUFFIX, WEAK, COUNTER, NUMBER, ADJECTIVE))] = OTHER
    return table
