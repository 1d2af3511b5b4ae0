"""Fitting a topic model, carrying it forward, and reading it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.topics import daily, dtm, kernels, online_lda
from app.analysis.topics.coherence import sample_coherence
from app.analysis.topics.daily import topics_on
from app.analysis.topics.slices import Slice, cut, team_for_brief_steps
from app.analysis.topics.start import first_totals
from app.analysis.topics.team import Team
from app.analysis.topics.types import DayState, DayTopics, Fit, FitOptions, Floats, TopicModel, WordIds
from app.errors import Invalid

__all__ = ["METHODS", "advance", "fit", "mixtures", "overall", "topics_on"]

METHODS = {"dtm": dtm.learn, "online_lda": online_lda.learn}

ALPHA = 0.05
CHAIN_VARIANCE = 0.02
MOST_WORDS = 16_000
HELD_OUT_SHARE = 0.02
TREND_DAYS = 3  # the trend weighs as much as this many typical days of a topic
LEAST_TREND = 200  # words
READING_SHARE = 0.15  # of the progress


def fit(days: Sequence[Corpus], options: FitOptions, progress: Callable[[float], None], threads: int) -> Fit:
    """Fit one Corpus a day, in ascending order. `days` is read twice, and only compact arrays are kept."""
    word_ids, articles = _commonest_words(days, lambda share: progress(share * READING_SHARE / 2))
    if not len(word_ids):
        raise Invalid("A topic model needs at least one article with a word in it.", code="no_words")
    slices, words = _read(days, word_ids, lambda share: progress((1 + share) * READING_SHARE / 2))
    sizes = [len(day) for day in slices]
    topic_count = min(options.topics or default_topic_count(sizes), len(word_ids), sum(sizes))
    daily_words = np.median(np.repeat([int(day.entries.weights.sum()) for day in slices], sizes))
    with Team(threads) as team:
        brief = team_for_brief_steps(slices, team)
        brief.each(lambda day: day.hold_out(HELD_OUT_SHARE, len(word_ids), options.seed), slices)
        totals = first_totals(slices, word_ids, articles, topic_count, options.seed, team)
        blank = TopicModel(
            method=options.method,
            topic_count=topic_count,
            alpha=options.alpha or ALPHA,
            chain_variance=options.chain_variance or CHAIN_VARIANCE,
            seed=options.seed,
            word_ids=word_ids,
            words=words,
            totals=totals,
            chains=totals[:0],
            trend_weight=float(max(TREND_DAYS * daily_words / topic_count, LEAST_TREND)),
        )
        model, states, held_out, rounds = METHODS[options.method](
            blank, slices, lambda share: progress(READING_SHARE + share * (0.95 - READING_SHARE)), team
        )
        coherence = sample_coherence(overall(model), slices, brief)
    hidden = sum(len(day.held_out) for day in slices)
    perplexity = math.exp(-held_out / hidden) if hidden else None
    progress(1.0)
    return Fit(model, {state.day: state for state in states}, perplexity, coherence, rounds)


def default_topic_count(daily_articles: Sequence[int]) -> int:
    """About three times the root of a typical article's day, in steps so coarse that a retrain seldom changes it."""
    typical = float(np.median(np.repeat(daily_articles, daily_articles)))
    wanted = min(3 * math.sqrt(typical), sum(daily_articles) / 8)
    return min((2, 4, 8, 16, 32, 64, 128), key=lambda count: abs(math.log(count / wanted)))


def advance(model: TopicModel, previous: DayState | None, day: Corpus) -> DayState:
    """Carry the topics over one more day, new words included."""
    today = cut(day, model.word_ids, 1)
    if previous and not len(day):
        today = replace(today, day=previous.day + 1)
    return daily.carry_forward(model, previous, today)[0]


def overall(model: TopicModel) -> DayTopics:
    """The topics of the whole period."""
    table = model.totals.dense((len(model.word_ids), model.topic_count)) + kernels.SMOOTHING
    table /= table.sum(axis=0, dtype=np.float64).astype(np.float32)
    return DayTopics(model.word_ids, model.words, table)


def mixtures(model: TopicModel, topics: DayTopics, day: Corpus) -> Floats:
    """Each article's shares of the topics [N, K]; zeros for an article with no known word."""
    known = cut(day, topics.word_ids, math.inf).entries
    result = np.empty((len(day), model.topic_count), np.float32)
    table, mass = topics.probabilities[known.rows], np.ones(model.topic_count, np.float32)
    kernels.sweep(known, table, mass, np.float32(model.alpha), kernels.FROZEN, result)
    return result


def _commonest_words(days: Sequence[Corpus], progress: Callable[[float], None]) -> tuple[WordIds, NDArray[np.int64]]:
    """The vocabulary, and the number of articles with each word."""
    ids, counts = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    waiting = 0
    for index, day in enumerate(days, 1):
        ids.append(day.word_ids)
        counts.append(np.bincount(day.counts.indices, minlength=len(day.word_ids)))
        waiting += len(day.word_ids)
        # Merging only when the lists have doubled keeps both time and memory linear.
        if waiting > max(len(ids[0]), 1_000_000) or index == len(days):
            every_id = np.concatenate(ids)
            examples, places = vocabulary.distinct(every_id)
            ids, counts = [every_id[examples]], [np.bincount(places, np.concatenate(counts)).astype(np.int64)]
            waiting = 0
        progress(index / len(days))
    kept = np.sort(np.argsort(-counts[0], kind="stable")[: min(MOST_WORDS, np.count_nonzero(counts[0]))])
    return ids[0][kept], counts[0][kept]


def _read(
    days: Sequence[Corpus], word_ids: WordIds, progress: Callable[[float], None]
) -> tuple[list[Slice], list[str]]:
    """The days that have articles, and the vocabulary's spellings."""
    slices, words = [], [""] * len(word_ids)
    is_spelt = np.zeros(len(word_ids) + 1, bool)
    is_spelt[-1] = True
    for index, day in enumerate(days, 1):
        if len(day):
            # A rare word in a single article of its day tells nothing about any other.
            slices.append(cut(day, word_ids, 2))
            rows = slices[-1].entries.rows[~is_spelt[slices[-1].entries.rows]]
            is_spelt[rows] = True
            for row, place in zip(rows.tolist(), day.word_ids.searchsorted(word_ids[rows]).tolist(), strict=True):
                words[row] = day.words[place]
        progress(index / len(days))
    return slices, words
