"""The kinds of method that can be compared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from app.analysis.corpus import Corpus

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Group:
    rows: list[int]  # the most typical first
    words: list[tuple[str, float]]  # the heaviest first


@dataclass(frozen=True)
class Reordering:
    """Ranks wadai's own stories, by the figure of theirs that has the method's name."""

    description: str


@dataclass(frozen=True)
class Grouping:
    """Groups a week's articles afresh from their words and embeddings, in a job. Gives the best group first."""

    description: str
    find: Callable[["Corpus", Vectors], list[Group]]
    fewest_articles: int
    extra: str  # the optional extra that installs its library, and the library's name


@dataclass(frozen=True)
class TopicLife:
    """A topic's articles and all articles on each of its days, and its stored figures on the days in `shown`."""

    articles: Sequence[int]
    totals: Sequence[int]
    shown: slice
    figures: Mapping[str, Sequence[float]]


class BurstSettings(Protocol):
    @property
    def alarm_by(self) -> str: ...

    alarm_threshold: float | None
    s: float
    gamma: float
    gamma_log_n: bool


@dataclass(frozen=True)
class BurstMeasure:
    """`measure` gives, for each shown day, the figure and whether it is a burst."""

    description: str
    measure: Callable[[TopicLife, BurstSettings], list[tuple[float, bool]]]
