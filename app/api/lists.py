"""The parameters that lists share, and a list as a CSV file."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any, Literal, TypeVar, cast
from urllib.parse import quote

from fastapi import Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from app.services.paging import MAX_LIMIT, Page, Paging
from app.services.schema import STORABLE, Day, Period
from app.services.sections import Section

P = TypeVar("P", bound=Page[Any])
Text = Annotated[str | None, Query(max_length=500, pattern=STORABLE)]
CSV_REPLY: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}
CHUNK_BYTES = 1 << 20
CSV_PAGE = 20_000  # large, because a ranked list is ranked again for each page
# A spreadsheet runs a cell that starts with one of these. Japanese Excel takes the full-width forms too.
FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


@dataclass(frozen=True)
class ListRequest:
    limit: int | None
    cursor: str | None
    as_csv: bool
    name: str

    def reply(self, fetch: Callable[[Paging], P]) -> P:
        """A CSV file holds the whole list, unless `limit` is given."""
        if not self.as_csv:
            return fetch(Paging(self.limit or Paging.limit, self.cursor))
        return cast(P, csv_response(self._items(fetch), self.name))

    def _items(self, fetch: Callable[[Paging], Page[Any]]) -> Iterator[BaseModel]:
        page = fetch(Paging(self.limit or CSV_PAGE, self.cursor))
        yield from page.items
        while page.next_cursor and not self.limit:
            page = fetch(Paging(CSV_PAGE, page.next_cursor))
            yield from page.items


def csv_response(items: Iterator[BaseModel], name: str) -> StreamingResponse:
    """Written out in full first, so that a slow download holds no transaction open."""
    file = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115 (the response closes it)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    text.write("")
    for index, item in enumerate(items):
        cells = dict(_cells(item))
        if not index:
            writer.writerow(cells)
        writer.writerow(cells.values())
    text.detach().seek(0)

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")

    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.csv"
    return StreamingResponse(chunks(), media_type="text/csv", headers={"Content-Disposition": disposition})


def _cells(item: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in item:
        if isinstance(value, BaseModel):
            yield from _cells(value, f"{prefix}{name}.")
        elif isinstance(value, int | float) or value is None:
            yield prefix + name, value
        else:
            cell = _text(value)
            yield prefix + name, f"'{cell}" if cell.lstrip(" \u3000").startswith(FORMULA_STARTS) else cell


def _text(value: Any) -> str:
    match value:
        case list():
            return "; ".join(map(_text, value))
        case dict():
            return "; ".join(f"{name}: {_text(part)}" for name, part in value.items())
        case BaseModel():
            return " ".join(_text(part) for _, part in value)
    return str(value)


async def _list_request(
    request: Request,
    limit: Annotated[int | None, Query(ge=1, le=MAX_LIMIT, description="By default 100, and in CSV all.")] = None,
    cursor: Annotated[str | None, Query(max_length=500, description="The last page's `next_cursor`.")] = None,
    format: Literal["json", "csv"] = "json",
) -> ListRequest:
    name = "-".join(request.scope["path"].removeprefix("/v1/").removeprefix("collections/").split("/"))
    return ListRequest(limit, cursor, format == "csv", name)


async def _period(
    first: Annotated[Day | None, Query(alias="from", description="The first day.")] = None,
    last: Annotated[Day | None, Query(alias="to", description="The last day.")] = None,
) -> Period:
    return Period.between(first, last)


async def _section(category: Text = None, source: Text = None) -> Section:
    return Section(category, source)


async def _section_or_gaps(category: Text = None, source: Text = None, without_source: Text = None) -> Section:
    return Section(category, source, without_source)


Listing = Annotated[ListRequest, Depends(_list_request)]
Days = Annotated[Period, Depends(_period)]
InSection = Annotated[Section, Depends(_section)]
InSectionOrGaps = Annotated[Section, Depends(_section_or_gaps)]
