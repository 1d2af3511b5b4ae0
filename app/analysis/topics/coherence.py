"""Topic coherence: gensim's NPMI of each topic's top words, with an article as the window."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from operator import add

import numpy as np
from gensim.topic_coherence.direct_confirmation_measure import log_ratio_measure
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.topics.describe import top_rows
from app.analysis.topics.slices import Slice, incidence
from app.analysis.topics.team import Team
from app.analysis.topics.types import DayTopics

TOP_WORDS = 10
SAMPLE_ARTICLES = 20_000


class _Counts:
    """Articles with a word or a pair, as gensim's measures ask for them. Its own counters are far slower."""

    def __init__(self, together: NDArray[np.float32], articles: int) -> None:
        self.together, self.num_docs = together, articles

    def __getitem__(self, words: int | tuple[int, int]) -> float:
        return self.together.item(words) if isinstance(words, tuple) else max(self.together.item(words, words), 1)


def coherence(top: NDArray[np.intp], parts: Sequence[csr_array], team: Team) -> float:
    """From -1 to 1. `top` [K, TOP_WORDS] are columns of `parts`, which hold ones where an article has a word."""
    together = reduce(add, team.each(lambda part: part.T @ part, parts)).toarray()
    counts = _Counts(together, sum(part.shape[0] for part in parts))
    pairs = [list(combinations(words, 2)) for words in top.tolist()]
    return float(np.mean(log_ratio_measure(pairs, counts, normalize=True)).clip(-1, 1))


def sample_coherence(topics: DayTopics, days: Sequence[Slice], team: Team) -> float | None:
    if len(topics.words) < 2:
        return None
    rows, top = np.unique(top_rows(topics.probabilities, TOP_WORDS), return_inverse=True)
    step = math.ceil(sum(map(len, days)) / SAMPLE_ARTICLES)
    parts = team.each(lambda group: incidence(group, rows, len(topics.words), step), team.shares(days))
    return coherence(top, parts, team)
