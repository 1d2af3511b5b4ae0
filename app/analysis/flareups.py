"""A day's flare-ups: groups of articles on one event, scored by how far they outnumber their like on earlier days.

Each begins from a seed, a title word that is surprisingly common. The seed grows into a query, and that one query
counts the event's articles today and on every earlier day.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.analysis.baseline import IN_TITLE, Baseline, DaySummary, Floats, summarise
from app.analysis.corpus import Corpus
from app.analysis.queries import Queries, grow_queries, matches
from app.analysis.stories.casts import name_agreement, one_outlet_share
from app.analysis.stories.headlines import order_articles
from app.analysis.stories.matrices import entry_rows, membership, ones, only, row
from app.analysis.vocabulary import pick

FEWEST_ARTICLES = 2
SEEDS = 64
FULL_MATCH = 0.5  # an article that holds less of the query counts in proportion
STRAY = 0.15  # an article that resembles the others less than this only shares a word with them
UNRELATED, ONE_EVENT = 0.2, 0.35  # the mean resemblance at which a large group's cohesion is 0, and 1
SMALL_GROUP = 0.4  # divided by the size, added to ONE_EVENT: a few articles are more easily alike by chance
MARGIN, MARGIN_SHARE = 0.4, 0.002  # articles added to what is expected, so that a rise from nothing is finite
NOVELTY_SCALE = 1.5
PEAK_DISCOUNT, PEAK_FADE = 0.85, 0.9
ONE_CAST, LEAST_CAST = 0.1, 0.25  # the floor spares a storm that names town after town
OVERLAP = 0.1  # a group that shares more of its articles with stronger ones retells them


@dataclass(frozen=True)
class FlareUp:
    score: float
    words: list[tuple[str, float]]  # their weights sum to the score
    rows: list[int]  # the best headline first


def find_flare_ups(day: Corpus, summaries: Sequence[DaySummary]) -> list[FlareUp]:
    """The strongest first. No two share an article."""
    stored = [summary for summary in summaries if summary.articles and summary.day in day.days[:1]]
    today = stored[0] if stored else summarise(day)
    baseline = Baseline(today, summaries)
    titled = np.bincount(entry_rows(today.gists), today.gists.data == IN_TITLE, len(today.word_ids))
    seeds = np.flatnonzero(titled >= FEWEST_ARTICLES)
    if not baseline.ready or not len(seeds):
        return []
    word_counts = baseline.word_articles(today.word_ids)
    promise = _surprise(word_counts[:, seeds], baseline) * _rise(word_counts[:, seeds], baseline)
    seeds = seeds[np.argsort(-promise, kind="stable")[:SEEDS]]
    queries = grow_queries(seeds, word_counts, baseline)

    used = np.unique(queries.weights.indices)
    found = matches(queries.weights[:, used], baseline.gists(today.word_ids[used], len(baseline.days)))
    is_today = found.indices < len(day)
    found = only(found, ~is_today | (queries.resemblance[entry_rows(found), found.indices * is_today] >= STRAY))
    members = ones(found[:, : len(day)])
    scores = _scores(found, members, queries.resemblance, word_counts[:, seeds], baseline, day.sources)
    scored = np.flatnonzero(scores > 0)
    scores[scored] *= _cast(day, members[scored])
    return _distinct_flare_ups(day, today, queries, members, scores)


def _scores(
    found: csr_array,
    members: csr_array,
    resemblance: Floats,
    seed_counts: Floats,
    baseline: Baseline,
    sources: Sequence[str],
) -> Floats:
    """From the matches [seeds, articles of all days] and today's `members`: reach × novelty × rise × cohesion."""
    by_day = np.repeat(np.arange(len(baseline.days)), baseline.sizes)
    counts = np.zeros_like(seed_counts)
    np.add.at(counts, (by_day[found.indices], entry_rows(found)), np.minimum(found.data / FULL_MATCH, 1))

    size = np.diff(members.indptr).clip(min=1)
    outlet_of, limits = baseline.outlets(sources)
    by_outlet = (members @ membership(outlet_of, len(limits)).T).toarray()
    independent = (limits * (1 - (1 - 1 / limits) ** by_outlet)).sum(axis=1) / size

    # The query was chosen to fit today's articles, which flatters it. The seed word alone must be as surprising.
    surprise = np.minimum(_surprise(counts, baseline, independent), _surprise(seed_counts, baseline))
    reach = 100 * counts[0] * independent / baseline.scale
    novelty = np.tanh(surprise / (NOVELTY_SCALE * reach.clip(min=1e-9)))
    alike = (members * resemblance).sum(axis=1) / size
    cohesion = ((alike - UNRELATED) / (ONE_EVENT + SMALL_GROUP / size - UNRELATED)).clip(0, 1)
    return np.asarray(reach * novelty * _rise(counts, baseline) * cohesion)


def _cast(day: Corpus, members: csr_array) -> Floats:
    """1, unless an outlet's titles each name other people and places."""
    agreement = (name_agreement(day, members) / ONE_CAST).clip(LEAST_CAST, 1)
    return np.asarray(agreement ** one_outlet_share(day, members), float)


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


def _distinct_flare_ups(
    day: Corpus, today: DaySummary, queries: Queries, members: csr_array, scores: Floats
) -> list[FlareUp]:
    """Several seeds lead to the same event: the strongest takes its articles."""
    holders = members @ ones(today.gists).T
    shared = queries.weights * (holders >= FEWEST_ARTICLES)
    groups = np.full(len(day), -1)
    kept: list[int] = []
    for seed in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)].tolist():
        rows, _ = row(members, seed)
        # Articles with a single word in common meet by chance every day.
        if len(row(shared, seed)[0]) > 1 and (groups[rows] >= 0).mean() <= OVERLAP:
            groups[rows[groups[rows] < 0]] = len(kept)
            kept.append(seed)
    if not kept:
        return []

    columns = day.word_ids.searchsorted(today.word_ids)
    to_corpus = membership(columns, len(day.words)).T
    vectors, centres = queries.vectors @ to_corpus, queries.centres[kept] @ to_corpus
    flare_ups = []
    for seed, rows in zip(kept, order_articles(day, membership(groups, len(kept)), vectors, centres), strict=True):
        words, weights = row(shared, seed)
        parts = zip(pick(day.words, columns[words]), (weights * scores[seed] / weights.sum()).tolist(), strict=True)
        flare_ups.append(FlareUp(float(scores[seed]), _whole_words(dict(parts)), rows.tolist()))
    return flare_ups


def _whole_words(query: dict[str, float]) -> list[tuple[str, float]]:
    """The query's words, the heaviest first, with each compound taking in its parts."""
    merged: dict[str, float] = {}
    for word, weight in query.items():
        whole = max((other for other in query if word in other), key=len)
        merged[whole] = merged.get(whole, 0) + weight
    return sorted(merged.items(), key=lambda item: -item[1])
