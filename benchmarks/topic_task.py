"""The input that every topic model gets, and the one function that scores them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from app.analysis.corpus import Corpus, concatenate
from app.analysis.topics.coherence import TOP_WORDS, coherence
from app.analysis.topics.describe import top_rows
from app.analysis.topics.team import Team
from app.analysis.topics.types import Floats
from app.analysis.vocabulary import pick

LEAST_ARTICLES = 5
MOST_WORDS = 10_000
HELD_OUT_SHARE = 0.1
FOLD_IN_ALPHA = 0.1
FOLD_IN_STEPS = 50


@dataclass(frozen=True)
class Task:
    days: list[Corpus]  # the training tokens; every day has the same V words as columns
    held_out: list[csr_array]
    topic_count: int

    @property
    def size(self) -> int:
        return len(self.days[0].words)

    def corpora(self) -> list[Corpus]:
        """The days as the service stores them, each with its own words only."""
        own = [np.unique(day.counts.indices) for day in self.days]
        return [
            replace(day, word_ids=day.word_ids[columns], words=pick(day.words, columns), counts=day.counts[:, columns])
            for day, columns in zip(self.days, own, strict=True)
        ]

    def bags(self) -> list[list[list[tuple[int, int]]]]:
        """For each day and article, its (word, count) pairs."""
        rows = [day.counts.tolil() for day in self.days]
        return [[list(zip(*bag, strict=True)) for bag in zip(day.rows, day.data, strict=True)] for day in rows]


class Fitted(NamedTuple):
    seconds: float  # CPU time of the fit alone
    topics: Floats  # [T, V, K]


class Scores(NamedTuple):
    perplexity: float
    coherence: float  # the mean over days of each day's topics
    period_coherence: float  # of the topics averaged over days


def make_task(days: Sequence[Corpus], topic_count: int) -> Task:
    """Hold out a tenth of the tokens, and keep the words that the rest has in enough articles."""
    whole = concatenate(days)
    held_out = whole.counts.copy()
    held_out.data = np.random.default_rng(0).binomial(held_out.data, HELD_OUT_SHARE).astype(np.int32)
    training = whole.counts - held_out
    articles = np.bincount(training.indices, minlength=len(whole.words))
    common = np.argsort(-articles, kind="stable")[:MOST_WORDS]
    columns = np.sort(common[articles[common] >= LEAST_ARTICLES])
    training, held_out = training[:, columns], held_out[:, columns]
    held_out.eliminate_zeros()
    words = pick(whole.words, columns)
    usable = np.diff(training.indptr) > 0
    by_day = [np.flatnonzero(usable & (whole.days == day)) for day in np.unique(whole.days[usable])]
    corpora = [
        replace(
            whole,
            keys=whole.keys[rows],
            days=whole.days[rows],
            word_ids=whole.word_ids[columns],
            words=words,
            counts=training[rows],
        )
        for rows in by_day
    ]
    return Task(corpora, [held_out[rows] for rows in by_day], topic_count)


def score(task: Task, topics: Floats) -> Scores:
    """Perplexity of the held-out tokens given the rest of their articles, and NPMI over all articles."""
    topics = topics / topics.sum(axis=1, keepdims=True)
    likelihood = 0.0
    for day, held_out, probabilities in zip(task.days, task.held_out, topics.astype(np.float64), strict=True):
        mixtures = np.ones((len(day), task.topic_count))
        for _ in range(FOLD_IN_STEPS):
            ratios = day.counts.astype(np.float64)
            ratios.data /= _chances(ratios, mixtures, probabilities)
            mixtures = mixtures * (ratios @ probabilities) + FOLD_IN_ALPHA
            mixtures /= mixtures.sum(axis=1, keepdims=True)
        likelihood += held_out.data @ np.log(_chances(held_out, mixtures, probabilities))
    perplexity = np.exp(-likelihood / sum(held_out.sum() for held_out in task.held_out))

    occurs = (vstack([day.counts for day in task.days]) + vstack(task.held_out)).astype(bool).astype(np.float32)

    def npmi(tables: Floats) -> float:
        columns, top = np.unique(np.vstack([top_rows(table, TOP_WORDS) for table in tables]), return_inverse=True)
        return coherence(top, [occurs[:, columns]], Team(1))

    return Scores(float(perplexity), npmi(topics), npmi(topics.mean(axis=0, keepdims=True)))


def _chances(counts: csr_array, mixtures: Floats, probabilities: Floats) -> Floats:
    entries = counts.tocoo()
    return np.einsum("ek,ek->e", mixtures[entries.row], probabilities[entries.col])
