"""Marking the days whose articles changed, which is all that the pipeline needs to know."""

from collections import Counter
from datetime import date

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from app.db.bulk import among
from app.db.tables import days
from app.services.collections import Collection
from app.services.pipeline import requests


class Tally:
    """The changes of one transaction, which has called `collections.change(articles=True)`."""

    def __init__(self, db: Connection, collection: Collection) -> None:
        self.db, self.collection = db, collection
        self.added: Counter[date] = Counter()
        self.removed: Counter[tuple[date, int]] = Counter()

    def add(self, day: date, count: int = 1) -> None:
        self.added[day] += count

    def remove(self, day: date, revision: int) -> None:
        self.removed[day, revision] += 1

    def save(self) -> None:
        articles, pending = self.added.copy(), self.added.copy()
        if self.removed:
            touched = among(days.c.day, {day for day, _ in self.removed})
            query = select(days).where(days.c.collection_id == self.collection.id, touched)
            analysed = {row.day: row.analysed_revision for row in self.db.execute(query)}
            for (day, revision), count in self.removed.items():
                articles[day] -= count
                pending[day] -= count if revision > analysed[day] else 0
        if not articles:
            return
        upsert = insert(days).values(collection_id=self.collection.id, revision=self.collection.revision)
        upsert = upsert.on_conflict_do_update(
            index_elements=["collection_id", "day"],
            set_={
                "revision": upsert.excluded.revision,
                "articles": days.c.articles + upsert.excluded.articles,
                "pending": days.c.pending + upsert.excluded.pending,
            },
        )
        self.db.execute(upsert, [{"day": day, "articles": articles[day], "pending": pending[day]} for day in articles])
        requests.update_soon(self.db, self.collection.id)
