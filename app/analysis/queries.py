"""Growing a seed word into a query: a few weighted words that pick out one event's articles on any day."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.baseline import Baseline, Floats
from app.analysis.stories.matrices import heaviest, ones, only, row_norms, scale_rows, unit_rows, with_values

QUERY_WORDS = 6
ROUNDS = 3
DAILY_WEIGHT = 0.7  # an article's say in the query, for each day of its age
MATCH = 0.3  # of the query's weight, for an article to be on the event


@dataclass(frozen=True)
class Queries:
    """One row for each seed. The words are those of today's summary, and the articles today's."""

    weights: csr_array  # [seeds, words], each row summing to 1
    centres: csr_array  # [seeds, words]: the sum of the vectors of the week's matching articles
    vectors: csr_array  # [articles, words], of unit length
    resemblance: Floats  # [seeds, articles]: the cosine of an article and the rest of the centre


def matches(weights: csr_array, gists: csr_array) -> csr_array:
    """[seeds, articles]: the share of each query's weight that an article holds, where that is enough."""
    shares = weights @ gists
    return only(shares, shares.data >= MATCH)


def grow_queries(seeds: NDArray[np.int64], word_counts: Floats, baseline: Baseline) -> Queries:
    """Favour rare words that the week's articles on the event have and its other articles lack."""
    today = baseline.days[0]
    week = baseline.gists(today.word_ids, baseline.recent)
    before = word_counts[baseline.recent :].sum(axis=0)
    rarity = np.log1p(baseline.sizes[baseline.recent :].sum() / (before + 1))
    say = np.repeat(DAILY_WEIGHT**baseline.ages, baseline.sizes)[: week.shape[1]]
    by_article = week.T.tocsr()
    said = scale_rows(ones(by_article), say)
    everywhere = said.sum(axis=0)

    members = week[seeds]
    for _ in range(ROUNDS):
        shared = (ones(members) @ said).sorted_indices()
        worth = shared.data * np.sqrt(shared.data / everywhere[shared.indices]) * rarity[shared.indices]
        weights = heaviest(with_values(shared, worth), QUERY_WORDS)
        weights = scale_rows(weights, 1 / weights.sum(axis=1).clip(min=1e-9))
        members = matches(weights, week)

    vectors = unit_rows(with_values(by_article, by_article.data * rarity[by_article.indices]))
    centres = with_values(members, say[members.indices]) @ vectors
    vectors, own = vectors[: today.articles], ones(members[:, : today.articles]).toarray()
    dots = (centres @ vectors.T).toarray()
    rest = row_norms(centres)[:, None] ** 2 - 2 * own * dots + own
    return Queries(weights, centres, vectors, (dots - own) / np.sqrt(rest.clip(min=1e-4)))
