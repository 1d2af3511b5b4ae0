"""A day's articles as words, passage by passage. Found once and stored; counts are made from them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis import vocabulary
from app.analysis.morphemes import DIGIT, NUMBER, Ints
from app.analysis.words import Dictionary, Scan, prepare, scan, stored_forms, word_id, word_ids

_BATCH_CHARACTERS = 1_000_000
# What sets a site's name off from a headline.
_TITLE_SEPARATOR = re.compile(r"\||\s[-–—]\s")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_BASE = 0x9E3779B97F4A7C15


class Text(NamedTuple):
    key: int
    name: str  # the client's id; breaks ties
    time: int  # epoch seconds
    source: str
    title: str
    body: str


@dataclass(frozen=True)
class Tokens:
    """N articles in (time, name) order, their P passages that have words, and those words.

    A passage is a line, a sentence or a label before a colon in a body, or a title up to a separator such as " | ".
    """

    keys: NDArray[np.int64]  # [N]
    names: list[str]
    times: NDArray[np.int64]
    sources: list[str]
    titles: list[str]
    passage_rows: Ints  # [P] the article, ascending
    passage_hashes: NDArray[np.int64]  # [P] of the wording, numbers aside; a title's includes the source
    in_title: NDArray[np.bool_]  # [P]
    passage_sizes: Ints  # [P] how many of `columns` are this passage's
    columns: Ints  # every occurrence of a word, as its place in `words`
    word_ids: NDArray[np.int64]  # ascending
    words: list[str]


@dataclass(frozen=True)
class Passages:
    """The hashes of a day's passages, ascending, and how many articles carry each."""

    hashes: NDArray[np.int64]
    articles: Ints


def tokenise(texts: Sequence[Text], dictionary: Dictionary) -> Tokens:
    ordered = sorted(texts, key=lambda text: (text.time, text.name))
    parts = [_tokenise_batch(batch, dictionary) for batch in _batches(ordered)]
    return parts[0] if len(parts) == 1 else _combine(parts, np.ones(len(texts), bool))


def revise(old: Tokens, keep: Collection[int], new: Tokens) -> Tokens:
    """The articles of `old` whose keys are in `keep`, and those of `new`, which replace any with the same key."""
    kept = np.isin(old.keys, list(keep)) & ~np.isin(old.keys, new.keys)
    return _combine([old, new], np.append(kept, np.ones(len(new.keys), bool)))


def passages(tokens: Tokens) -> Passages:
    examples, places = vocabulary.distinct(tokens.passage_hashes)
    once_an_article, _ = vocabulary.distinct(tokens.passage_rows.astype(np.int64) * len(examples) + places)
    return Passages(tokens.passage_hashes[examples], np.bincount(places[once_an_article]))


def _batches(texts: list[Text]) -> Iterator[list[Text]]:
    start = size = 0
    for end, text in enumerate(texts):
        if size > _BATCH_CHARACTERS:
            yield texts[start:end]
            start, size = end, 0
        size += len(text.title) + len(text.body)
    yield texts[start:]


def _tokenise_batch(texts: list[Text], dictionary: Dictionary) -> Tokens:
    fields: list[str] = []
    for text in texts:
        fields += _TITLE_SEPARATOR.sub("\n", prepare(text.title)), prepare(text.body)
    found = scan(fields, dictionary)
    hasher = _SpanHasher(found.codes)

    examples, spellings = vocabulary.distinct(hasher.hashes(found.starts, found.ends))
    spans = zip(found.starts[examples].tolist(), found.ends[examples].tolist(), strict=True)
    words = stored_forms([found.text[start:end] for start, end in spans], dictionary)
    ids = word_ids(words)
    counted = np.flatnonzero(ids != word_id(""))
    stored, places = vocabulary.distinct(ids[counted])
    column_of = np.full(len(words), -1, np.int32)
    column_of[counted] = places
    columns = column_of[spellings]

    passage_starts, passage_fields = _passage_starts(found)
    passage_at = np.repeat(np.arange(len(passage_starts)), np.diff(passage_starts, append=len(found.codes)))
    # One sort of both numbers together puts the words in passage order.
    occurrences = np.sort((passage_at[found.starts] << 32 | columns)[columns >= 0])
    sizes = np.bincount(occurrences >> 32, minlength=len(passage_starts))
    has_words = sizes > 0

    sources = [_UNSTORABLE.sub("", text.source) for text in texts]
    rows, in_title = passage_fields[has_words] // 2, passage_fields[has_words] % 2 == 0
    hashes = _passage_hashes(found, hasher, passage_at, len(passage_starts))[has_words]
    return Tokens(
        keys=np.array([text.key for text in texts], np.int64),
        names=[_UNSTORABLE.sub("", text.name) for text in texts],
        times=np.array([text.time for text in texts], np.int64),
        sources=sources,
        titles=[_UNSTORABLE.sub("", text.title) for text in texts],
        passage_rows=rows.astype(np.int32),
        passage_hashes=hashes ^ np.where(in_title, word_ids(sources)[rows], 0),
        in_title=in_title,
        passage_sizes=sizes[has_words].astype(np.int32),
        columns=occurrences.astype(np.int32),
        word_ids=ids[counted[stored]],
        words=vocabulary.pick(words, counted[stored]),
    )


