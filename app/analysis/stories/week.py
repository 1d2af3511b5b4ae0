"""A week's stories: group the articles, rank the groups, and describe each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.analysis.corpus import Corpus
from app.analysis.stories.grouping import group
from app.analysis.stories.matrices import membership
from app.analysis.stories.reprints import originals
from app.analysis.stories.scoring import score_parts
from app.analysis.stories.vectors import weigh
from app.analysis.totals import Totals

MOST_STORIES = 300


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
    """The best first. `background` holds other weeks' daily totals, and may be empty."""
    if len(week) < 2 or not week.words:
        return []
    columns, vectors, novelty = weigh(week, background)
    original = originals(week)
    independent = original == np.arange(len(week))
    groups = np.full(len(week), -1)
    groups[independent] = group(vectors[independent])
    count = int(groups.max()) + 1
    members = membership(groups, count)
    sums = members @ vectors
    parts = score_parts(week, members, sums, novelty)
    scores = np.prod(list(parts.values()), axis=0)
    everyone = membership(groups[original], count)
    order = np.argsort(-scores, kind="stable")
    stories = []
    for index in order[np.diff(everyone.indptr)[order] > 1][:MOST_STORIES]:
        rows = everyone.indices[everyone.indptr[index] : everyone.indptr[index + 1]]
        cells = slice(sums.indptr[index], sums.indptr[index + 1])
        top = np.argsort(-sums.data[cells])[:20]
        signature = {week.words[columns[c]]: float(w) for c, w in zip(sums.indices[cells][top], sums.data[cells][top])}
        keywords = list(signature)[:8]
        stories.append(
            Story(rows.tolist(), " ".join(keywords[:3]), keywords, float(scores[index]),
                  {name: float(part[index]) for name, part in parts.items()}, signature, rows[independent[rows]].tolist())
        )
    return stories
