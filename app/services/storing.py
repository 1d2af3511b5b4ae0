"""Storing one batch of articles: new ones are copied in, and known ones are updated if they differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, delete, select

from app.db.bulk import among, copy_rows, driver
from app.db.tables import articles, deleted_articles
from app.ingest.types import Article, Rejection
from app.services.changes import Tally
from app.services.collections import Collection
from app.services.comparison import groups

FIELDS = ("published_at", "title", "body", "source", "url", "category")
# One walk of the index of ids, even while the statistics lag a load. The planner would scan the table if it saw how
# many ids there are, and the collection but for OFFSET.
_STORED = f"""
    SELECT id, key, day, revision, {", ".join(FIELDS)}
    FROM (SELECT * FROM articles WHERE id = ANY((SELECT string_to_array(%s, chr(10)))::text[]) OFFSET 0) AS found
    WHERE collection_id = %s
"""
_UPDATE = f"""
    UPDATE articles SET revision = %s, day = %s, former_days = former_days || %s::date[],
        {", ".join(f"{name} = %s" for name in FIELDS)}
    WHERE key = %s
"""

Values = tuple[Any, ...]


@dataclass
class Plan:
    """What a batch would do. A dry run stops here."""

    new: dict[str, Values] = field(default_factory=dict)
    changed: dict[str, Values] = field(default_factory=dict)
    stored: dict[str, Values] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    rejected: list[Rejection] = field(default_factory=list)


def plan(db: Connection, collection_id: int, batch: Sequence[Article], restore_deleted: bool) -> Plan:
    ids = [article.id for article in batch]
    lines = "\n".join(ids)  # quicker to send than an array, and no id has a line break
    rows = driver(db).execute(_STORED, (lines, collection_id), binary=True, prepare=False).fetchall()
    result = Plan(stored={row[0]: row for row in rows})
    suppressed = set() if restore_deleted else _deleted_among(db, collection_id, ids)
    current = {row[0]: row[4:] for row in rows}
    for line, id_, published_at, title, body, source, url, category in batch:
        if id_ in suppressed:
            result.counts["suppressed"] += 1
            continue
        values: Values
        if old := current.get(id_):
            given = published_at, title, body, source, url, category
            values = tuple([kept if value is None else value for value, kept in zip(given, old, strict=True)])
        else:
            values = published_at, title or "", body or "", source, url, category
        if values == old:
            result.counts["unchanged"] += 1
        elif values[0] is None:
            result.rejected.append(Rejection(line, "published_at is missing, and a new article needs it"))
        elif not (values[1] or values[2]):
            result.rejected.append(Rejection(line, "an article needs a title or a body"))
        else:
            current[id_] = values
            (result.changed if id_ in result.stored else result.new)[id_] = values
            result.counts["updated" if old else "created"] += 1
    return result


def _deleted_among(db: Connection, collection_id: int, ids: Sequence[str]) -> set[str]:
    deleted = select(deleted_articles.c.id).where(deleted_articles.c.collection_id == collection_id)
    if db.scalar(deleted.limit(1)) is None:
        return set()
    return set(db.scalars(deleted.where(among(deleted_articles.c.id, ids))))


def apply(db: Connection, collection: Collection, import_id: int, planned: Plan, restore_deleted: bool) -> None:
    """The caller holds the collection's write lock, and held it when the plan was made."""
    zone, tally = collection.settings.zone, Tally(db, collection)
    shared = (collection.id, import_id, collection.revision)

    def new_rows() -> Iterator[Values]:
        """Made while PostgreSQL takes in those before."""
        for id_, values in planned.new.items():
            tally.add(day := values[0].astimezone(zone).date())
            yield day, id_, *shared, *values

    copy_rows(db, articles, ("day", "id", "collection_id", "import_id", "revision", *FIELDS), new_rows())
    if restore_deleted:
        restored = among(deleted_articles.c.id, planned.new)
        db.execute(delete(deleted_articles).where(deleted_articles.c.collection_id == collection.id, restored))

    updates, rewritten = [], []
    for id_, values in planned.changed.items():
        _, key, old_day, old_revision, _, old_title, old_body, *_ = planned.stored[id_]
        if values[1:3] != (old_title, old_body):
            rewritten.append(key)
        day = values[0].astimezone(zone).date()
        tally.remove(old_day, old_revision)
        tally.add(day)
        updates.append((collection.revision, day, [old_day] if old_day != day else None, *values, key))
    with driver(db).cursor() as cursor:
        cursor.executemany(_UPDATE, updates)
    groups.forget(db, rewritten)
    tally.save()
