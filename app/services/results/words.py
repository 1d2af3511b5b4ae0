"""A word's history, computed on request from the word index."""

from collections.abc import Collection as Many
from datetime import date

from pydantic import Field
from sqlalchemy import Connection, func, select

from app.analysis import kleinberg
from app.analysis.words import canonical_word, word_id
from app.db.tables import article_words, day_counts
from app.services.collections import Collection
from app.services.models import base_rates
from app.services.paging import Paging
from app.services.results.freshness import Results, freshness
from app.services.schema import ALL_DAYS, Period, View

LONGEST_FILLED_GAP = 366


class WordDay(View):
    day: date
    articles: int = Field(0, description="r: the articles with the word.")
    total_articles: int = Field(0, description="d: all of the day's articles.")
    bw: float = 0
    state: int = 0


class BurstPeriod(View):
    first_day: date
    last_day: date
    weight: float


class WordHistory(Results[WordDay]):
    word: str = Field(description="The word as it is stored and counted.")
    p0: float
    periods: list[BurstPeriod]


def calendar(known: Many[date], period: Period) -> list[date]:
    """The known days of the period, and the empty ones between them. A gap of over a year is left out."""
    ordered = sorted(known)
    filled = ordered[:1]
    for day in ordered[1:]:
        gap = (day - filled[-1]).days
        filled += [*Period.before(day, gap - 1), day] if 1 < gap <= LONGEST_FILLED_GAP else [day]
    return [day for day in filled if day in period]


def word_history(
    db: Connection, collection: Collection, typed: str, paging: Paging, period: Period = ALL_DAYS
) -> WordHistory:
    word, settings = canonical_word(typed, collection.dictionary), collection.settings
    sizes = select(*day_counts.c["day", "articles"]).where(day_counts.c.collection_id == collection.id)
    totals: dict[date, int] = dict(db.execute(sizes.where(day_counts.c.articles > 0).order_by(day_counts.c.day)).all())
    uses = select(article_words.c.day, func.count()).group_by(article_words.c.day)
    uses = uses.where(
        article_words.c.collection_id == collection.id, article_words.c.word_ids.contains([word_id(word)])
    )
    counts = dict(db.execute(uses).all())

    days, relevant = list(totals), [counts.get(day, 0) for day in totals]
    p0 = _stored_rate(db, collection, word) or sum(relevant) / (sum(totals.values()) or 1)
    found = kleinberg.word_history(
        relevant, list(totals.values()), p0, settings.s, settings.gamma, settings.gamma_log_n
    )
    known = {
        day: WordDay(day=day, articles=count, total_articles=totals[day], bw=weight, state=state)
        for day, count, weight, state in zip(days, relevant, found.weights, found.states, strict=True)
    }
    periods = [BurstPeriod(first_day=days[p.first], last_day=days[p.last], weight=p.weight) for p in found.periods]
    page, cursor = paging.cut(calendar(known, period), (relevant, totals, p0))
    return WordHistory(
        word=word,
        p0=p0,
        periods=[one for one in periods if one.first_day <= period.last and one.last_day >= period.first],
        items=[known.get(day) or WordDay(day=day, state=_state_in(periods, day)) for day in page],
        next_cursor=cursor,
        **freshness(db, collection, period),
    )


def _state_in(periods: list[BurstPeriod], day: date) -> int:
    return int(any(one.first_day <= day <= one.last_day for one in periods))


def _stored_rate(db: Connection, collection: Collection, word: str) -> float | None:
    """p0 is kept with the model, so that tomorrow's articles leave yesterday's figures alone."""
    if collection.model_id is None:
        return None
    rates = base_rates(db, collection.model_id)
    place = int(rates.word_ids.searchsorted(word_id(word)))
    is_known = place < len(rates.word_ids) and rates.word_ids[place] == word_id(word)
    return int(rates.word_articles[place]) / rates.articles if is_known else None
