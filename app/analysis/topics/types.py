"""What a topic model stores and gives. V words, K topics, C chains."""

from dataclasses import dataclass
from typing import Literal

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


@dataclass(frozen=True)
class TopicModel:
    method: str
    topic_count: int
    alpha: float
    chain_variance: float
    seed: int
    word_ids: WordIds  # [V], ascending
    words: list[str]
    totals: Cells  # over the whole period; the first C cells have chains
    trend_weight: float  # how many words' worth of evidence a day takes from the whole period
    carry_over: float  # the share of a day's counts that the next day inherits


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
