"""Finding articles by their text, day and section."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

from pydantic import AwareDatetime, TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, Select, any_, func, literal_column, select, tuple_

from app.analysis.words import canonical_word, normalise, query_words, word_id
from app.db.bulk import among
from app.db.tables import article_words, articles, day_counts, days
from app.services.articles import Article, to_article
from app.services.collections import Collection
from app.services.paging import Page, Paging, write_cursor
from app.services.schema import ALL_DAYS, Day, Id, Period
from app.services.sections import EVERY_SECTION, Section, in_section

Query = Select[*tuple[Any, ...]]
Rows = Sequence[Row[*tuple[Any, ...]]]

FIRST_WINDOW_DAYS, WINDOW_GROWTH = 4, 6
_POSITION = TypeAdapter(tuple[Day, AwareDatetime, Id])
_TIME_ORDER = (articles.c.day, articles.c.published_at, articles.c.key)
_WRITTEN_ONE_WAY = re.compile("(?:[ぁ-ゖ一-鿿](?![\u3099\u309a]))+")  # kanji, and hiragana with no voicing mark


def search(
    db: Connection,
    collection: Collection,
    paging: Paging,
    text: str | None = None,
    period: Period = ALL_DAYS,
    section: Section = EVERY_SECTION,
) -> Page[Article]:
    """Newest first. Every space-separated term of `text` must occur, in any width or case."""
    query = select(articles).where(period.holds(articles.c.day), *in_section(collection.settings, section))
    if position := paging.position(_POSITION):
        query = query.where(tuple_(*_TIME_ORDER) < position)
        period = Period(min(period.first, position[0]), min(period.last, position[0]))
    wanted = paging.limit + 1
    query = query.order_by(*(column.desc() for column in _TIME_ORDER)).limit(wanted)
    ours = query.where(articles.c.collection_id == collection.id)

    words = {term: query_words(term, collection.dictionary) for term in (text or "").split()}
    rows: Rows
    if any(words.values()):
        # Articles that the index does not have yet are read through.
        found = [*_indexed(db, collection, query, words, period, wanted), *_unindexed(db, collection, ours, [*words])]
        rows = sorted({row.key: row for row in found}.values(), key=_position, reverse=True)
    else:
        rows = db.execute(ours.where(*map(_contains, words))).all()
    page = rows[: paging.limit]
    cursor = write_cursor(_position(page[-1])) if len(rows) > len(page) else None
    return Page(items=[to_article(collection, row) for row in page], next_cursor=cursor)


def _position(row: Row[*tuple[Any, ...]]) -> tuple[Any, ...]:
    return row.day, row.published_at, row.key


def _contains(term: str) -> ColumnElement[bool]:
    text, plain = articles.c.title + "\n" + articles.c.body, normalise(term)
    folded = func.lower(func.normalize(text, literal_column("NFKC")))
    # Folding is slow, so it is done only where a part of the term that it cannot change is there.
    part = max(_WRITTEN_ONE_WAY.findall(unicodedata.normalize("NFD", plain)), key=len, default="")
    if_folded = func.strpos(folded, plain) > 0
    return (func.strpos(text, term) > 0) | ((func.strpos(text, part) > 0) & if_folded)


def _indexed(
    db: Connection, collection: Collection, query: Query, words: dict[str, list[str]], period: Period, wanted: int
) -> Rows:
    ids = [word_id(word) for found in words.values() for word in found]
    holders = select(article_words.c.key).where(
        article_words.c.collection_id == collection.id, *(article_words.c.word_ids.overlap([id_, ~id_]) for id_ in ids)
    )
    phrases = [term for term, found in words.items() if found != [canonical_word(term, collection.dictionary)]]
    query = query.where(*map(_contains, phrases))
    rows: list[Row[*tuple[Any, ...]]] = []
    for window in _windows(db, collection, period):
        # An array and not a join, which is planned as a quadratic loop while the statistics lag a load.
        keys = func.array(holders.where(window.holds(article_words.c.day)).scalar_subquery())
        rows += db.execute(query.where(articles.c.key == any_(keys), window.holds(articles.c.day)))
        if len(rows) >= wanted:
            break
    return rows


def _windows(db: Connection, collection: Collection, period: Period) -> Iterator[Period]:
    """Ever longer stretches, the newest first, so that a common word's page costs a few days and not the archive."""
    span = select(func.min(days.c.day), func.max(days.c.day))
    first, last = db.execute(span.where(days.c.collection_id == collection.id, period.holds(days.c.day))).one()
    length = FIRST_WINDOW_DAYS
    while last and last >= first:
        window = Period(last - timedelta(min(length - 1, (last - first).days)), last)
        yield window
        last, length = window.first - timedelta(1), length * WINDOW_GROWTH


def _unindexed(db: Connection, collection: Collection, query: Query, terms: list[str]) -> Rows:
    counted = func.coalesce(day_counts.c.revision, 0)
    with_counts = days.outerjoin(
        day_counts, (day_counts.c.collection_id == days.c.collection_id) & (day_counts.c.day == days.c.day)
    )
    behind = select(days.c.day, counted).select_from(with_counts)
    behind = behind.where(days.c.collection_id == collection.id, days.c.pending > 0, days.c.revision > counted)
    counted_at: dict[date, int] = dict(db.execute(behind).all())
    if not counted_at:
        return []
    unindexed = among(articles.c.day, counted_at) & (articles.c.revision > min(counted_at.values()))
    return db.execute(query.where(unindexed, *map(_contains, terms))).all()
