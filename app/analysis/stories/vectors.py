"""Articles as vectors in which the words that are new this week weigh most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.morphemes import Ints
from app.analysis.stories.matrices import Floats, heaviest, only, scale_rows, unit_rows, with_values
from app.analysis.totals import Totals

_WORDS_AN_ARTICLE = 40
_SMOOTHING = 1.0
_ORDINARY_WEIGHT = 0.3
_BODY = 0.6
_ROOT = 0.5
_TWIN = 0.25
_IDF = 1.0
_P = 1.0
_LONE = 1.0


class WeekVectors(NamedTuple):
    """Over the words that two articles or more have; `columns` are their places in the corpus."""

    columns: Ints
    vectors: csr_array  # [N, len(columns)]; rows had length 1 before the other words were dropped
    novelty: Floats  # the share of a word's articles that is beyond the usual


def weigh(week: Corpus, background: Sequence[Totals]) -> WeekVectors:
    articles = np.bincount(week.counts.indices, minlength=len(week.words))
    before, usual_share = _usual(week, background)
    expected = usual_share * len(week)
    rarity = np.log((1 + len(week) + sum(day.articles for day in background)) / (before + articles))
    excess = np.log((articles + _SMOOTHING) / (expected + _SMOOTHING)).clip(min=0)
    weights = rarity**_IDF * (_ORDINARY_WEIGHT + excess) ** _P / np.where(articles > 1, _twins(week) ** _TWIN, _LONE)

    everywhere = with_values(week.counts, _BODY * np.sqrt(week.counts.data))
    prominence = everywhere + with_values(week.title_counts, np.full(week.title_counts.nnz, 1 - _BODY))
    vectors = with_values(prominence, prominence.data * weights[prominence.indices])
    vectors = unit_rows(heaviest(vectors, _WORDS_AN_ARTICLE))
    columns = np.flatnonzero(articles > 1)
    novelty = (1 - (expected + 0.5) / (articles + 0.5)).clip(min=0)
    return WeekVectors(columns, vectors[:, columns], novelty[columns])


def _usual(week: Corpus, background: Sequence[Totals]) -> tuple[Floats, Floats]:
    """Each word's articles in the background, and its usual share of a week's articles."""
    weeks: dict[int, list[Totals]] = {}
    for day in background:
        if day.articles:
            weeks.setdefault((day.day - int(week.days[0])) // 7, []).append(day)
    before, roots = np.zeros((2, len(week.words)))
    total = sum(day.articles for day in background)
    for days in weeks.values():
        seen = sum(vocabulary.look_up(day.word_ids, day.word_articles, week.word_ids) for day in days)
        size = sum(day.articles for day in days)
        before += seen
        roots += (seen / size) ** _ROOT * size / total
    return before, roots ** (1 / _ROOT)


def _twins(week: Corpus) -> Ints:
    """How many words are in exactly the same articles as each, as the parts of one long name are."""
    marks = np.random.default_rng(0).random(len(week))
    sums = np.bincount(week.counts.indices, np.repeat(marks, np.diff(week.counts.indptr)))
    _, places = vocabulary.distinct(sums)
    return np.bincount(places)[places]
