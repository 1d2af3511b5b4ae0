"""What a day leaves for later days to be compared with, and what those earlier days lead us to expect."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.lookup import places_of
from app.analysis.stories.matrices import heaviest, ones, with_values
from app.analysis.vocabulary import look_up

Floats = NDArray[np.float64]

BASELINE_DAYS = 56
WEEK = 7
BODY_WORDS = 24
IN_TITLE, IN_BODY = 4, 3  # a word's weight in a gist
SMALL_DAY = 100  # articles; below this, a handful of them make a large share by chance alone
UNSEEN_ARTICLES = 3  # added to every baseline, so that a short one is a cautious one
WEEKDAY_WEEKS = 3
OUTLET_LIMIT = 0.05  # of its usual output: the most that one outlet adds to a flare-up, beyond its first article


@dataclass(frozen=True)
class DaySummary:
    day: int
    word_ids: NDArray[np.int64]  # ascending
    gists: csr_array  # uint8 [words, articles]
    outlets: list[str]
    outlet_articles: NDArray[np.int32]

    @property
    def articles(self) -> int:
        return int(self.gists.shape[1])


def summarise(day: Corpus) -> DaySummary:
    """Cut each article down to its gist, the title and the body's main words, so that length earns it nothing."""
    lengths = np.fromiter(map(len, day.words), np.float32, len(day.words))
    # Of equally frequent words, the longer is the more specific.
    main = heaviest(
        with_values(day.counts, day.counts.data + (lengths / (lengths + 1))[day.counts.indices]), BODY_WORDS
    )
    gists = (ones(main) * IN_BODY).maximum(ones(day.title_counts) * IN_TITLE).astype(np.uint8).T.tocsr()
    used = np.flatnonzero(np.diff(gists.indptr))
    outlets = Counter(day.sources)
    return DaySummary(
        day=int(day.days[0]) if len(day) else 0,
        word_ids=day.word_ids[used],
        gists=gists[used],
        outlets=list(outlets),
        outlet_articles=np.array(list(outlets.values()), np.int32),
    )


class Baseline:
    """Today and the earlier days that have articles, newest first. The first `recent` of them lie within a week."""

    def __init__(self, today: DaySummary, earlier: Sequence[DaySummary]) -> None:
        known = [day for day in reversed(earlier) if day.articles and 0 < today.day - day.day <= BASELINE_DAYS]
        self.days = [today, *known]
        self.ages = np.array([today.day - day.day for day in self.days])
        self.sizes = np.array([day.articles for day in self.days])
        self.recent = int(np.count_nonzero(self.ages < WEEK))
        self.peers = [self._same_weekdays(age) for age in self.ages[: self.recent]]
        # Until this weekday has been seen, its regular columns cannot be told from news.
        self.ready = len(self.peers[0]) > 0
        # A day in progress is measured against a whole one, so that its first articles are no large share.
        self.volumes = self.sizes.astype(np.float64)
        self.volumes[0] = max(today.articles, np.median(self.sizes[self.peers[0]]) if self.ready else 0)
        volume = float(self.volumes[0])
        self.scale = max(volume, SMALL_DAY * (volume / SMALL_DAY) ** 0.25)

    def _same_weekdays(self, age: int) -> NDArray[np.int64]:
        """The latest earlier days of that weekday, but for those that a gap in the feed cut short."""
        days = np.flatnonzero((self.ages > age) & (self.ages % WEEK == age))
        return days[2 * self.sizes[days] >= np.median(self.sizes[days])][:WEEKDAY_WEEKS] if len(days) else days

    def word_articles(self, word_ids: NDArray[np.int64]) -> Floats:
        """[days, words]"""
        return np.array([look_up(day.word_ids, np.diff(day.gists.indptr), word_ids) for day in self.days], np.float64)

    def gists(self, word_ids: NDArray[np.int64], days: int) -> csr_array:
        """[words, articles] of the newest `days` days, with 1 for a word of the title."""
        words, articles, weights = [], [], []
        for day, first_article in zip(self.days[:days], self.sizes.cumsum() - self.sizes, strict=False):
            places, found = places_of(day.word_ids, word_ids)
            ends = day.gists.indptr[places + 1]
            lengths = ends - day.gists.indptr[places]
            entries = np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())
            words.append(np.repeat(found, lengths))
            articles.append(day.gists.indices[entries] + first_article)
            weights.append(day.gists.data[entries])
        cells = np.concatenate(words), np.concatenate(articles)
        shape = len(word_ids), self.sizes[:days].sum()
        return csr_array((np.concatenate(weights) / np.float32(IN_TITLE), cells), shape=shape)

    def expected(self, counts: Floats) -> Floats:
        """From counts [days, series], the sum expected over the newest 1, 2, … `recent` days.

        It is the greater of two forecasts: by all the days before that window, and by the same weekdays.
        """
        recent = self.volumes[: self.recent, None]
        before = counts.sum(axis=0) - counts[: self.recent].cumsum(axis=0)
        steady = (before + UNSEEN_ARTICLES) / (self.volumes.sum() - recent.cumsum(axis=0)) * recent.cumsum(axis=0)
        shares = counts / self.sizes[:, None]
        # The second highest share: what happened once is no rhythm. A weekday not seen before is its own forecast.
        weekly = [
            np.sort(shares[peers], axis=0)[-2:][0] if len(peers) else shares[day]
            for day, peers in enumerate(self.peers)
        ]
        return np.asarray(np.maximum(steady, (weekly * recent).cumsum(axis=0)))

    def outlets(self, sources: Sequence[str]) -> tuple[NDArray[np.int64], Floats]:
        """Each source's outlet, and the most articles that each outlet can count for.

        Outlet 0 stands for all sources that had not been seen twice a fortnight ago. New ones thus have little say
        until their routine has entered the weekday forecast.
        """
        articles: Counter[str] = Counter()
        days: Counter[str] = Counter()
        for day, age in zip(self.days[self.recent :], self.ages[self.recent :], strict=True):
            articles.update(dict(zip(day.outlets, day.outlet_articles.tolist(), strict=True)))
            if age >= 2 * WEEK:
                days.update(day.outlets)
        settled = [source for source in dict.fromkeys(sources) if days[source] > 1]
        numbers = {source: number for number, source in enumerate(settled, 1)}
        passing = sum(count for source, count in articles.items() if days[source] <= 1)
        shares = np.array([passing, *(articles[source] for source in settled)]) / articles.total()
        limits = 1 + OUTLET_LIMIT * max(self.scale, SMALL_DAY) * shares
        return np.array([numbers.get(source, 0) for source in sources]), limits
