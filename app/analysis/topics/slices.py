"""Days as the compact arrays that the kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from xxhash import xxh32_intdigest

from app.analysis.corpus import Corpus
from app.analysis.lookup import places_of
from app.analysis.topics import kernels
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, Floats, Indexes, WordIds
from app.analysis.vocabulary import pick

LARGEST_WEIGHT = 255


@dataclass
class Slice:
    """One day. An entry is a word of an article, with its count as weight and one topic for all its occurrences."""

    day: int
    starts: Indexes  # [articles + 1], into the entries
    columns: Indexes  # [entries], into `rows`
    weights: NDArray[np.uint8]
    assigned: NDArray[np.int16]  # -1 until drawn
    rows: Indexes  # each word's place in the vocabulary; V for a new word
    new_ids: WordIds
    new_words: list[str]
    held_out: NDArray[np.intp]  # entries whose weight is 0 for now
    held_weights: NDArray[np.uint8]

    def hold_out(self, share: float, vocabulary_size: int, seed: int) -> None:
        """Hide a sample of the entries, to be predicted."""
        draws = np.random.default_rng([abs(seed), self.day]).random(len(self.columns), np.float32)
        self.held_out = np.flatnonzero(draws < share)
        self.held_out = self.held_out[self.rows[self.columns[self.held_out]] < vocabulary_size]
        self.held_weights = self.weights[self.held_out]
        self.weights[self.held_out] = 0

    def restore(self) -> None:
        self.weights[self.held_out] = self.held_weights

    def add_to(self, table: Floats, rows: Indexes) -> None:
        kernels.tally(rows, self.columns, self.weights, self.assigned, table)

    def counts(self, topic_count: int) -> Floats:
        """[the day's words, K]"""
        table = np.zeros((len(self.rows), topic_count), np.float32)
        self.add_to(table, np.arange(len(self.rows), dtype=np.int32))
        return table

    def learn(self, table: Floats, mass: Floats, alpha: float, seed: int, round_: int) -> tuple[float, float]:
        """Draw new topics for the entries; see `kernels.sweep`."""
        return self._sweep(table, mass, alpha, xxh32_intdigest(f"{seed} {self.day} {round_}".encode()))[0]

    def mixtures(self, probabilities: Floats, alpha: float) -> Floats:
        return self._sweep(probabilities, np.ones(probabilities.shape[1], np.float32), alpha, kernels.FROZEN)[1]

    def _sweep(self, table: Floats, mass: Floats, alpha: float, seed: int) -> tuple[tuple[float, float], Floats]:
        mixtures = np.zeros((len(self.starts) - 1, len(mass)), np.float32)
        entries = self.starts, self.columns, self.weights, self.assigned
        return kernels.sweep(*entries, table, mass, np.float32(alpha), seed, mixtures), mixtures


def cells_of(table: Floats, least: float = 1) -> Cells:
    places = np.flatnonzero(table >= least)
    rows, topics = np.divmod(places, table.shape[1])
    return Cells(rows.astype(np.int32), topics.astype(np.int16), table.take(places))


def cut(corpus: Corpus, vocabulary: WordIds, new_word_articles: float) -> Slice:
    """The day's words that are in the vocabulary, and the others that are in at least `new_word_articles`."""
    counts, size = corpus.counts, len(corpus.word_ids)
    places, found = places_of(vocabulary, corpus.word_ids)
    rows = np.full(size, len(vocabulary), np.int32)
    rows[found] = places
    is_new = (rows == len(vocabulary)) & (np.bincount(counts.indices, minlength=size) >= new_word_articles)
    is_kept = is_new | (rows < len(vocabulary))
    entries = np.flatnonzero(is_kept.take(counts.indices))
    return Slice(
        day=int(corpus.days[0]) if len(corpus) else 0,
        starts=entries.searchsorted(counts.indptr).astype(np.int32),
        columns=(is_kept.cumsum(dtype=np.int32) - 1).take(counts.indices.take(entries)),
        weights=np.minimum(counts.data.take(entries), LARGEST_WEIGHT).astype(np.uint8),
        assigned=np.full(len(entries), -1, np.int16),
        rows=rows[is_kept],
        new_ids=corpus.word_ids[is_new],
        new_words=pick(corpus.words, np.flatnonzero(is_new)),
        held_out=np.empty(0, np.intp),
        held_weights=np.empty(0, np.uint8),
    )


def period_totals(days: Sequence[Slice], shape: tuple[int, int], team: Team) -> Floats:
    """Counts [V + 1, K] of all days. They are whole numbers, so the order of adding does not matter."""

    def add_up(share: Sequence[Slice]) -> Floats:
        table = np.zeros(shape, np.float32)
        for day in share:
            day.add_to(table, day.rows)
        return table

    totals, *others = team.map(add_up, team.shares(days))
    for other in others:
        totals += other
    totals[-1] = 0
    return totals


def incidence(days: Sequence[Slice], chosen: NDArray[np.intp], vocabulary_size: int, step: int) -> csr_array:
    """Ones where every `step`-th article has one of the `chosen` rows of the vocabulary."""
    places = np.full(vocabulary_size + 1, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    found, sizes = [], [np.zeros(1, np.intp)]
    for day in days:
        columns = places.take(day.rows).take(day.columns)
        is_kept = (columns >= 0) & (day.weights > 0)
        sampled = np.arange(len(day.starts) - 1) % step == day.day % step
        kept = np.flatnonzero(is_kept & sampled.repeat(np.diff(day.starts)))
        found.append(columns.take(kept))
        sizes.append(np.diff(kept.searchsorted(day.starts))[sampled])
    indices, starts = np.concatenate(found), np.concatenate(sizes).cumsum(dtype=np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, starts), (len(starts) - 1, len(chosen)))
