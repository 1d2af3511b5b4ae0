"""A story's score, as a product of parts that an editor can read. docs/methods/stories.md gives the reasons."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.stories.casts import USUAL_AGREEMENT, name_agreement, names_in, one_outlet_share, published
from app.analysis.stories.matrices import (
    Floats,
    heaviest,
    ones,
    row_maxima,
    row_norms,
    scale_rows,
    unit_rows,
    with_values,
)
from app.analysis.stories.vectors import WeekVectors

_FOCUS_POWER = 0.7
_VARIETY_POWER = 0.5
_UNNAMED = 0.3
_NAMED_POWER = 0.2
_NO_CAST = 0.15
_CAST_POWER = 0.75
_LEADING_WORDS = 8
_LEAST_SHARE = 0.01
_PROFILE_WORDS = 1000


def score_parts(week: Corpus, members: csr_array, weighed: WeekVectors) -> dict[str, Floats]:
    """Each part for each story. `members` marks the stories' independent articles."""
    articles = np.diff(members.indptr).astype(float)
    voices, breadth = _outlets(week, members)
    sums = members @ weighed.vectors
    leading = heaviest(sums, _LEADING_WORDS)
    words = members @ ones(week.counts)
    return {
        "articles": articles,
        "independence": voices / articles,
        "breadth": breadth,
        "novelty": _weighted_mean(sums, weighed.novelty).clip(min=_LEAST_SHARE),
        "standing": 1 + _weighted_mean(leading, weighed.familiarity),
        "named": (_UNNAMED + _most_named(week, leading, words) / articles) ** _NAMED_POWER,
        "cast": _cast(week, members),
        "focus": (row_norms(sums) / articles).clip(min=_LEAST_SHARE) ** _FOCUS_POWER,
        # A vocabulary grows about as the square root of the text.
        "variety": (np.diff(words.indptr) / words.sum(axis=1) * np.sqrt(articles)) ** _VARIETY_POWER,
    }


def _weighted_mean(stories: csr_array, values: Floats) -> Floats:
    """The mean of the words' values in each story, by their squared weights."""
    return np.asarray(unit_rows(stories).power(2) @ values, float)


def _most_named(week: Corpus, leading: csr_array, holders: csr_array) -> Floats:
    """The most articles of each story that have the same name, among its leading words."""
    return row_maxima(names_in(week, leading) * holders)[1]


def _cast(week: Corpus, members: csr_array) -> Floats:
    """Only within an outlet: different outlets choose and shorten one event's names differently."""
    agreement = (_NO_CAST + name_agreement(week, members)) / (_NO_CAST + USUAL_AGREEMENT)
    return np.asarray(agreement ** (_CAST_POWER * one_outlet_share(week, members)))


def _outlets(week: Corpus, members: csr_array) -> tuple[Floats, Floats]:
    """The articles with an outlet's repeats discounted, and the effective number of unlike outlets."""
    outlets = published(week)
    by_outlet = members @ outlets.T
    # n articles count as √n, but an outlet that is the whole collection cannot be repeating itself more than others.
    powers = (1 + np.diff(outlets.indptr) / len(week)) / 2
    voices = with_values(by_outlet, by_outlet.data ** powers[by_outlet.indices])
    totals = voices.sum(axis=1)
    profiles = unit_rows(heaviest((outlets @ ones(week.counts)).sqrt(), _PROFILE_WORDS))
    return totals, 1 / row_norms(scale_rows(voices, 1 / totals) @ profiles) ** 2
