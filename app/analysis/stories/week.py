"""A week's stories: group the articles, rank the groups, and describe each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.morphemes import Flags, Ints
from app.analysis.stories.grouping import group
from app.analysis.stories.headlines import order_articles
from app.analysis.stories.labels import Wording, describe
from app.analysis.stories.matrices import heaviest, membership, ones, only, row
from app.analysis.stories.reprints import originals
from app.analysis.stories.scoring import score_parts
from app.analysis.stories.vectors import weigh
from app.analysis.totals import Totals

MOST_STORIES = 300
_SIGNATURE_WORDS = 20
_CHANCE_ARTICLES = 3  # so many may have one word in common and nothing to do with each other


@dataclass(frozen=True)
class Story:
    rows: list[int]  # the best headline first, then by centrality
    label: str
    keywords: list[str]
    score: float  # the product of `parts`
    parts: dict[str, float]
    signature: dict[str, float]
    independent: list[int]  # the rows that are no reprint of another


def find_stories(week: Corpus, background: Sequence[Totals]) -> list[Story]:
    """The best first. `background` holds other weeks' totals, by day or by week, and may be empty."""
    if len(week) < 2 or not week.words:
        return []
    original = originals(week)
    independent = original == np.arange(len(week))
    weighed = weigh(week, background, independent)
    vectors = weighed.vectors
    groups = np.full(len(week), -1)
    groups[independent] = group(vectors[independent])
    groups = groups[original]

    candidates = np.flatnonzero(np.bincount(groups) > 1)
    if not len(candidates):
        return []
    members = membership(np.where(independent, groups, -1), len(week))[candidates]
    parts = score_parts(week, members, weighed)
    best = np.argsort(-np.prod(list(parts.values()), axis=0), kind="stable")[:MOST_STORIES]

    members = membership(groups, len(week))[candidates[best]]
    weights = _shared_words(week, members, only(members, independent[members.indices]) @ vectors)
    ordered = order_articles(week, members, vectors, weights)
    leading = heaviest(weights, _SIGNATURE_WORDS)
    signatures = [_signature(week, leading, place) for place in range(len(best))]
    descriptions = describe([_wording(week, independent, *story) for story in zip(ordered, signatures, strict=True)])

    stories = []
    for index, rows, signature, (label, keywords) in zip(best, ordered, signatures, descriptions, strict=True):
        own = {name: float(part[index]) for name, part in parts.items()}
        if len(signature) > 1 or (signature and len(rows) > _CHANCE_ARTICLES):
            score = math.prod(own.values())
            stories.append(
                Story(rows.tolist(), label, keywords, score, own, signature, rows[independent[rows]].tolist())
            )
    return stories


def _shared_words(week: Corpus, members: csr_array, sums: csr_array) -> csr_array:
    """Each story's weights for the words that two of its articles or more have, so that none is one article's text."""
    holders = members @ ones(week.counts)
    weights = sums * ones(only(holders, holders.data > 1))
    weights.sort_indices()
    return weights


def _signature(week: Corpus, leading: csr_array, story: int) -> dict[str, float]:
    columns, weights = row(leading, story)
    order = np.argsort(-weights, kind="stable")
    shares = weights[order].astype(float) / np.linalg.norm(weights)
    return dict(zip(vocabulary.pick(week.words, columns[order]), shares.round(4).tolist(), strict=True))


def _wording(week: Corpus, independent: Flags, rows: Ints, signature: dict[str, float]) -> Wording:
    counted = week.title_counts.indptr[rows + 1] > week.title_counts.indptr[rows]
    # Reprints share every word of a headline, so they are compared only where there is little else.
    distinct = counted & independent[rows]
    return Wording(vocabulary.pick(week.titles, rows[distinct if distinct.sum() > 2 else counted]), signature)
