"""Word counts of a day or a longer period, without the articles."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.analysis import vocabulary

_DAYS_AT_ONCE = 32


@dataclass(frozen=True)
class Totals:
    day: int  # the first, for a period
    articles: int
    word_ids: NDArray[np.int64]  # ascending
    word_articles: NDArray[np.int32]
    occurrences: NDArray[np.int32]


def add(totals: Iterable[Totals]) -> Totals:
    """The sum, taken a few days at a time so that memory follows the vocabulary and not the number of days."""
    pending: list[Totals] = []
    for day in totals:
        pending.append(day)
        if len(pending) > _DAYS_AT_ONCE:
            pending = [_sum(pending)]
    return _sum(pending)


def _sum(totals: list[Totals]) -> Totals:
    none = np.empty(0, np.int32)
    ids = np.concatenate([none, *(day.word_ids for day in totals)], dtype=np.int64)
    examples, places = vocabulary.distinct(ids)
    word_articles = np.concatenate([none, *(day.word_articles for day in totals)])
    occurrences = np.concatenate([none, *(day.occurrences for day in totals)])
    return Totals(
        day=min((day.day for day in totals), default=0),
        articles=sum(day.articles for day in totals),
        word_ids=ids[examples],
        word_articles=np.bincount(places, word_articles).astype(np.int32),
        occurrences=np.bincount(places, occurrences).astype(np.int32),
    )
