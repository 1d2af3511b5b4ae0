"""The weekly ranking of Yamanouchi, Nagai and Sakai: words by MF-ib, pairs by 2TF-ib, and stories by both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.pairs import DayPairs, RankedPair
from app.analysis.stable import PAPER, Floats, StableFit, count_shares, fit_stable, mf
from app.analysis.stories.matrices import ones, only, row
from app.analysis.totals import Totals, add
from app.analysis.vocabulary import look_up, pick
from app.analysis.words import normalise, word_id

FLOOR_SHARE = 0.0005  # of the week's occurrences: about what the paper's floor is in its own weeks
FEWEST_OCCURRENCES = 2
BOTTOM_SHARE = 0.0002  # of the background's occurrences
PAIRS_A_DAY = 20


@dataclass(frozen=True)
class RankingOptions:
    mf_floor: float | None = None
    bottom_word: str | None = None
    """Goes before `bottom_rank`. In a week whose background lacks the word, the rank or the rule decides."""
    bottom_rank: int | None = None


@dataclass(frozen=True)
class RankedWord:
    word: str
    count: int
    articles: int
    mf: float
    ib: float
    mf_ib: float
    tf_idf: float


@dataclass(frozen=True)
class Bottom:
    """Rank and count are 0 without a background. The word is None if the week does not use it."""

    rank: int
    count: int
    word: str | None


@dataclass(frozen=True)
class WordScores:
    """For every word of the week, in the corpus's order and whatever the floor."""

    articles: NDArray[np.int64]
    mf_ib: Floats
    pair_ib: Floats
    tf_idf: Floats


@dataclass(frozen=True)
class WeekWords:
    words: list[RankedWord]
    pairs: list[RankedPair]
    fit: StableFit | None
    """None for a week too small to fit; MF then uses the paper's parameters."""
    distribution: list[tuple[int, float, float]]
    """Each count, with the observed and the fitted share of the words that have it."""
    mf_floor: float
    bottom: Bottom
    scores: WordScores


@dataclass(frozen=True)
class PaperScore:
    mf_ib: float
    two_tf_ib: float
    paper_score: float
    tf_idf: float
    word: str | None
    pair: tuple[str, str] | None


def word_ib(background: NDArray[np.int64], k: int) -> Floats:
    """k / t for the words down to the bottom word, whose count is k; otherwise 1."""
    return np.divide(k, background, out=np.ones(len(background)), where=background >= max(k, 1))


def pair_ib(background: NDArray[np.int64], k: int) -> Floats:
    """k / (t + k) for the words down to the bottom word; otherwise 1."""
    return np.divide(k, background + k, out=np.ones(len(background)), where=background >= max(k, 1))


def paper_score(mf_ib: float, two_tf_ib: float) -> float:
    return 2 * mf_ib + two_tf_ib


def rank_words(week: Corpus, background: Sequence[Totals], options: RankingOptions) -> WeekWords:
    size = len(week.words)
    counts = np.bincount(week.counts.indices, week.counts.data, size).astype(np.int64)
    articles = np.bincount(week.counts.indices, minlength=size)
    fit = fit_stable(counts)
    law = fit or PAPER
    word_mf = mf(counts, law)

    before = add(background)
    bottom = _bottom(week, before, options)
    usual = look_up(before.word_ids, before.occurrences, week.word_ids)
    ib = word_ib(usual, bottom.count)
    all_articles = articles + look_up(before.word_ids, before.word_articles, week.word_ids)
    tf_idf: Floats = counts.astype(np.float64) * np.log((len(week) + before.articles) / all_articles)
    scores = WordScores(articles, word_mf * ib, pair_ib(usual, bottom.count), tf_idf)

    if options.mf_floor is None:
        least = max(FEWEST_OCCURRENCES, round(FLOOR_SHARE * counts.sum()))
        # MF falls before it rises, so the floor alone could let the rarest words in.
        ranked = np.flatnonzero(counts >= least)
        floor = float(word_mf[ranked].min() if len(ranked) else mf([least], law)[0])
    else:
        floor = options.mf_floor
        ranked = np.flatnonzero((word_mf >= floor) & (counts >= FEWEST_OCCURRENCES))
    columns = (counts, articles, word_mf, ib, scores.mf_ib, tf_idf)
    words = [RankedWord(week.words[word], *(column[word].item() for column in columns)) for word in ranked]
    words = sorted(_without_fragments(words), key=lambda word: (-word.mf_ib, word.word))

    distinct, frequency = np.unique(counts, return_counts=True)
    shares = zip(distinct.tolist(), (frequency / size).tolist(), count_shares(distinct, law).tolist(), strict=True)
    pairs = [pair for _, day in _days(week, scores) for pair in day.top(PAIRS_A_DAY)]
    return WeekWords(words, pairs, fit, list(shares), floor, bottom, scores)


