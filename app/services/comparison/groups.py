"""The stored groups of the methods that run as a job. Light to import: the API uses it."""

from collections.abc import Collection as Many
from dataclasses import dataclass
from datetime import date

from sqlalchemy import ColumnElement, Connection, delete, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by

from app.db.bulk import among, fetch_binary
from app.db.comparison_tables import embeddings, grouped_articles, groupings
from app.db.tables import day_counts, days
from app.services.collections import Collection
from app.services.comparison.views import JobResult
from app.services.schema import Period, digest

LABEL_WORDS = 4

_same_day = (day_counts.c.collection_id == days.c.collection_id) & (day_counts.c.day == days.c.day)


@dataclass(frozen=True)
class Stored:
    id: int
    basis: str
    job: JobResult


def find(db: Connection, collection: Collection, week: date, method: str) -> Stored | None:
    row = db.execute(select(groupings).filter_by(collection_id=collection.id, week=week, method=method)).first()
    return Stored(row.id, row.basis, JobResult.model_validate(row)) if row else None


def _basis(db: Connection, collection: Collection, week: date, revision: ColumnElement[int]) -> str:
    query = select(days.c.day, revision, day_counts.c.digest).select_from(days.outerjoin(day_counts, _same_day))
    query = query.where(days.c.collection_id == collection.id, Period.week(week).holds(days.c.day))
    return digest([tuple(row) for row in db.execute(query.order_by(days.c.day))])


def counted_basis(db: Connection, collection: Collection, week: date) -> str:
    """A fingerprint of the week's word counts, which a job reads."""
    return _basis(db, collection, week, day_counts.c.revision)


def present_basis(db: Connection, collection: Collection, week: date) -> str:
    """The same, unless articles have changed since they were counted."""
    return _basis(db, collection, week, days.c.revision)


def article_keys(db: Connection, stored: Stored) -> dict[int, list[int]]:
    """By the group's number, the best group first, and in each the most typical article first."""
    keys = func.array_agg(aggregate_order_by(grouped_articles.c.key, grouped_articles.c.place))
    query = select(grouped_articles.c.group_number, keys).filter_by(grouping_id=stored.id)
    return dict(fetch_binary(db, query.group_by("group_number").order_by("group_number")))


def label(db: Connection, stored: Stored, group_number: int) -> str:
    """The heaviest words that its articles still have, less those that hold a heavier one or are a part of one."""
    query = select(grouped_articles.c.words).filter_by(grouping_id=stored.id, group_number=group_number).distinct()
    weights = {word: weight for words in db.scalars(query) for word, weight in words.items()}
    chosen: list[str] = []
    for word in sorted(weights, key=lambda word: (-weights[word], -len(word), word)):
        if not any(word in other or other in word for other in chosen):
            chosen.append(word)
    return "・".join(chosen[:LABEL_WORDS])


def forget(db: Connection, keys: Many[int]) -> None:
    """Drop all that was made from these articles' text, which has changed. A deletion cascades by itself."""
    for table in (embeddings, grouped_articles) if keys else ():
        db.execute(delete(table).where(among(table.c.key, keys)))
