"""A story's score, as a product of parts that an editor can read. docs/methods/stories.md gives the reasons."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.stories.matrices import (
    Floats,
    entry_rows,
    heaviest,
    membership,
    ones,
    row_norms,
    scale_rows,
    unit_rows,
    with_values,
)

_BREADTH_POWER = 0.8
_NOVELTY_POWER = 1.2
_FOCUS_POWER = 0.5
_VARIETY_POWER = 0.5
_SURGE_POWER = 0.0
_TV = 0
_LEAST_SHARE = 0.01
_PROFILE_WORDS = 1000
_SURGE_SECONDS = 36 * 3600


def score_parts(week: Corpus, members: csr_array, sums: csr_array, novelty: Floats) -> dict[str, Floats]:
    """Each part for each story. `members` marks the stories' independent articles; `sums` adds up their vectors."""
    articles = np.diff(members.indptr).astype(float)
    voices, breadth = _outlets(week, members)
    energy = with_values(sums, sums.data**2)
    new_share = (energy @ novelty) / row_norms(sums) ** 2
    words = members @ ones(week.title_counts if _TV else week.counts)
    return {
        "articles": articles,
        "independence": voices / articles,
        "breadth": breadth**_BREADTH_POWER,
        "novelty": new_share.clip(min=_LEAST_SHARE) ** _NOVELTY_POWER,
        "focus": (row_norms(sums) / articles).clip(min=_LEAST_SHARE) ** _FOCUS_POWER,
        # A vocabulary grows about as the square root of the text.
        "variety": (np.diff(words.indptr) / words.sum(axis=1).clip(min=1) * np.sqrt(articles)) ** _VARIETY_POWER,
        "surge": (_busiest(week, members) / articles) ** _SURGE_POWER,
    }


def _outlets(week: Corpus, members: csr_array) -> tuple[Floats, Floats]:
    """The articles with an outlet's repeats discounted, and the effective number of unlike outlets."""
    numbers: dict[str, int] = {}
    outlets = np.array([numbers.setdefault(source, len(numbers)) for source in week.sources])
    published = membership(outlets, len(numbers))
    by_outlet = members @ published.T
    # n articles count as √n, but an outlet that is the whole collection cannot be repeating itself more than others.
    powers = (1 + np.bincount(outlets) / len(week)) / 2
    voices = with_values(by_outlet, by_outlet.data ** powers[by_outlet.indices])
    totals = voices.sum(axis=1)
    profiles = unit_rows(heaviest((published @ ones(week.counts)).sqrt(), _PROFILE_WORDS))
    return totals, 1 / row_norms(scale_rows(voices, 1 / totals) @ profiles) ** 2


def _busiest(week: Corpus, members: csr_array) -> Floats:
    """The most articles that each story has within `_SURGE_SECONDS`."""
    moments = np.sort(entry_rows(members) << 32 | (week.times - week.times[0])[members.indices])
    following = moments.searchsorted(moments + _SURGE_SECONDS) - np.arange(len(moments))
    return np.maximum.reduceat(following, members.indptr[:-1]).astype(float)
