"""One record to one article."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time, tzinfo
from typing import Any, NamedTuple

from app.ingest import limits
from app.ingest.columns import Columns, find_columns, has_split_date, is_in_utc
from app.ingest.dates import BadDate, DateReader, with_time
from app.ingest.identity import id_from_content, id_from_url, own_id
from app.ingest.markup import to_text
from app.ingest.types import Article, BadRow, ReadOptions

# Where exports keep the text of a value that they write as an object.
_INNER_KEYS = (
    "rendered",
    "name",
    "title",
    "text",
    "#text",
    "value",
    "term",
    "label",
    "href",
    "$date",
    "$oid",
    "$numberLong",
)
_DEEPEST_VALUE = 4
_CACHED_LAYOUTS = 256
_MIDNIGHT = time()
_ROUNDED_NUMBER = re.compile(r"\d\.\d+[eE]\+\d\d")


class Layout(NamedTuple):
    """The column for each field in records with one set of names."""

    id: str | None
    date: str | None
    split_date: tuple[str, ...]
    time: str | None
    collected: str | None
    title: str | None
    body: str | None
    spare_bodies: list[str]
    source: str | None
    url: str | None
    category: str | None
    zone: tzinfo

    def by_field(self) -> dict[str, str]:
        date = self.date or ", ".join(self.split_date)
        fields = {"id": self.id, "published_at": date, "time": self.time, "title": self.title, "body": self.body}
        fields |= {"source": self.source, "url": self.url, "category": self.category}
        return {field: column for field, column in fields.items() if column}


class ArticleBuilder:
    """Builds the articles of one file, and records what it had to assume."""

    def __init__(self, options: ReadOptions, *, dated_by_update: bool = False, ignore_ids: bool = False) -> None:
        self.dates = DateReader(options.date_order)
        self.columns: dict[str, str] = {}
        self.shared_urls: set[str] = set()
        self.assumed_zone = False
        self.unread_time: str | None = None
        self._options = options
        self._dated_by_update = dated_by_update
        self._ignore_ids = ignore_ids
        self._layouts: dict[tuple[str, ...], Layout] = {}

    def layout(self, names: Iterable[str]) -> Layout:
        key = tuple(names)
        layout = self._layouts.get(key)
        if layout is None:
            if len(key) > limits.MAX_COLUMNS:
                raise BadRow(f"there are more fields than the limit of {limits.MAX_COLUMNS:,}")
            if len(self._layouts) >= _CACHED_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[key] = self._lay_out(find_columns(key, self._options.columns))
            self.columns = layout.by_field() | self.columns
        return layout

    def build(self, line: int, record: dict[Any, Any]) -> Article:
        layout = self.layout(record)
        title = _prose(record.get(layout.title), "title", limits.MAX_TITLE_CHARS)
        body = _prose(record.get(layout.body), "body", limits.MAX_BODY_CHARS)
        if not body:
            for column in layout.spare_bodies:
                body = body or _prose(record[column], "body", limits.MAX_BODY_CHARS) or body
        source = _label(record.get(layout.source), "source", limits.MAX_LABEL_CHARS)
        url = _label(record.get(layout.url), "URL", limits.MAX_URL_CHARS)
        category = _label(record.get(layout.category), "category", limits.MAX_LABEL_CHARS)
        published_at = self._published_at(record, layout)

        blank = (not title or title.isspace()) and (not body or body.isspace())
        if blank and title is not None and body is not None:
            raise BadRow("the title and the body are both empty")
        name = _own_id(record.get(layout.id)) or (url and url not in self.shared_urls and id_from_url(url))
        if not name:
            if published_at is None:
                raise BadRow(f"the date in the column {layout.date} is missing" if layout.date else "there is no date")
            if blank:
                raise BadRow("there is no title and no body")
            name = id_from_content(published_at, title, body, source)
        elif blank and all(value is None for value in (published_at, title, body, source, url, category)):
            raise BadRow("there is nothing but an id")
        return Article(line, name, published_at, title, body, source, url, category)

    def _lay_out(self, columns: Columns) -> Layout:
        best = {role: names[0] for role, names in columns.items()}
        date = best.get("published_at")
        split_date = (best["year"], best["month"], best["day"]) if not date and has_split_date(columns) else ()
        if self._dated_by_update and not date:
            date = best.get("updated")
        return Layout(
            id=None if self._ignore_ids else best.get("id"),
            date=date,
            split_date=split_date,
            time=best.get("time"),
            collected=best.get("collected"),
            title=best.get("title"),
            body=best.get("body"),
            spare_bodies=columns.get("body", [])[1:],
            source=best.get("source"),
            url=best.get("url"),
            category=best.get("category"),
            zone=UTC if is_in_utc(date or "") or is_in_utc(best.get("time", "")) else self._options.zone,
        )

    def _published_at(self, record: dict[Any, Any], layout: Layout) -> datetime | None:
        text = record.get(layout.date)
        if layout.split_date:
            text = "/".join((as_text(record[name], "date") or "").rstrip("年月日") for name in layout.split_date)
        elif type(text) is not str:
            text = as_text(text, "date")
        if not text or text.isspace():
            return None
        try:
            moment = self.dates.read(text, as_text(record[layout.collected], "date") if layout.collected else None)
            if layout.time and moment.time() == _MIDNIGHT and (clock := as_text(record[layout.time], "time")):
                timed = with_time(moment, clock)
                moment = timed or moment
                if not timed:
                    self.unread_time = self.unread_time or clock
            if moment.tzinfo is None:
                moment = moment.replace(tzinfo=layout.zone)
                self.assumed_zone |= layout.zone is not UTC
            self.dates.check(moment)
        except BadDate as error:
            raise BadRow(f"{quoted(text)} in the column {layout.by_field()['published_at']} {error}") from None
        return moment


def quoted(value: str) -> str:
    """A user's value as it appears in a message: short, and with no control characters."""
    return repr(value if len(value) <= 60 else value[:60] + "…")


