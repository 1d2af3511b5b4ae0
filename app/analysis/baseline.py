"""What a day leaves for later days to be compared with, and what those earlier days lead us to expect."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.lookup import places_of, values_at

Floats = NDArray[np.float64]

BASELINE_DAYS = 28
BODY_WORDS = 24
TITLE_WEIGHT = 2
UNSEEN = 1.0
RECENT = 0.8
FADE = 0.7
OUTLET_SHARE = 0.15


@dataclass(frozen=True)
class DaySummary:
    day: int
    word_ids: NDArray[np.int64]
    gists: csr_array
    """[words, articles]: TITLE_WEIGHT for a word of the title, 1 for a main word of the body."""
    outlets: list[str]
    outlet_articles: NDArray[np.int32]


def summarise(day: Corpus) -> DaySummary:
    """Cut each article down to its gist, so that a long body weighs no more than a lead."""
    counts = day.counts
    rows = np.repeat(np.arange(len(day)), np.diff(counts.indptr))
    lengths = np.minimum(np.fromiter(map(len, day.words), np.int64, len(day.words)), 7)
    prominence = np.minimum(counts.data, 31).astype(np.int64) * 8 + lengths[counts.indices]
    order = np.argsort((rows * 256 - prominence) * len(day.words) + counts.indices)
    main = order[np.arange(counts.nnz) - counts.indptr[rows] < BODY_WORDS]
    body = csr_array((np.ones(len(main), np.uint8), (rows[main], counts.indices[main])), shape=counts.shape)
    gists = body.maximum(day.title_counts.astype(bool) * np.uint8(TITLE_WEIGHT)).T.tocsr()
    used = np.flatnonzero(np.diff(gists.indptr))
    outlets = Counter(day.sources)
    return DaySummary(
        int(day.days[0]) if len(day) else 0,
        day.word_ids[used],
        gists[used],
        list(outlets),
        np.array(list(outlets.values()), np.int32),
    )


class Baseline:
    def __init__(self, today: DaySummary, earlier: Sequence[DaySummary]) -> None:
        self.days = [day for day in earlier if 0 < today.day - day.day <= BASELINE_DAYS and day.gists.shape[1]]
        self.ages = np.array([today.day - day.day for day in self.days], np.int64)
        self.sizes = np.array([day.gists.shape[1] for day in self.days], np.float64)
        self.same_weekday = self.ages % 7 == 0
        self.ready = bool(self.same_weekday.any())
        usual = np.median(self.sizes[self.same_weekday]) if self.ready else 0
        self.volume = float(max(today.gists.shape[1], usual))

    def word_articles(self, word_ids: NDArray[np.int64]) -> Floats:
        return np.array([values_at(day.word_ids, np.diff(day.gists.indptr), word_ids) for day in self.days], np.float64)

    def matches(self, word_ids: NDArray[np.int64], queries: csr_array) -> Floats:
        counts = []
        for day in self.days:
            places, found = places_of(day.word_ids, word_ids)
            counts.append((day.gists[places].T @ queries[found] >= 1).sum(axis=0))
        return np.array(counts, np.float64)

    def expected(self, counts: Floats) -> Floats:
        shares = counts / self.sizes[:, None]
        steady = (counts.sum(axis=0) + UNSEEN) / self.sizes.sum()
        padded = counts / np.maximum(self.sizes, 0.5 * np.median(self.sizes))[:, None]
        recent = RECENT * (padded * FADE ** np.arange(len(counts))[::-1, None]).max(axis=0)
        weekly = np.sort(shares[self.same_weekday], axis=0)[-2:][0]
        return np.asarray(self.volume * np.maximum.reduce([steady, recent, weekly]))

    def outlet_limits(self, outlets: Sequence[str]) -> Floats:
        articles: Counter[str] = Counter()
        for day in self.days:
            articles.update(dict(zip(day.outlets, day.outlet_articles.tolist(), strict=True)))
        return 1 + OUTLET_SHARE * np.array([articles[outlet] for outlet in outlets]) / len(self.days)
