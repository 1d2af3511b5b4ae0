"""Articles as vectors in which the words that are new this week weigh most."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.lookup import places_of
from app.analysis.morphemes import Flags, Ints
from app.analysis.stories.matrices import Floats, heaviest, membership, ones, only, unit_rows, with_values
from app.analysis.totals import Totals

_WORDS_AN_ARTICLE = 40
_SMOOTHING = 0.6  # articles
# The most that one event can add to a word's count when its rarity is judged.
_EVENT_ARTICLES = 20
_EVENT_SHARE = 0.02
_ORDINARY_WEIGHT = 1.2
_BODY_WEIGHT = 0.6  # of a word that is not in the title
_TWIN_POWER = 0.3
_WEEKS_POWER = 0.75
_DAYS_POWER = 0.5
_ENOUGH_BACKGROUND = 500  # articles
# With no other weeks to go by, this much of what is spread evenly over the week is taken to be routine.
_ROUTINE_SHARE = 0.7


class WeekVectors(NamedTuple):
    vectors: csr_array  # [N, V]; rows had length 1 before the words of one article alone were dropped
    novelty: Floats  # [V] the share of a word's articles that is beyond the usual
    familiarity: Floats  # [V] the share of the background's weeks that have the word


def weigh(week: Corpus, background: Sequence[Totals], independent: Flags) -> WeekVectors:
    """Only `independent` articles count towards the weights, so reprints make no word look new."""
    present = ones(week.counts[independent])
    size = present.shape[0]
    articles = present.sum(axis=0).astype(float).clip(min=1)
    before, sizes = _by_week(week, background)
    expected = _usual_share(before, sizes, _WEEKS_POWER) * size
    if (missing := 1 - sizes.sum() / min(size, _ENOUGH_BACKGROUND)) > 0:
        dates, places = np.unique(week.days[independent], return_inverse=True)
        days = membership(places, len(dates))
        even = _usual_share((days @ present).toarray(), days.sum(axis=1), _DAYS_POWER) * size
        expected += missing * (_ROUTINE_SHARE * even - expected)

    # An event that fills the week must not make its own words common.
    counted = articles.clip(max=expected + max(_EVENT_ARTICLES, _EVENT_SHARE * size))
    rarity = np.log((1 + size + sizes.sum()) / (before.sum(axis=0) + counted))
    excess = ((articles + _SMOOTHING) / (expected + _SMOOTHING)).clip(min=1)
    weights = rarity * (_ORDINARY_WEIGHT + np.log(excess)) / np.where(articles > 1, _twins(present) ** _TWIN_POWER, 1)

    prominence = _BODY_WEIGHT * with_values(week.counts, np.sqrt(week.counts.data))
    prominence += (1 - _BODY_WEIGHT) * ones(week.title_counts)
    vectors = with_values(prominence, prominence.data * weights[prominence.indices])
    vectors = unit_rows(heaviest(vectors, _WORDS_AN_ARTICLE))
    familiarity = np.count_nonzero(before, axis=0) / max(len(sizes), 1)
    shared = np.bincount(week.counts.indices) > 1
    return WeekVectors(only(vectors, shared[vectors.indices]), 1 - 1 / excess, familiarity)


def _by_week(week: Corpus, background: Sequence[Totals]) -> tuple[Floats, Floats]:
    """For each week of the background: the articles with each of this week's words, and all its articles."""
    weeks = defaultdict(list)
    for day in sorted(background, key=lambda day: day.day):
        if day.articles:
            weeks[(day.day - int(week.days[0])) // 7].append(day)
    seen = np.zeros((len(weeks), len(week.words)), np.float32)
    for index, days in enumerate(weeks.values()):
        for day in days:
            here, there = places_of(week.word_ids, day.word_ids)
            seen[index, here] += day.word_articles[there]
    return seen, np.array([sum(day.articles for day in days) for days in weeks.values()], np.float32)


def _usual_share(seen: Floats, sizes: Floats, power: float) -> Floats:
    """A power mean over periods: one big week does not make a word usual, so a running story stays news."""
    roots: Floats = ((seen**power * sizes[:, None] ** (1 - power)).sum(axis=0) / max(sizes.sum(), 1)).astype(float)
    return roots ** (1 / power)


def _twins(present: csr_array) -> Ints:
    """How many words are in exactly the same articles as each, as the parts of one long name are."""
    _, places = vocabulary.distinct(np.random.default_rng(0).random(present.shape[0]) @ present)
    return np.bincount(places)[places]
