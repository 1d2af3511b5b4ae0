"""Delimited text and sheets: the separator, the header row, and rows as records."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from io import StringIO
from itertools import chain, islice

from app.errors import TooLarge
from app.ingest.columns import find_columns, has_date, has_text
from app.ingest.limits import MAX_COLUMNS, MAX_EMPTY_ROWS, MAX_LINE_BYTES
from app.ingest.streams import UNDECODABLE, TextFile, line_too_long, lines_of, too_many_empty_rows
from app.ingest.types import Record

# A line number, and its cells or the reason why there are none.
Row = tuple[int, list[str] | str]

_SEPARATORS = ",\t;|，"
_HEADER_ROWS = 30
_SNIFFED_CHARS = 65_536
_PADDING = " \t\r\n"
_MISSING = frozenset(("", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"))

csv.field_size_limit(MAX_LINE_BYTES)


def find_separator(head: str, named: Mapping[str, str]) -> str:
    """The separator under which some early row looks most like a header."""

    def best_header(separator: str) -> tuple[bool, int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(StringIO(head[:_SNIFFED_CHARS], None), delimiter=separator, skipinitialspace=True)
            rows.extend(islice(filter(any, reader), _HEADER_ROWS))
        usable, roles = max((_header_score(row, named) for row in rows), default=(False, 0))
        return usable, roles, min(map(len, rows[-5:-1] or rows), default=0)

    return max(_SEPARATORS, key=best_header)


def delimited_rows(file: TextFile, separator: str) -> Iterator[Row]:
    row_chars = 0
    line = 1

    def lines() -> Iterator[str]:
        nonlocal row_chars
        for text in lines_of(file.text()):
            row_chars += len(text)
            if row_chars >= MAX_LINE_BYTES:
                raise line_too_long(line)
            taken.append(text)
            yield text

    taken: list[str] = []
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        raw = "".join(taken)
        yield line, file.undecodable if UNDECODABLE in raw else cells
        line, row_chars = reader.line_num + 1, 0
        taken.clear()


def table_records(rows: Iterable[Row], named: Mapping[str, str]) -> Iterator[Record]:
    filled = _filled(rows)
    top: list[Row] = []
    scores = []
    for line, cells in islice(filled, _HEADER_ROWS):
        top.append((line, cells))
        scores.append((False, -1) if isinstance(cells, str) else (*_header_score(cells, named),))
        if scores[-1][0]:
            break
    if not top:
        return
    # With no name known, the header is the first row that has more than a title in it.
    at = max(range(len(top)), key=lambda i: (scores[i], len(top[i][1]) - top[i][1].count("") > 1))
    header = list(top[at][1])
    below = chain(top[at + 1 :], filled)
    first = list(islice(below, 3))
    names = _names(header, [cells for _, cells in first])
    width = len(names)
    for line, cells in chain(first, below):
        if isinstance(cells, str):
            yield line, cells
        elif len(cells) > width and any(cells[width:]):
            yield (
                line,
                f"there are {len(cells)} cells for {width} columns; put quotes around text that holds a separator",
            )
        elif cells != header:  # files joined end to end repeat it
            values = [None if cell in _MISSING else cell for cell in cells]
            yield line, dict(zip(names, values + [None] * (width - len(values)), strict=False))


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    empty = 0
    for line, cells in rows:
        if isinstance(cells, str):
            yield line, cells
        elif any(cells) and any(cell.strip() for cell in cells):
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                message = f"Line {line} has more columns than the limit of {MAX_COLUMNS:,}."
                raise TooLarge(message, code="too_many_columns", line=line)
            empty = 0
            yield line, [cell.strip(_PADDING) for cell in cells[:MAX_COLUMNS]]
        elif (empty := empty + 1) > MAX_EMPTY_ROWS:
            raise too_many_empty_rows()


def _header_score(cells: list[str], named: Mapping[str, str]) -> tuple[bool, int]:
    columns = find_columns(cells[:MAX_COLUMNS], named)
    return has_date(columns) and has_text(columns), len(columns)


def _names(header: list[str], rows: list[list[str] | str]) -> list[str]:
    # R writes a name before each row, and no heading for it.
    if rows and all(len(cells) == len(header) + 1 and cells[-1] for cells in rows):
        header = ["", *header]
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)
