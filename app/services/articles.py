"""Reading and searching articles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from pydantic import AwareDatetime, TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, Select, func, literal_column, select, tuple_

from app.analysis.words import canonical_word, normalise, query_words, word_id
from app.db.bulk import among, fetch_binary
from app.db.tables import article_words, articles, day_counts, days
from app.errors import NotFound
from app.services.collections import Collection
from app.services.paging import Page, Paging, write_cursor
from app.services.schema import ALL_DAYS, Day, Id, Period, View
from app.services.sections import EVERY_SECTION, Section, in_section

_POSITION = TypeAdapter(tuple[Day, AwareDatetime, Id])
_TIME_ORDER = (articles.c.day, articles.c.published_at, articles.c.key)
HEADLINE_CHARACTERS = 100


class Headline(View):
    """An article without its body. One that has no title is shown by its first words."""

    id: str
    published_at: datetime
    day: date
    title: str
    source: str | None
    url: str | None
    category: str | None


class Article(Headline):
    body: str


_title_or_opening = func.coalesce(func.nullif(articles.c.title, ""), func.left(articles.c.body, HEADLINE_CHARACTERS))
_headlines = select(
    articles.c.key,
    _title_or_opening.label("title"),
    *(articles.c[name] for name in Headline.model_fields if name != "title"),
)


def _article(collection: Collection, row: Row[*tuple[Any, ...]]) -> Article:
    return Article(**dict(row._mapping, published_at=row.published_at.astimezone(collection.settings.zone)))


class Facts(NamedTuple):
    """What tallies need to know of an article."""

    key: int
    id: str
    published_at: datetime
    day: date
    source: str | None
    category: str | None


def facts(
    db: Connection, collection: Collection, keys: Iterable[int], section: Section = EVERY_SECTION
) -> dict[int, Facts]:
    """Of those of the articles that are in the section."""
    query = select(*articles.c[Facts._fields]).where(among(articles.c.key, keys))
    return {row[0]: Facts(*row) for row in fetch_binary(db, query.where(*in_section(collection.settings, section)))}


def headlines(db: Connection, collection: Collection, keys: Iterable[int]) -> dict[int, Headline]:
    zone = collection.settings.zone
    return {
        row.key: Headline(**dict(row._mapping, published_at=row.published_at.astimezone(zone)))
        for row in db.execute(_headlines.where(among(articles.c.key, keys)))
    }


def outlets(collection: Collection, some: Iterable[Facts]) -> list[str]:
    """The one with the most articles first."""
    counts = Counter(collection.settings.outlet(article.source) for article in some if article.source)
    return [source for source, _ in counts.most_common()]


def by_keys(db: Connection, collection: Collection, keys: Sequence[int], paging: Paging) -> Page[Article]:
    shown, cursor = paging.cut(keys, keys)
    rows = {row.key: row for row in db.execute(select(articles).where(among(articles.c.key, shown)))}
    return Page(items=[_article(collection, rows[key]) for key in shown], next_cursor=cursor)


def get_article(db: Connection, collection: Collection, article_id: str) -> Article:
    query = select(articles).where(articles.c.collection_id == collection.id, articles.c.id == article_id)
    if (row := db.execute(query).first()) is None:
        raise NotFound(f"There is no article {article_id!r}.", code="article_not_found")
    return _article(collection, row)


def search(
    db: Connection,
    collection: Collection,
    paging: Paging,
    text: str | None = None,
    period: Period = ALL_DAYS,
    section: Section = EVERY_SECTION,
) -> Page[Article]:
    """Newest first. Every space-separated term of `text` must occur, in any width or case."""
    query = select(articles).where(articles.c.collection_id == collection.id, period.holds(articles.c.day))
    query = query.where(*in_section(collection.settings, section))
    if position := paging.position(_POSITION):
        query = query.where(tuple_(*_TIME_ORDER) < position)
        period = Period(min(period.first, position[0]), min(period.last, position[0]))
    query = query.order_by(*(column.desc() for column in _TIME_ORDER)).limit(paging.limit + 1)

    terms = (text or "").split()
    rows = _matching(db, collection, query, terms, period) if terms else db.execute(query).all()
    page = rows[: paging.limit]
    cursor = write_cursor((page[-1].day, page[-1].published_at, page[-1].key)) if len(rows) > len(page) else None
    return Page(items=[_article(collection, row) for row in page], next_cursor=cursor)


def _contains(term: str) -> ColumnElement[bool]:
    text = articles.c.title + "\n" + articles.c.body
    folded = func.lower(func.normalize(text, literal_column("NFKC")))
    return (func.strpos(text, term) > 0) | (func.strpos(folded, normalise(term)) > 0)


def _matching(
    db: Connection, collection: Collection, query: Select[*tuple[Any, ...]], terms: list[str], period: Period
) -> Sequence[Row[*tuple[Any, ...]]]:
    """The word index narrows the search. Articles that it does not have yet are read through."""
    words = {term: query_words(term, collection.dictionary) for term in terms}
    as_written = query.where(*map(_contains, terms))
    if not any(words.values()):
        return db.execute(as_written).all()

    indexed = select(article_words.c.key).where(
        article_words.c.collection_id == collection.id,
        period.holds(article_words.c.day),
        *(article_words.c.word_ids.overlap([id_, ~id_]) for found in words.values() for id_ in map(word_id, found)),
    )
    phrases = [term for term in terms if words[term] != [canonical_word(term, collection.dictionary)]]
    rows = db.execute(query.where(articles.c.key.in_(indexed), *map(_contains, phrases))).all()

    counted = func.coalesce(day_counts.c.revision, 0)
    with_counts = days.outerjoin(
        day_counts, (day_counts.c.collection_id == days.c.collection_id) & (day_counts.c.day == days.c.day)
    )
    behind = select(days.c.day, counted).select_from(with_counts)
    behind = behind.where(days.c.collection_id == collection.id, days.c.pending > 0, days.c.revision > counted)
    if not (counted_at := dict(db.execute(behind).all())):
        return rows
    unindexed = among(articles.c.day, counted_at) & (articles.c.revision > min(counted_at.values()))
    found = {row.key: row for row in (*rows, *db.execute(as_written.where(unindexed)))}
    return sorted(found.values(), key=lambda row: (row.day, row.published_at, row.key), reverse=True)
