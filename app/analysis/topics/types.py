"""What a topic model stores and gives. V words, K topics, C chains."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indexes = NDArray[np.int32]
WordIds = NDArray[np.int64]
MethodName = Literal["dtm", "online_lda"]


@dataclass(frozen=True)
class FitOptions:
    """A setting left as None follows the corpus or takes the method's default."""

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
    """The nonzero entries of a words × topics table of counts."""

    rows: Indexes
    topics: NDArray[np.int16]
    counts: Floats

    def __getitem__(self, chosen: NDArray[Any] | slice) -> "Cells":
        return Cells(self.rows[chosen], self.topics[chosen], self.counts[chosen])

    def dense(self, shape: tuple[int, int]) -> Floats:
        table = np.zeros(shape, np.float32)
        table[self.rows, self.topics] = self.counts
        return table


@dataclass(frozen=True)
class Trend:
    """What a day's topics take from the whole period."""

    totals: Floats  # [V + 1, K] counts; the last row is 0 and stands for new words
    chains: Cells  # the totals that change with time
    weight: float  # how many words of evidence the trend is worth to one topic on one day

    @cached_property
    def topic_totals(self) -> Floats:
        return np.asarray(np.einsum("wk->k", self.totals), np.float32)

    @cached_property
    def word_totals(self) -> Floats:
        return np.asarray(np.einsum("wk->w", self.totals), np.float32)

    @cached_property
    def words(self) -> np.float32:
        return np.float32(self.topic_totals.sum())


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
    has_trend: bool = True  # if not, a day knows only the days before it

    @cached_property
    def trend(self) -> Trend:
        totals = self.totals if self.has_trend else self.totals[:0]
        return Trend(totals.dense((len(self.word_ids) + 1, self.topic_count)), self.chains, self.trend_weight)


@dataclass(frozen=True)
class DayState:
    day: int
    logits: NDArray[np.float16]  # [C]: each chain's distance from its mean
    recent: Cells  # rows from V upwards stand for the new words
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
