"""Articles as rows of word counts: what every method reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from app.analysis import vocabulary
from app.analysis.morphemes import Ints
from app.analysis.repeats import repeated_passages
from app.analysis.tokens import Passages, Tokens, tokenise
from app.analysis.totals import Totals
from app.analysis.words import Dictionary

REPEAT_DAYS = 7


@dataclass(frozen=True)
class Corpus:
    """N articles in (time, name) order, and the V words that occur in them, by ascending id."""

    keys: NDArray[np.int64]
    times: NDArray[np.int64]
    days: NDArray[np.int32]
    sources: list[str]
    titles: list[str]
    word_ids: NDArray[np.int64]
    words: list[str]
    counts: csr_array  # int32 [N, V], title and body
    title_counts: csr_array

    def __len__(self) -> int:
        return len(self.keys)


def count_day(day: int, tokens: Tokens, earlier: Sequence[Passages]) -> Corpus:
    """Count a day's words, less repeated text. `earlier` holds the up to REPEAT_DAYS days before."""
    counted = np.repeat(~repeated_passages(tokens, earlier), tokens.passage_sizes)
    rows = np.repeat(tokens.passage_rows, tokens.passage_sizes)[counted]
    in_title = np.repeat(tokens.in_title, tokens.passage_sizes)[counted]
    remaining, columns = vocabulary.used(tokens.columns[counted], len(tokens.words))
    shape = len(tokens.keys), len(remaining)
    return Corpus(
        keys=tokens.keys,
        times=tokens.times,
        days=np.full(len(tokens.keys), day, np.int32),
        sources=tokens.sources,
        titles=tokens.titles,
        word_ids=tokens.word_ids[remaining],
        words=vocabulary.pick(tokens.words, remaining),
        counts=_count(rows, columns, shape),
        title_counts=_count(rows[in_title], columns[in_title], shape),
    )


def repeated_words(tokens: Tokens, earlier: Sequence[Passages]) -> csr_array:
    """The counts that `count_day` leaves out, by the columns of `tokens`."""
    left_out = np.repeat(repeated_passages(tokens, earlier), tokens.passage_sizes)
    rows = np.repeat(tokens.passage_rows, tokens.passage_sizes)[left_out]
    return _count(rows, tokens.columns[left_out], (len(tokens.keys), len(tokens.words)))


def concatenate(corpora: Iterable[Corpus]) -> Corpus:
    """Days, given in ascending order, as one corpus."""
    parts = list(corpora) or [count_day(0, tokenise([], Dictionary()), [])]
    ids, words, places = vocabulary.merge([part.word_ids for part in parts], [part.words for part in parts])

    def stack(matrices: Iterable[csr_array]) -> csr_array:
        widened = [
            csr_array((matrix.data, place[matrix.indices], matrix.indptr), shape=(matrix.shape[0], len(ids)))
            for matrix, place in zip(matrices, places, strict=True)
        ]
        return vstack(widened, format="csr")

    return Corpus(
        keys=np.concatenate([part.keys for part in parts]),
        times=np.concatenate([part.times for part in parts]),
        days=np.concatenate([part.days for part in parts]),
        sources=list(chain.from_iterable(part.sources for part in parts)),
        titles=list(chain.from_iterable(part.titles for part in parts)),
        word_ids=ids,
        words=words,
        counts=stack(part.counts for part in parts),
        title_counts=stack(part.title_counts for part in parts),
    )


def totals(corpus: Corpus) -> Totals:
    columns, size = corpus.counts.indices, len(corpus.word_ids)
    return Totals(
        day=int(corpus.days[0]) if len(corpus) else 0,
        articles=len(corpus),
        word_ids=corpus.word_ids,
        word_articles=np.bincount(columns, minlength=size).astype(np.int32),
        occurrences=np.bincount(columns, corpus.counts.data, size).astype(np.int32),
    )


def _count(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    cells, counts = np.unique(rows.astype(np.int64) << 32 | columns, return_counts=True)
    row_starts = cells.searchsorted(np.arange(shape[0] + 1) << 32)
    return csr_array((counts.astype(np.int32), cells.astype(np.int32), row_starts.astype(np.int32)), shape=shape)
