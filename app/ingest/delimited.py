"""CSV and its kin: the separator, and rows that survive a stray quotation mark."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping
from io import StringIO
from itertools import islice

from app.ingest.limits import MAX_LINE_BYTES
from app.ingest.streams import UNDECODABLE, LineTooLong, TextFile, lines_of
from app.ingest.tables import HEADER_ROWS, Row, header_score

_SEPARATORS = ",\t;|，"
_SNIFFED_CHARS = 65_536
_QUOTED = r' *+"((?:[^"]++|"")*+)" *+'
_UNCLOSED = "a quotation mark opens a cell and is not closed"

csv.field_size_limit(MAX_LINE_BYTES)


def find_separator(head: str, named: Mapping[str, str]) -> str:
    """The separator under which some early row looks most like a header."""
    top = head[:_SNIFFED_CHARS]

    def likelihood(separator: str) -> tuple[bool, int, int]:
        reader = csv.reader(StringIO(top, None), delimiter=separator, skipinitialspace=True)
        rows = list(islice(filter(any, reader), HEADER_ROWS))
        usable, roles = max((header_score(row, named) for row in rows), default=(False, 0))
        return usable, roles, min(map(len, rows[-5:-1] or rows), default=0)

    return max((separator for separator in _SEPARATORS if separator in top), key=likelihood, default=",")


def delimited_rows(file: TextFile, separator: str) -> Iterator[Row]:
    between = re.escape(separator)
    cell = rf'(?:{_QUOTED}| *+(?!")[^{between}\n]*+)'
    well_quoted = re.compile(rf"{cell}(?:{between}{cell})*+\n?").fullmatch
    loose_cell = re.compile(rf"(?:^|{between})(?:{_QUOTED}(?={between}|$)|([^{between}]*+))")
    lines = _Lines(file)
    reread_to = 0
    while True:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            line, taken = lines.take()
            raw = "".join(taken)
            if UNDECODABLE in raw:
                yield line, file.undecodable
            elif '"' not in raw or well_quoted(raw):
                yield line, cells
            elif len(taken) == 1 and raw.count('"') % 2 == 0:
                # The marks are part of the text, as in a headline that begins with a quotation.
                yield (
                    line,
                    [quoted.replace('""', '"') or plain for quoted, plain in loose_cell.findall(raw.rstrip("\n"))],
                )
            elif line < reread_to:
                yield line, f"{_UNCLOSED}, so lines {line} to {line + len(taken) - 1} were not read"
            else:
                # The open cell has swallowed the rows below. They get one more reading, which keeps time linear.
                yield line, _UNCLOSED
                reread_to = line + len(taken) - 1
                lines.put_back(taken[1:])
                break
        else:
            return


class _Lines:
    """Feeds the csv module, and remembers the lines of the row in hand."""

    def __init__(self, file: TextFile) -> None:
        self._unread = lines_of(file.text())
        self._returned: deque[str] = deque()
        self._taken: list[str] = []
        self._line = 1
        self._length = 0

    def __iter__(self) -> Iterator[str]:
        while text := self._returned.popleft() if self._returned else next(self._unread, ""):
            self._length += len(text)
            if self._length >= MAX_LINE_BYTES:
                raise LineTooLong(self._line)
            self._taken.append(text)
            yield text

    def take(self) -> tuple[int, list[str]]:
        row = self._line, self._taken
        self._line += len(self._taken)
        self._taken, self._length = [], 0
        return row

    def put_back(self, lines: list[str]) -> None:
        self._line -= len(lines)
        self._returned.extendleft(reversed(lines))
