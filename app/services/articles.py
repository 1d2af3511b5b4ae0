"""Reading articles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select

from app.db.bulk import among, fetch_binary
from app.db.tables import articles
from app.errors import NotFound
from app.services.collections import Collection
from app.services.paging import Page, Paging
from app.services.schema import View
from app.services.sections import EVERY_SECTION, Section, in_section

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


def to_article(collection: Collection, row: Row[*tuple[Any, ...]]) -> Article:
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
    return Page(items=[to_article(collection, rows[key]) for key in shown], next_cursor=cursor)


def get_article(db: Connection, collection: Collection, article_id: str) -> Article:
    query = select(articles).where(articles.c.collection_id == collection.id, articles.c.id == article_id)
    if (row := db.execute(query).first()) is None:
        raise NotFound(f"There is no article {article_id!r}.", code="article_not_found")
    return to_article(collection, row)
