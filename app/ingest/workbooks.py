"""Excel and OpenDocument workbooks."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import orjson

from app.ingest.confined import parsed
from app.ingest.limits import MAX_DOCUMENT_BYTES
from app.ingest.streams import read_whole
from app.ingest.tables import Row

_ADVICE = "Save it again as CSV, or as .xlsx with no password."


def sheets(file: BinaryIO) -> Iterator[tuple[str, Callable[[], Iterator[Row]]]]:
    """Each visible sheet's name, and a function that reads its rows from the top."""
    data = read_whole(file, MAX_DOCUMENT_BYTES, "a workbook")
    with parsed("app.ingest.workbook_parser", data, "workbook", _ADVICE) as (names, folder):
        for number, name in enumerate(names):
            yield name, partial(_rows, folder / str(number))


def _rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as lines:
        yield from map(orjson.loads, lines)
