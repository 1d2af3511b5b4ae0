"""What a topic model stores and gives. V words, K topics, C chains."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indexes = NDArray[np.int32]
TopicNumbers = NDArray[np.int16]
WordIds = NDArray[np.int64]
MethodName = Literal["dtm", "online_lda"]


@dataclass(frozen=True)
class FitOptions:
    """A setting left as None follows the corpus or takes its default."""

    method: MethodName = "dtm"
    topics: int | None = None
    alpha: float | None = None
    chain_variance: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class DayTopics:
    word_ids: WordIds  # [V], ascending
    words: list[str]
    probabilities: Floats  # [V, K]: p_t(w | z); each column sums to 1


@dataclass(frozen=True)
class Cells:
    """Some entries of a words × topics table of counts."""

    rows: Indexes
    topics: TopicNumbers
    counts: Floats

    @staticmethod
    def of(table: Floats, least: float = 1) -> "Cells":
        places = np.flatnonzero(table >= least)
        rows, topics = np.divmod(places, table.shape[1])
        return Cells(rows.astype(np.int32), topics.astype(np.int16), table.take(places))

    def __getitem__(self, chosen: NDArray[Any] | slice) -> "Cells":
        return Cells(self.rows[chosen], self.topics[chosen], self.counts[chosen])

    def largest(self, most: int) -> "Cells":
        """Cells that tie for the last place all go, so that their order does not matter."""
        if len(self.counts) <= most:
            return self
        return self[self.counts > np.partition(self.counts, -most - 1)[-most - 1]]

    def moved(self, rows: Indexes) -> "Cells":
        """Row r becomes rows[r]."""
        return Cells(rows[self.rows], self.topics, self.counts)

    def scaled(self, factor: float) -> "Cells":
        return Cells(self.rows, self.topics, self.counts * np.float32(factor))

    def dense(self, shape: tuple[int, int]) -> Floats:
        table = np.zeros(shape, np.float32)
        table[self.rows, self.topics] = self.counts
        return table


class Entries(NamedTuple):
    """A day as the kernels read it. An entry is a word of an article; all its occurrences there share one topic."""

    starts: Indexes  # [articles + 1], into the entries
    columns: Indexes  # each entry's word, as a place in `rows`
    weights: NDArray[np.uint8]  # its occurrences; 0 while it is held out
    topics: TopicNumbers  # -1 until drawn
    rows: Indexes  # each of the day's words' place in the vocabulary; V for a new word


class Trend(NamedTuple):
    """What a day's topics take from the whole period."""

    totals: Floats  # [V + 1, K] counts; the last row is 0 and stands for new words
    topic_totals: Floats
    word_totals: Floats
    words: np.float32
    chain_rows: Indexes  # [C]: the cells of `totals` that change with time
    chain_topics: TopicNumbers
    weight: np.float32  # how many words of evidence the trend is worth to one topic on one day
    includes_day: np.float32  # 1 if the day in hand is counted in `totals` and must be left out, else 0

    @staticmethod
    def of(totals: Floats, chains: Cells, weight: float, *, includes_day: bool) -> "Trend":
        by_topic, by_word = np.einsum("wk->k", totals), np.einsum("wk->w", totals)
        numbers = np.float32(weight), np.float32(includes_day)
        return Trend(totals, by_topic, by_word, by_topic.sum(), chains.rows, chains.topics, *numbers)


@dataclass(frozen=True)
class TopicModel:
    method: str
    topic_count: int
    alpha: float
    chain_variance: float
    seed: int
    word_ids: WordIds  # [V], ascending
    words: list[str]
    totals: Cells  # counts over the whole period
    chains: Cells
    trend_weight: float
    carry_over: float = 0.0  # the share of a day's counts that the next day inherits
    has_trend: bool = True  # if not, a day's topics know only the days before

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.word_ids) + 1, self.topic_count

    @cached_property
    def trend(self) -> Trend:
        trend = Trend.of(self.totals.dense(self.shape), self.chains, self.trend_weight, includes_day=False)
        if self.has_trend:
            return trend
        return trend._replace(totals=np.zeros_like(trend.totals), topic_totals=np.zeros_like(trend.topic_totals))


@dataclass(frozen=True)
class DayState:
    day: int
    factors: NDArray[np.float16]  # [C]: each chain's rate on this day over its mean rate
    recent: Cells  # rows from V upwards are the new words
    new_ids: WordIds  # words outside the model's vocabulary, ascending
    new_words: list[str]


@dataclass(frozen=True)
class Fit:
    model: TopicModel
    states: dict[int, DayState]
    perplexity: float | None
    coherence: float | None
    rounds: int


class Learned(NamedTuple):
    """What a method gives back."""

    model: TopicModel
    states: list[DayState]
    held_out: float  # log likelihood of the held-out entries
    rounds: int
