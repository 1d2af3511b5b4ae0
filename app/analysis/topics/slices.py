"""Days as the compact arrays that the kernels read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from threading import get_ident

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from xxhash import xxh32_intdigest

from app.analysis.corpus import Corpus
from app.analysis.lookup import places_of
from app.analysis.topics import kernels
from app.analysis.topics.team import Team
from app.analysis.topics.types import Entries, Floats, WordIds
from app.analysis.vocabulary import pick

LARGEST_WEIGHT = 255
LARGE_DAY = 10_000  # entries


@dataclass
class Slice:
    day: int
    entries: Entries
    new_ids: WordIds  # the words outside the vocabulary
    new_words: list[str]
    held_out: NDArray[np.intp]
    held_weights: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.entries.starts) - 1

    def seed(self, seed: int, round_: int) -> int:
        """Each day draws its own random numbers, whichever thread it runs on."""
        return xxh32_intdigest(f"{seed} {self.day} {round_}".encode())

    def hold_out(self, share: float, vocabulary_size: int, seed: int) -> None:
        """Hide a sample of the entries until `restore`, to be predicted."""
        _, columns, weights, _, rows = self.entries
        drawn = np.flatnonzero(np.random.default_rng(self.seed(seed, -1)).random(len(columns), np.float32) < share)
        self.held_out = drawn[rows[columns[drawn]] < vocabulary_size]
        self.held_weights = weights[self.held_out]
        weights[self.held_out] = 0

    def restore(self) -> None:
        self.entries.weights[self.held_out] = self.held_weights

    def counts(self, topic_count: int) -> Floats:
        """[the day's words, K]"""
        table = np.empty((len(self.entries.rows), topic_count), np.float32)
        kernels.count(self.entries, table)
        return table


def cut(corpus: Corpus, vocabulary: WordIds, new_word_articles: float) -> Slice:
    """The day's words that are in the vocabulary, and the others that are in at least `new_word_articles`."""
    counts, size = corpus.counts, len(corpus.word_ids)
    places, found = places_of(vocabulary, corpus.word_ids)
    rows = np.full(size, len(vocabulary), np.int32)
    rows[found] = places
    articles = np.bincount(counts.indices, minlength=size)
    is_kept = articles >= np.where(rows < len(vocabulary), 1, new_word_articles)
    new = np.flatnonzero(is_kept & (rows == len(vocabulary)))
    kept = np.flatnonzero(is_kept.take(counts.indices))
    entries = Entries(
        starts=kept.searchsorted(counts.indptr).astype(np.int32),
        columns=(is_kept.cumsum(dtype=np.int32) - 1).take(counts.indices.take(kept)),
        weights=np.minimum(counts.data.take(kept), LARGEST_WEIGHT).astype(np.uint8),
        topics=np.full(len(kept), -1, np.int16),
        rows=rows[is_kept],
    )
    day = int(corpus.days[0]) if len(corpus) else 0
    return Slice(day, entries, corpus.word_ids[new], pick(corpus.words, new), new[:0], entries.weights[:0])


def team_for_brief_steps(days: Sequence[Slice], team: Team) -> Team:
    """On small days, threads that take many short NumPy steps lose more in passing the GIL than they gain."""
    return team if sum(len(day.entries.columns) for day in days) >= LARGE_DAY * len(days) else Team(1)


class Tally:
    """Counts [V + 1, K] of days, which any thread may add. They are whole numbers, so the order does not matter."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._by_thread: defaultdict[int, Floats] = defaultdict(lambda: np.zeros(shape, np.float32))

    def add(self, day: Slice) -> None:
        kernels.add_to_totals(day.entries, self._by_thread[get_ident()])

    def close(self) -> Floats:
        totals, *others = self._by_thread.values()
        for other in others:
            totals += other
        totals[-1] = 0
        return totals


def period_totals(days: Sequence[Slice], shape: tuple[int, int], team: Team) -> Floats:
    tally = Tally(shape)
    team_for_brief_steps(days, team).each(tally.add, days)
    return tally.close()


def incidence(days: Sequence[Slice], chosen: NDArray[np.intp], vocabulary_size: int, step: int) -> csr_array:
    """Ones where every `step`-th article has one of the `chosen` rows of the vocabulary."""
    places = np.full(vocabulary_size + 1, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    found, sizes = [], [np.zeros(1, np.intp)]
    for day in days:
        starts, columns, weights, _, rows = day.entries
        is_sampled = np.arange(len(day)) % step == day.day % step
        sampled = np.flatnonzero(is_sampled.repeat(np.diff(starts)) & (weights > 0))
        words = places.take(rows.take(columns.take(sampled)))
        found.append(words[words >= 0])
        sizes.append(np.diff(sampled[words >= 0].searchsorted(starts))[is_sampled])
    indices, row_starts = np.concatenate(found), np.concatenate(sizes).cumsum(dtype=np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, row_starts), (len(row_starts) - 1, len(chosen)))
