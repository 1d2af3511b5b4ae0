"""Reading the arrays that are stored for each day."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, Generic, TypeVar, overload

from sqlalchemy import Column, Connection, select

from app.analysis.bursts import DaySummary
from app.analysis.corpus import Corpus
from app.analysis.packing import unpack
from app.analysis.tokens import Passages, Tokens
from app.analysis.totals import Totals
from app.db.bulk import among, fetch_binary
from app.db.tables import day_counts, day_words

T = TypeVar("T")

_COLUMNS: dict[type, Column[Any]] = {
    Tokens: day_words.c.tokens,
    Passages: day_words.c.passages,
    Corpus: day_counts.c.corpus,
    Totals: day_counts.c.totals,
    DaySummary: day_counts.c.summary,
}


def load(db: Connection, collection_id: int, kind: type[T], days: Iterable[date]) -> dict[date, T]:
    """In order of day. Days without articles are left out."""
    column = _COLUMNS[kind]
    table = column.table
    query = select(table.c.day, column).where(table.c.collection_id == collection_id, among(table.c.day, days))
    return {day: unpack(kind, data) for day, data in sorted(fetch_binary(db, query)) if data is not None}


class Window(Generic[T]):
    """Loads days as a window slides over them, and keeps only those that it was last asked for."""

    def __init__(self, db: Connection, collection_id: int, kind: type[T]) -> None:
        self.db, self.collection_id, self.kind = db, collection_id, kind
        self.loaded: dict[date, T] = {}

    def over(self, days: Sequence[date]) -> list[T]:
        if missing := [day for day in days if day not in self.loaded]:
            self.loaded |= load(self.db, self.collection_id, self.kind, missing)
        self.loaded = {day: self.loaded[day] for day in days if day in self.loaded}
        return list(self.loaded.values())


class LazyCorpora(Sequence[Corpus]):
    """One day in memory at a time."""

    def __init__(self, db: Connection, collection_id: int, days: Sequence[date]) -> None:
        self.db, self.collection_id, self.days = db, collection_id, days

    def __len__(self) -> int:
        return len(self.days)

    @overload
    def __getitem__(self, index: int) -> Corpus: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyCorpora": ...
    def __getitem__(self, index: int | slice) -> "Corpus | LazyCorpora":
        if isinstance(index, slice):
            return LazyCorpora(self.db, self.collection_id, self.days[index])
        return load(self.db, self.collection_id, Corpus, [self.days[index]])[self.days[index]]
