"""A day's flare-ups: groups of articles on one event, scored by how far they outnumber their like on earlier days.

Each begins from a seed, a title word that is surprisingly common. The seed grows into a query of a few weighted words,
and that one query counts the event's articles today and on every earlier day.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.baseline import IN_TITLE, Baseline, DaySummary, Floats, summarise
from app.analysis.corpus import Corpus
from app.analysis.stories.matrices import entry_rows, heaviest, ones, only, row, scale_rows, with_values

FEWEST_ARTICLES = 2
SEEDS = 64
QUERY_WORDS = 8
ROUNDS = 3
DAILY_WEIGHT = 0.7  # of an article in shaping the query, for each day of its age
MATCH = 0.3  # of the query's weight, for an article to be on the event
FULL_MATCH = 0.5
MARGIN, MARGIN_SHARE = 0.5, 0.002  # articles added to what is expected: a rise from nothing is not infinite
PEAK_DISCOUNT, PEAK_FADE = 0.8, 0.9
OVERLAP = 0.2
NOVELTY_SCALE = 1.5
COH = 1.0


@dataclass(frozen=True)
class FlareUp:
    score: float
    words: list[tuple[str, float]]
    rows: list[int]


def find_flare_ups(day: Corpus, earlier: Sequence[DaySummary]) -> list[FlareUp]:
    """The strongest first. No two share an article."""
    today = summarise(day)
    baseline = Baseline(today, earlier)
    titled = np.bincount(entry_rows(today.gists), today.gists.data == IN_TITLE, len(today.word_ids))
    candidates = np.flatnonzero(titled >= FEWEST_ARTICLES)
    if not baseline.ready or not len(candidates):
        return []
    counts = baseline.word_articles(today.word_ids[candidates])
    chosen = np.argsort(-_surprise(counts, baseline) * _rise(counts, baseline), kind="stable")[:SEEDS]
    queries = _grow_queries(candidates[chosen], today.word_ids, baseline)

    used = np.unique(queries.indices)
    fits = queries[:, used] @ baseline.gists(today.word_ids[used], len(baseline.days))
    fits = only(fits, fits.data >= MATCH)
    scores = _scores(fits, counts[:, chosen], baseline, day.sources)

    members = fits[:, : len(day)]
    words = [day.words[column] for column in day.word_ids.searchsorted(today.word_ids)]
    taken = np.zeros(len(day), bool)
    flare_ups = []
    for seed in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]:
        rows, fit = row(members, seed)
        rows = rows[np.lexsort((rows, -fit))]
        if len(rows) >= FEWEST_ARTICLES and taken[rows].mean() <= OVERLAP:
            rows = rows[~taken[rows]]
            taken[rows] = True
            query = {
                words[word]: float(weight * scores[seed]) for word, weight in zip(*row(queries, seed), strict=True)
            }
            flare_ups.append(FlareUp(float(scores[seed]), _whole_words(query), rows.tolist()))
    return flare_ups


def _grow_queries(seeds: NDArray[np.int64], word_ids: NDArray[np.int64], baseline: Baseline) -> csr_array:
    """[seeds, words], each row summing to 1: rare words that the week's articles on the event have and others lack."""
    week = baseline.gists(word_ids, baseline.recent)
    weights = np.repeat(DAILY_WEIGHT**baseline.ages, baseline.sizes)[: week.shape[1]]
    holds = with_values(week, weights[week.indices])
    everywhere, by_article = holds.sum(axis=1), holds.T.tocsr()
    rarity = np.zeros(len(word_ids))
    members = week[seeds]
    for _ in range(ROUNDS):
        shared = ones(members) @ by_article
        shared.sort_indices()
        if not rarity.any():
            before = baseline.word_articles(word_ids)[baseline.recent :].sum(axis=0)
            rarity = np.log1p(baseline.sizes[baseline.recent :].sum() / (before + 1))
        worth = shared.data * np.sqrt(shared.data / everywhere[shared.indices]) * rarity[shared.indices]
        queries = heaviest(with_values(shared, worth), QUERY_WORDS)
        queries = scale_rows(queries, 1 / queries.sum(axis=1).clip(min=1e-9))
        fits = queries @ week
        members = only(fits, fits.data >= MATCH)
    return queries


def _scores(fits: csr_array, seed_counts: Floats, baseline: Baseline, sources: Sequence[str]) -> Floats:
    """From the matches [seeds, articles of all days]: reach × novelty × rise × focus."""
    by_day = np.repeat(np.arange(len(baseline.days)), baseline.sizes)
    counts = np.zeros_like(seed_counts)
    np.add.at(counts, (by_day[fits.indices], entry_rows(fits)), np.minimum(fits.data / FULL_MATCH, 1))

    today = fits[:, : len(sources)]
    size = np.diff(today.indptr).clip(min=1)
    outlet_of, limits = baseline.outlets(sources)
    by_outlet = np.zeros((len(size), len(limits)))
    np.add.at(by_outlet, (entry_rows(today), outlet_of[today.indices]), 1)
    independent = (limits * (1 - (1 - 1 / limits) ** by_outlet)).sum(axis=1) / size

    # The query was chosen to fit today's articles, which flatters it. The seed word alone must be as surprising.
    surprise = np.minimum(_surprise(counts, baseline, independent), _surprise(seed_counts, baseline))
    reach = (100 * counts[0] * independent / baseline.scale).clip(min=1e-9)
    novelty = np.tanh(surprise / reach / NOVELTY_SCALE)
    focus = today.sum(axis=1) / size
    return np.asarray(reach * novelty * _rise(counts, baseline) * focus**COH)


def _surprise(counts: Floats, baseline: Baseline, independent: Floats | float = 1.0) -> Floats:
    """The Poisson log-likelihood ratio of the most surprising window of up to a week, per 100 articles a day."""
    expected = baseline.expected(counts)
    observed = expected + independent * (counts[: baseline.recent].cumsum(axis=0) - expected)
    expected += MARGIN + MARGIN_SHARE * baseline.scale
    observed = np.maximum(observed, expected)
    return np.asarray((observed * np.log(observed / expected) - observed + expected).max(axis=0) * 100 / baseline.scale)


def _rise(counts: Floats, baseline: Baseline) -> Floats:
    """1 for what is new today, little for what holds level, and 0 for what is past its peak of this week."""
    earlier = slice(1, baseline.recent)
    peak = (counts[earlier] * PEAK_FADE ** (baseline.ages[earlier, None] - 1)).max(axis=0, initial=0)
    return np.asarray(np.maximum(1 - PEAK_DISCOUNT * peak / counts[0].clip(min=1), 0))


def _whole_words(query: dict[str, float]) -> list[tuple[str, float]]:
    """The query's words, the heaviest first, with each compound taking in its parts."""
    merged: dict[str, float] = {}
    for word, weight in query.items():
        whole = max((other for other in query if word in other), key=len)
        merged[whole] = merged.get(whole, 0) + weight
    return sorted(merged.items(), key=lambda item: -item[1])