def score_stories(week_words: WeekWords, week: Corpus, stories: Sequence[Sequence[int]]) -> list[PaperScore]:
    """Score each story, given as rows of the week, by the best word and the best pair that are mostly its own."""
    scores = week_words.scores
    rows = np.fromiter(chain.from_iterable(stories), np.int64)
    members = csr_array((np.ones(len(rows)), rows, np.cumsum([0, *map(len, stories)])), (len(stories), len(week)))
    pairs: list[RankedPair | None] = [None] * len(stories)
    for day_rows, day in _days(week, scores):
        on_day = members[:, day_rows]
        for story, best in enumerate(pairs):
            pairs[story] = day.best_of(row(on_day, story)[0], best.two_tf_ib if best else 0.0) or best

    holders = members @ ones(week.counts)
    owned = only(holders, (2 * holders.data > scores.articles[holders.indices]) & (holders.data >= FEWEST_OCCURRENCES))
    results = []
    for story, pair in enumerate(pairs):
        own = row(owned, story)[0]
        mf_ib, word = max(((float(scores.mf_ib[word]), week.words[word]) for word in own), default=(0.0, None))
        two_tf_ib, words = (pair.two_tf_ib, pair.words) if pair else (0.0, None)
        tf_idf = float(scores.tf_idf[own].max(initial=0))
        results.append(PaperScore(mf_ib, two_tf_ib, paper_score(mf_ib, two_tf_ib), tf_idf, word, words))
    return results


def _without_fragments(words: list[RankedWord]) -> list[RankedWord]:
    """Leave out a word that occurs only inside a longer one: it has the same counts and adds nothing."""
    fragments = {
        (word.word[start:end], word.count, word.articles)
        for word in words
        for start, end in combinations(range(len(word.word) + 1), 2)
        if end - start < len(word.word)
    }
    return [word for word in words if (word.word, word.count, word.articles) not in fragments]


def _days(week: Corpus, scores: WordScores) -> Iterator[tuple[NDArray[np.int64], DayPairs]]:
    for day in np.unique(week.days).tolist():
        rows = np.flatnonzero(week.days == day)
        yield rows, DayPairs(day, week.counts[rows], week.words, scores.pair_ib)


def _bottom(week: Corpus, background: Totals, options: RankingOptions) -> Bottom:
    if not len(background.word_ids):
        return Bottom(0, 0, None)
    order = np.argsort(-background.occurrences, kind="stable")
    ids, counts = background.word_ids[order], background.occurrences[order]
    word = normalise(options.bottom_word or "")
    named = np.flatnonzero(ids == word_id(word))
    if len(named):
        return Bottom(int(named[0]) + 1, int(counts[named[0]]), word)
    by_rule = np.count_nonzero(counts >= max(BOTTOM_SHARE * counts.sum(), FEWEST_OCCURRENCES))
    rank = int(np.clip(options.bottom_rank or by_rule, 1, len(ids)))
    spellings = pick(week.words, np.flatnonzero(week.word_ids == ids[rank - 1]))
    return Bottom(rank, int(counts[rank - 1]), spellings[0] if spellings else None)
