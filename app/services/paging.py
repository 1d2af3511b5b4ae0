"""Pages of a list, and the cursors between them."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import orjson
from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, Select, Table

from app.errors import Gone, Invalid
from app.services.schema import Id, View, digest

T = TypeVar("T")
MAX_LIMIT = 1000
_PLACE_IN_RESULTS = TypeAdapter(tuple[Id, str])
_LAST_ID: TypeAdapter[int] = TypeAdapter(Id)


class Page(View, Generic[T]):
    items: list[T]
    next_cursor: str | None = None


def write_cursor(position: Any) -> str:
    return base64.urlsafe_b64encode(orjson.dumps(position)).decode().rstrip("=")


@dataclass(frozen=True)
class Paging:
    limit: int = 100
    cursor: str | None = None

    def position(self, shape: TypeAdapter[T]) -> T | None:
        if not self.cursor:
            return None
        try:
            return shape.validate_json(base64.urlsafe_b64decode(self.cursor + "=="))
        except ValueError:
            raise Invalid("This is not a cursor of this list.", code="invalid_cursor", field="cursor") from None

    def cut(self, items: Sequence[T], identity: Any) -> tuple[Sequence[T], str | None]:
        """One page of results. `identity` changes when they do, so that no reader mixes two runs."""
        fingerprint = digest(identity)
        start, began_with = self.position(_PLACE_IN_RESULTS) or (0, fingerprint)
        if began_with != fingerprint:
            raise Gone("The results have changed since this cursor was made. Start again.", code="cursor_expired")
        end = start + self.limit
        return items[start:end], write_cursor((end, fingerprint)) if end < len(items) else None

    def newest_first(
        self, db: Connection, query: Select[*tuple[Any, ...]], table: Table
    ) -> tuple[Sequence[Row[*tuple[Any, ...]]], str | None]:
        if (last := self.position(_LAST_ID)) is not None:
            query = query.where(table.c.id < last)
        rows = db.execute(query.order_by(table.c.id.desc()).limit(self.limit + 1)).all()
        return rows[: self.limit], write_cursor(rows[self.limit - 1].id) if len(rows) > self.limit else None


EVERYTHING = Paging(limit=2**31)
