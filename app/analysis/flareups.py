"""A day's flare-ups: groups of articles on one event, scored by how far they outnumber their like on earlier days."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.baseline import TITLE_WEIGHT, Baseline, DaySummary, Floats, summarise
from app.analysis.corpus import Corpus

SEEDS = 64
QUERY_WORDS = 12
MATCH = 0.3
ROUNDS = 2
OVERLAP = 0.4
VOLUME = 200.0
POWER = 0.5
EXTRA = 0.2


@dataclass(frozen=True)
class FlareUp:
    score: float
    words: list[tuple[str, float]]
    rows: list[int]


def find_flare_ups(day: Corpus, earlier: Sequence[DaySummary]) -> list[FlareUp]:
    today = summarise(day)
    baseline = Baseline(today, earlier)
    shared = np.flatnonzero(np.diff(today.gists.indptr) >= 2)
    if not baseline.ready or not len(shared):
        return []
    word_ids, gists = today.word_ids[shared], today.gists[shared]
    holds = gists.astype(bool).astype(np.float64)
    articles = holds.sum(axis=1)
    expected = baseline.expected(baseline.word_articles(word_ids))
    seeds = np.argsort(-_surprise(articles, expected), kind="stable")[:SEEDS]
    rarity = np.log1p(baseline.volume / (expected + EXTRA))

    members = holds[seeds].toarray().T > 0
    for _ in range(ROUNDS):
        inside = holds @ members
        size = np.maximum(members.sum(axis=0), 1)
        queries = np.maximum(inside - 1, 0) / size * (inside / articles[:, None]) ** POWER * rarity[:, None]
        queries *= queries >= np.sort(queries, axis=0)[-QUERY_WORDS:][0]
        queries /= np.maximum(MATCH * TITLE_WEIGHT * queries.sum(axis=0), 1e-9)
        fits = gists.T @ queries
        members = fits >= 1

    used = np.flatnonzero(queries.any(axis=1))
    usual = baseline.expected(baseline.matches(word_ids[used], csr_array(queries[used])))
    outlets, outlet_of = np.unique(day.sources, return_inverse=True)
    limits = baseline.outlet_limits(outlets.tolist())[:, None]
    by_outlet = np.zeros((len(outlets), len(seeds)))
    np.add.at(by_outlet, outlet_of, members)
    independent = (limits * (1 - (1 - 1 / limits) ** by_outlet)).sum(axis=0)
    size = np.maximum(members.sum(axis=0), 1)
    scores = _surprise(usual + (size - usual) * independent / size, usual + EXTRA) / (1 + baseline.volume / VOLUME)

    columns = np.searchsorted(day.word_ids, word_ids)
    taken = np.zeros(len(day), bool)
    flare_ups = []
    for seed in np.argsort(-scores, kind="stable"):
        rows = np.flatnonzero(members[:, seed])
        if scores[seed] <= 0 or len(rows) < 2 or taken[rows].mean() > OVERLAP:
            continue
        rows = rows[~taken[rows]]
        taken[rows] = True
        query = queries[:, seed]
        top = np.argsort(-query, kind="stable")[: min(np.count_nonzero(query), QUERY_WORDS)]
        words = [(day.words[columns[word]], float(scores[seed] * query[word] / query.sum())) for word in top]
        rows = rows[np.argsort(-fits[rows, seed], kind="stable")]
        flare_ups.append(FlareUp(float(scores[seed]), words, rows.tolist()))
    return flare_ups


def _surprise(observed: Floats, expected: Floats) -> NDArray[np.float64]:
    observed = np.maximum(observed, expected)
    return np.asarray(observed * np.log(observed / expected) - observed + expected)