class _SpanHasher:
    """A polynomial hash of any stretch of a text, from prefix sums modulo 2^64."""

    def __init__(self, codes: NDArray[np.uint32]) -> None:
        self._sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(np.full(len(codes), _BASE, np.uint64).cumprod() * codes, out=self._sums[1:])
        self._inverse_powers = np.full(len(codes), pow(_BASE, -1, 2**64), np.uint64).cumprod()

    def hashes(self, starts: Ints, ends: Ints) -> NDArray[np.uint64]:
        hashes: NDArray[np.uint64] = (self._sums[ends] - self._sums[starts]) * self._inverse_powers[starts]
        return hashes


def _passage_starts(found: Scan) -> tuple[Ints, Ints]:
    """Where each passage starts, and its field: twice its article's row for the title, one more for the body."""
    codes = found.codes
    is_end = codes == ord("\n")
    for mark in "。!?:":
        is_end |= codes == ord(mark)
    is_end[:-1] |= (codes[:-1] == ord(".")) & (codes[1:] == ord(" "))
    ends = np.flatnonzero(is_end)
    fields = np.searchsorted(found.bounds, ends, side="right") - 1
    real = (fields % 2 == 1) | (codes[ends] == ord("\n"))
    return np.append(0, ends[real] + 1)[:-1], fields[real]


def _passage_hashes(found: Scan, hasher: _SpanHasher, passage_at: Ints, count: int) -> NDArray[np.int64]:
    """Numbers and punctuation are ignored, so a footer with a date in it is the same footer every day."""
    morphemes = found.morphemes
    worded = np.flatnonzero((morphemes.scripts > DIGIT) & (morphemes.roles != NUMBER))
    starts = np.append(morphemes.starts[worded], found.phrases[0])
    hashes = hasher.hashes(starts, np.append(morphemes.ends[worded], found.phrases[1]))
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, passage_at[starts], (hashes ^ hashes >> 29) * np.uint64(_BASE))
    return sums.view(np.int64)


def _combine(parts: list[Tokens], wanted: NDArray[np.bool_]) -> Tokens:
    """The `wanted` among the articles of all parts."""
    names = list(chain.from_iterable(part.names for part in parts))
    times = np.concatenate([part.times for part in parts])
    sort_keys = list(zip(times.tolist(), names, strict=True))
    order = np.array(sorted(np.flatnonzero(wanted).tolist(), key=sort_keys.__getitem__), np.intp)
    new_rows = np.full(len(names), -1, np.int32)
    new_rows[order] = np.arange(len(order))

    offsets = np.cumsum([0, *(len(part.keys) for part in parts)])
    rows = new_rows[np.concatenate([part.passage_rows + offset for part, offset in zip(parts, offsets, strict=False)])]
    chosen = rows.argsort(kind="stable")[np.count_nonzero(rows < 0) :]
    all_sizes = np.concatenate([part.passage_sizes for part in parts])
    sizes = all_sizes[chosen]
    occurrences = np.repeat(all_sizes.cumsum()[chosen] - sizes.cumsum(), sizes) + np.arange(sizes.sum())

    ids, words, places = vocabulary.merge([part.word_ids for part in parts], [part.words for part in parts])
    columns = np.concatenate([place[part.columns] for part, place in zip(parts, places, strict=True)])
    remaining, columns = vocabulary.used(columns[occurrences], len(ids))
    return Tokens(
        keys=np.concatenate([part.keys for part in parts])[order],
        names=vocabulary.pick(names, order),
        times=times[order],
        sources=vocabulary.pick(list(chain.from_iterable(part.sources for part in parts)), order),
        titles=vocabulary.pick(list(chain.from_iterable(part.titles for part in parts)), order),
        passage_rows=rows[chosen],
        passage_hashes=np.concatenate([part.passage_hashes for part in parts])[chosen],
        in_title=np.concatenate([part.in_title for part in parts])[chosen],
        passage_sizes=sizes,
        columns=columns,
        word_ids=ids[remaining],
        words=vocabulary.pick(words, remaining),
    )
