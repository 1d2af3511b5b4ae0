"""What the reader takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

FIELDS = ("id", "published_at", "time", "title", "body", "source", "url", "category")

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class ReadOptions:
    """`zone` applies to times that name none. `columns` maps a name in FIELDS to the user's column."""

    zone: ZoneInfo
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None


class Article(NamedTuple):
    """None means left out: an update keeps the stored value.

    `line` counts items in a JSON document or a feed, and rows in a workbook.
    """

    line: int
    id: str
    published_at: datetime | None
    title: str | None
    body: str | None
    source: str | None
    url: str | None
    category: str | None


class Rejection(NamedTuple):
    line: int
    reason: str


# A line number, and the values there by column name or the reason why there are none.
Record = tuple[int, dict[str, Any] | str]


class BadRow(Exception):
    """Rejects one row. The message is the reason."""


class BrokenFile(Exception):
    """Nothing can be read past this point. The message is the reason."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line
