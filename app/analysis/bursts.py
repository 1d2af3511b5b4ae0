"""A day's topic bursts: the paper's bz, wadai's own score, and the alarms that either raises."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from app.analysis.baseline import BASELINE_DAYS, DaySummary, Floats, summarise
from app.analysis.corpus import Corpus
from app.analysis.flareups import FlareUp, find_flare_ups
from app.analysis.kleinberg import burst_weights
from app.analysis.lookup import places_of
from app.analysis.stories.matrices import ones
from app.analysis.topics.types import DayTopics
from app.analysis.totals import Totals
from app.analysis.vocabulary import look_up

__all__ = ["BASELINE_DAYS", "THRESHOLDS", "Alarm", "BurstOptions", "DayBursts", "DaySummary", "detect", "summarise"]

THRESHOLDS = {"score": 0.51, "burst": 0.5}
ALARM_WORDS = 10
EVIDENCE_SHARE = 0.25  # of the bursting words' weight in the article that has most of it


@dataclass(frozen=True)
class BurstOptions:
    alarm_by: Literal["score", "burst"] = "score"
    threshold: float | None = None
    s: float = 2.0
    common_word_cutoff: float = 0.015


@dataclass(frozen=True)
class Alarm:
    topic: int
    score: float
    words: list[tuple[str, float]]
    """The words behind the alarm, each with its part of the measure that raised it."""
    rows: list[int]
    """The evidence, the best headline first."""


@dataclass(frozen=True)
class DayBursts:
    burst: list[float]
    score: list[float]
    alarms: list[Alarm]


def detect(
    day: Corpus,
    earlier: Sequence[DaySummary],
    topics: DayTopics,
    mixtures: NDArray[np.float32],
    base_rates: Totals,
    options: BurstOptions,
) -> DayBursts:
    """Score each topic on this day. `base_rates` and the options' constants serve bz alone.

    `earlier` is in ascending order. It may end with this day's own summary, which saves making it again.
    """
    weights = _word_weights(day, topics, base_rates, options)
    burst = np.einsum("w,wz->z", weights, topics.probabilities).tolist()
    threshold = THRESHOLDS[options.alarm_by] if options.threshold is None else options.threshold
    alarming = threshold if options.alarm_by == "score" else THRESHOLDS["score"]
    flare_ups = _by_topic(find_flare_ups(day, earlier), mixtures, alarming)
    score = [flare_ups[topic].score if topic in flare_ups else 0.0 for topic in range(len(burst))]

    if options.alarm_by == "score":
        alarms = [Alarm(topic, up.score, up.words, up.rows) for topic, up in flare_ups.items() if up.score >= threshold]
    else:
        topic_of = np.where(mixtures.any(axis=1), mixtures.argmax(axis=1), -1)
        alarms = [
            Alarm(topic, score[topic], *_burst_evidence(day, topics, topic, weights, topic_of))
            for topic in sorted(range(len(burst)), key=lambda topic: -burst[topic])
            if burst[topic] >= threshold and burst[topic] > 0
        ]
    return DayBursts(burst, score, alarms)


def _word_weights(day: Corpus, topics: DayTopics, base_rates: Totals, options: BurstOptions) -> Floats:
    """bw for each word of the topics, those absent today included."""
    today = look_up(day.word_ids, np.bincount(day.counts.indices, minlength=len(day.words)), topics.word_ids)
    p0 = look_up(base_rates.word_ids, base_rates.word_articles, topics.word_ids) / max(base_rates.articles, 1)
    return np.where(p0 > options.common_word_cutoff, 0, burst_weights(today, len(day), p0, options.s))


def _by_topic(flare_ups: list[FlareUp], mixtures: NDArray[np.float32], alarming: float) -> dict[int, FlareUp]:
    """The strongest first, with a topic each. So that none silences another, the `alarming` share out all topics."""
    shares = np.array([up.score * mixtures[up.rows].mean(axis=0) for up in flare_ups]).reshape(-1, mixtures.shape[1])
    topics = shares.argmax(axis=1)
    strong = min(sum(up.score >= alarming for up in flare_ups), mixtures.shape[1])
    topics[:strong] = linear_sum_assignment(shares[:strong], maximize=True)[1]
    taken: dict[int, FlareUp] = {}
    for flare_up, own_shares, topic in zip(flare_ups, shares, topics.tolist(), strict=True):
        if own_shares.any():
            taken.setdefault(topic, flare_up)
    return taken


def _burst_evidence(
    day: Corpus, topics: DayTopics, topic: int, weights: Floats, topic_of: NDArray[np.int64]
) -> tuple[list[tuple[str, float]], list[int]]:
    """The words that add most to bz, and the topic's articles that carry them; failing those, any that do."""
    parts = weights * topics.probabilities[:, topic]
    top = np.argsort(-parts, kind="stable")[: min(ALARM_WORDS, np.count_nonzero(parts > 0))]
    columns, found = places_of(day.word_ids, topics.word_ids[top])
    carried = (ones(day.counts[:, columns]) + ones(day.title_counts[:, columns])) @ parts[top[found]]
    if carried[topic_of == topic].any():
        carried *= topic_of == topic
    rows = np.argsort(-carried, kind="stable")[: np.count_nonzero(carried > EVIDENCE_SHARE * carried.max())]
    return [(topics.words[word], float(parts[word])) for word in top], rows.tolist()
