"""Words as they are stored, and the users' dictionary. The API imports this, so it needs neither scipy nor numba."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

from app.analysis.compounds import word_spans
from app.analysis.morphemes import NAME, SPACE, Flags, Ints, Morphemes, analyse, code_points

_ENGLISH_STOP_WORDS = """
    about after all also am an and any are as at be because been before being between both but by can could did do does
    down during each for from had has have he her here him his how if in into is it its just may me more most my no nor
    not now of off on once only or other our out over said says she should so some such than that the their them then
    there these they this those through to too under until up very was we were what when where which while whom why
    will with would you your
"""
_FORMAL_NOUNS = "こと もの ため とき ところ わけ はず つもり うち ほう ほか まま とおり もと 事 物 方 際 他 為 訳 人"
_STOP_WORDS = frozenset((_ENGLISH_STOP_WORDS + _FORMAL_NOUNS).split())

# Soft hyphens, zero-width marks and variation selectors would cut a word in two.
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_URL = re.compile(r"(?:https?://|www\.)[!#-'*-;=?-Z_a-z~]+")
# Amounts that can name an event (103万円, 4歳, 17年). Dates, times and counts of a few people would only add noise.
_AMOUNT = re.compile(
    r"[0-9](?<![a-z0-9.,].)(?![0-9]{3}年|人)[0-9.,]{0,11}(?:[万億兆][0-9]{0,4}){0,2}(?:[円人歳%位]|周?年(?!度)|[かカヵヶ]月|ドル)"
)
_SAME_WORD = re.compile(r"[a-z0-9]{2}")


@dataclass(frozen=True)
class Dictionary:
    """Words to keep whole, pairs of (word, counts as), and words to leave out."""

    keep: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, str], ...] = ()
    stop: tuple[str, ...] = ()


class Scan(NamedTuple):
    """Texts joined by line breaks, with text i starting at `bounds[i]`, and where their words start and end."""

    text: str
    codes: NDArray[np.uint32]
    bounds: list[int]
    morphemes: Morphemes
    phrases: Ints  # [2, n] the starts and ends of dictionary entries, which are blanks among the morphemes
    starts: Ints
    ends: Ints


class _Rules(NamedTuple):
    phrases: tuple[str, ...]  # cut out of the text before MeCab sees it, the longest first
    stored_as: dict[str, str]  # "" for a stop word


def fold_width(text: str) -> str:
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def normalise(text: str) -> str:
    return fold_width(text).casefold()


def are_names(words: Sequence[str]) -> Flags:
    """Whether each stored word has a proper noun in it."""
    found = _scan(words, ())
    names = np.zeros(len(words), bool)
    names[np.searchsorted(found.bounds, found.morphemes.starts[found.morphemes.roles == NAME], side="right") - 1] = True
    return names


def word_id(word: str) -> int:
    return int.from_bytes(xxhash.xxh3_64_digest(word.encode(errors="surrogatepass")), "big", signed=True)


def word_ids(words: Sequence[str]) -> NDArray[np.int64]:
    """`word_id` of many stored words."""
    return np.frombuffer(b"".join(map(xxhash.xxh3_64_digest, map(str.encode, words))), ">i8").astype(np.int64)


def canonical_word(text: str, dictionary: Dictionary) -> str:
    """What a typed word is stored as."""
    word = _entry(text)
    return _rules(dictionary).stored_as.get(word) or word


def query_words(text: str, dictionary: Dictionary) -> list[str]:
    """The smallest stored words of a text: those with no other word inside them."""
    found = scan([prepare(text)], dictionary)
    smallest, latest_start = [], -1
    for end, negated_start in sorted(zip(found.ends.tolist(), (-found.starts).tolist(), strict=True)):
        if -negated_start > latest_start:
            latest_start = -negated_start
            smallest.append(found.text[latest_start:end])
    return list(dict.fromkeys(filter(None, stored_forms(smallest, dictionary))))


def prepare(text: str) -> str:
    """A text as `scan` takes it: normalised, and without URLs."""
    text = normalise(text).strip()
    return _URL.sub(" ", text) if "://" in text or "www." in text else text


def scan(texts: Sequence[str], dictionary: Dictionary) -> Scan:
    return _scan(texts, _rules(dictionary).phrases)


def stored_forms(words: list[str], dictionary: Dictionary) -> list[str]:
    """Each word after synonyms, or "" if it is a stop word."""
    return list(map(_rules(dictionary).stored_as.get, words, words))


def _scan(texts: Sequence[str], phrases: tuple[str, ...]) -> Scan:
    text = "\n".join([*texts, ""])
    bounds = [0, *accumulate(len(part) + 1 for part in texts)]
    codes = code_points(text)
    rest = codes.copy()
    cut = _cut_phrases(text, phrases, rest)
    morphemes = analyse(rest, bounds)
    starts, ends = word_spans(morphemes)
    amounts = np.array([match.span() for match in _AMOUNT.finditer(text)], np.intp).reshape(-1, 2)
    whole = np.hstack([cut, amounts[rest[amounts[:, 0]] != SPACE].T])
    return Scan(text, codes, bounds, morphemes, cut, np.append(starts, whole[0]), np.append(ends, whole[1]))


def _cut_phrases(text: str, phrases: tuple[str, ...], codes: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Blank the phrases in `codes`, and return their starts and ends. One inside a longer Latin word is no match."""
    spans = []
    for phrase in phrases:
        start = text.find(phrase)
        while start >= 0:
            end = start + len(phrase)
            embedded = (start and _SAME_WORD.match(text, start - 1)) or _SAME_WORD.match(text, end - 1)
            if not embedded and SPACE not in codes[start:end]:
                codes[start:end] = SPACE
                spans.append((start, end))
            start = text.find(phrase, start + 1)
    return np.array(spans, np.intp).reshape(-1, 2).T


def _entry(text: str) -> str:
    return " ".join(normalise(text).split())


@lru_cache(maxsize=32)
def _rules(dictionary: Dictionary) -> _Rules:
    pairs = sorted((_entry(word), _entry(target)) for word, target in dictionary.synonyms)
    targets = {word: target for word, target in pairs if word and target}
    stop = set(map(_entry, dictionary.stop))
    entries = sorted({*map(_entry, dictionary.keep), *targets, *targets.values(), *stop} - {""})

    stored_as = dict.fromkeys(_STOP_WORDS, "")
    for entry in entries:
        final = _last_synonym(entry, targets)
        stored_as[entry] = "" if entry in stop or final in stop else final

    # An entry that MeCab already reads as one noun is left to MeCab, which knows that 京都 is not in 東京都.
    alone = _scan(entries, ())
    nouns = set(zip(alone.starts.tolist(), alone.ends.tolist(), strict=True))
    nouns &= set(zip(alone.morphemes.starts.tolist(), alone.morphemes.ends.tolist(), strict=True))
    phrases = [
        entry
        for entry, start in zip(entries, alone.bounds, strict=False)
        if (start, start + len(entry)) not in nouns and (len(entry) > 1 or entry not in stop)
    ]
    return _Rules(tuple(sorted(phrases, key=len, reverse=True)), stored_as)


def _last_synonym(word: str, targets: dict[str, str]) -> str:
    """Follow a chain of synonyms. The words of a loop all count as its first in sorted order."""
    chain = [word]
    while (word := targets.get(word, word)) not in chain:
        chain.append(word)
    return min(chain[chain.index(word) :])