def as_text(value: Any, field: str, depth: int = 0) -> str | None:
    """The text of a JSON value. A list gives all its paragraphs for a body, and otherwise its first item."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if type(value) is int:
        return str(value)
    if depth < _DEEPEST_VALUE:
        if isinstance(value, list):
            texts = (text for item in value if (text := as_text(item, field, depth + 1)))
            return ("\n".join(texts) or None) if field == "body" else next(texts, None)
        if isinstance(value, dict):
            for key in _INNER_KEYS:
                if key in value:
                    return as_text(value[key], field, depth + 1)
    if not value or field in ("source", "category", "URL", "time"):
        return None
    raise BadRow(f"the {field} is not text")


def _prose(value: Any, field: str, limit: int) -> str | None:
    text: str | None = value if type(value) is str else as_text(value, field)
    if not text:
        return text
    if "\0" in text:
        text = text.replace("\0", "")
    if "<" in text or "&" in text:
        text = to_text(text)
    if len(text) > limit:
        raise BadRow(f"the {field} is longer than the limit of {limit:,} characters")
    return text


def _label(value: Any, field: str, limit: int) -> str | None:
    text: str | None = value if type(value) is str else as_text(value, field)
    if not text:
        return text
    if len(text) > limit:
        raise BadRow(f"the {field} is longer than the limit of {limit:,} characters")
    return (text.replace("\0", "") if "\0" in text else text).strip()


def _own_id(value: Any) -> str | None:
    if type(value) is float and abs(value) > 2**53:
        raise BadRow("the id is a number too long to be read exactly; write it as a string")
    text: str | None = value if type(value) is str else as_text(value, "id")
    if not text or not (text := text.strip()):
        return None
    # Excel saves a long number as 1.23457E+15, the same for many rows.
    return None if "+" in text and _ROUNDED_NUMBER.fullmatch(text) else own_id(text)
