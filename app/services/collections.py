"""Collections: finding, locking, creating and describing them."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, true, update
from sqlalchemy.dialects.postgresql import insert

from app.analysis.words import Dictionary
from app.db.tables import article_words, articles, collections, days
from app.errors import NotFound
from app.services.paging import Page, Paging
from app.services.schema import View
from app.services.settings import CollectionSettings


@dataclass(frozen=True)
class Collection:
    id: int
    name: str
    settings: CollectionSettings
    entries: list[dict[str, Any]]
    revision: int
    model_id: int | None

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> "Collection":
        settings = CollectionSettings.model_validate(row.settings)
        return cls(row.id, row.name, settings, row.dictionary, row.revision, row.model_id)

    @cached_property
    def dictionary(self) -> Dictionary:
        def of_kind(kind: str) -> list[dict[str, Any]]:
            return sorted((entry for entry in self.entries if entry["kind"] == kind), key=lambda entry: entry["word"])

        return Dictionary(
            keep=tuple(entry["word"] for entry in of_kind("keep")),
            synonyms=tuple((entry["word"], entry["counts_as"]) for entry in of_kind("synonym")),
            stop=tuple(entry["word"] for entry in of_kind("stop")),
        )


class CollectionView(View):
    name: str
    settings: CollectionSettings
    article_count: int
    pending_articles: int
    first_day: date | None
    last_day: date | None
    data_through: datetime | None
    model_id: int | None
    created_at: datetime


_counts = (
    select(
        func.coalesce(func.sum(days.c.articles), 0).label("article_count"),
        func.coalesce(func.sum(days.c.pending), 0).label("pending_articles"),
        func.min(days.c.day).label("first_day"),
        func.max(days.c.day).label("last_day"),
        func.max(days.c.data_through).label("data_through"),
    )
    .where(days.c.collection_id == collections.c.id, days.c.articles > 0)
    .lateral()
)
_described = select(collections, _counts).select_from(collections.join(_counts, true()))


def _found(row: Row[*tuple[Any, ...]] | None, name: str | None = None) -> Collection:
    if row is None:
        message = f"There is no collection {name!r}." if name else "The collection is gone."
        raise NotFound(message, code="collection_not_found")
    return Collection.of(row)


def find(db: Connection, name: str) -> Collection:
    return _found(db.execute(select(collections).where(collections.c.name == name)).first(), name)


def load(db: Connection, collection_id: int) -> Collection:
    return _found(db.execute(select(collections).where(collections.c.id == collection_id)).first())


def find_or_create(db: Connection, name: str) -> Collection:
    if db.scalar(select(collections.c.id).where(collections.c.name == name)) is None:
        new = insert(collections).values(name=name, settings=CollectionSettings().model_dump())
        db.execute(new.on_conflict_do_nothing())
    return find(db, name)


def change(db: Connection, collection_id: int, *, articles: bool = False, **values: Any) -> Collection:
    """Begin a change that readers will see: take the collection's write lock, and outdate cached replies."""
    values |= {"version": collections.c.version + 1, "revision": collections.c.revision + int(articles)}
    changed = update(collections).where(collections.c.id == collection_id).values(values).returning(collections)
    return _found(db.execute(changed).first())


def describe(db: Connection, collection: Collection) -> CollectionView:
    return CollectionView.model_validate(db.execute(_described.where(collections.c.id == collection.id)).one())


def list_collections(db: Connection, paging: Paging, only: str | None = None) -> Page[CollectionView]:
    query = _described if only is None else _described.where(collections.c.name == only)
    rows, cursor = paging.newest_first(db, query, collections)
    return Page(items=[CollectionView.model_validate(row) for row in rows], next_cursor=cursor)


def remove(db: Connection, collection: Collection) -> None:
    db.execute(delete(collections).where(collections.c.id == collection.id))
    for table in (articles, article_words):
        db.execute(delete(table).where(table.c.collection_id == collection.id))
