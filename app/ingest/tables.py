"""Rows of cells, from delimited text or a sheet, to records under their header."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice

from app.errors import TooLarge
from app.ingest.columns import find_columns, has_date, has_text
from app.ingest.dates import looks_like_date
from app.ingest.limits import CELLS_IN_AN_EMPTY_ROW, MAX_COLUMNS, MAX_EMPTY_ROWS
from app.ingest.streams import too_many_empty_rows
from app.ingest.types import Record

# A line number, and its cells or the reason why there are none.
Row = tuple[int, list[str] | str]

HEADER_ROWS = 30
# \x1a ends files from old Windows programs, and a BOM comes back where files were joined.
_PADDING = " \t\r\n\x1a\ufeff"
_MISSING = frozenset(("NA", "N/A", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"))


def header_score(cells: list[str], named: Mapping[str, str]) -> tuple[bool, int]:
    """Whether the cells name a date and a text, and how many roles they name."""
    columns = find_columns(cells[:MAX_COLUMNS], named)
    return has_date(columns) and has_text(columns), len(columns)


def table_records(rows: Iterable[Row], named: Mapping[str, str]) -> Iterator[Record]:
    header, below = _find_header(_filled(rows), named)
    names: list[str] = []
    repeats = 0
    for line, cells in below:
        if isinstance(cells, str):
            yield line, cells
            continue
        names = names or _names(header, cells)
        if len(cells) > len(names) and any(cells[len(names) :]):
            yield line, f"there are {len(cells)} cells for {len(names)} columns; quote text that holds a separator"
        elif cells == header or cells == ["```"]:  # joined files repeat the header, and pasted ones end in a fence
            if (repeats := repeats + 1) > MAX_EMPTY_ROWS:
                raise too_many_empty_rows()
        else:
            values = [cell if cell and (len(cell) > 4 or cell not in _MISSING) else None for cell in cells]
            yield line, dict(zip(names, values + [None] * (len(names) - len(values)), strict=False))
    if header and not names and not header_score(header, named)[0]:
        yield 1, dict.fromkeys(header)  # a lone line that is no header, so that the message can show it


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    empty = 0
    for line, cells in rows:
        if isinstance(cells, str):
            yield line, cells
            continue
        if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
            message = f"Line {line} has more columns than the limit of {MAX_COLUMNS:,}."
            raise TooLarge(message, code="too_many_columns", line=line)
        if any(cells):
            cells = [cell.strip(_PADDING) for cell in cells[:MAX_COLUMNS]]
            if any(map(str.strip, cells)):
                empty = 0
                yield line, cells
                continue
        if (empty := empty + 1 + len(cells) // CELLS_IN_AN_EMPTY_ROW) > MAX_EMPTY_ROWS:
            raise too_many_empty_rows()


def _find_header(rows: Iterator[Row], named: Mapping[str, str]) -> tuple[list[str], Iterator[Row]]:
    """The header, and the rows below it."""
    top: list[Row] = []
    header: list[str] = []
    best, below = (False, -1, False), 0
    for line, cells in islice(rows, HEADER_ROWS):
        top.append((line, cells))
        if isinstance(cells, list):
            # With no name known, it is the first row that holds more than a title.
            score = (*header_score(cells, named), len(cells) - cells.count("") > 1)
            if score > best:
                header, best, below = cells, score, len(top)
            if score[0]:
                break
    return header, chain(top[below:], rows)


def _names(header: list[str], first_row: list[str]) -> list[str]:
    if _has_row_names(header, first_row):
        header = ["", *header]
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[name if name and name not in names else f"column {number}"] = None
    return list(names)


def _has_row_names(header: list[str], row: list[str]) -> bool:
    """R writes a name before each row and no heading for it, which puts the dates one cell to the right."""
    if len(row) != len(header) + 1:
        return False
    dates = find_columns(header, {}).get("published_at")
    if not dates:
        return bool(row[-1])
    at = header.index(dates[0])
    return looks_like_date(row[at + 1]) and not looks_like_date(row[at]) and row[0].isascii()
