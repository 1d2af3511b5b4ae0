"""Bytes to articles. The form of a file is told from its bytes alone."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from app.errors import Invalid, TooLarge
from app.ingest import archives, limits, workbooks
from app.ingest.delimited import delimited_rows, find_separator
from app.ingest.feeds import feed_records
from app.ingest.json_forms import JsonRecords, json_form
from app.ingest.records import Report, read_records
from app.ingest.streams import LineTooLong, TextFile, read_head, until_broken
from app.ingest.tables import Row, table_records
from app.ingest.text_articles import is_text_article, text_article
from app.ingest.types import FIELDS, Article, BrokenFile, ReadOptions, Record, Rejection

Results = Iterator[Article | Rejection]

_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_XML = re.compile(r"\s*<(?:\?xml|!--|!doctype|html|(?:\w+:)?(?:rss|feed|rdf)\b)", re.I)
_NO_ARTICLES_CODES = ("empty_file", "no_columns")


class Reading(Report):
    """Iterate for the articles and rejections of a seekable file. Afterwards the fields say how it was read.

    Iterating raises Invalid for a file that cannot be read at all, and TooLarge, at any point, past a limit.
    """

    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        super().__init__()
        for field in options.columns:
            if field not in FIELDS:
                message = f"`columns` (--column) names the field {field!r}. The fields are: {', '.join(FIELDS)}."
                raise Invalid(message, code="unknown_field", field="columns")
        self._file = file
        self._options = options

    def __iter__(self) -> Results:
        size = self._file.seek(0, io.SEEK_END)
        if size > limits.MAX_UPLOAD_BYTES:
            raise TooLarge(f"The file is larger than the limit of {limits.size(limits.MAX_UPLOAD_BYTES)}. Split it.")
        self._allowance = archives.Allowance(self._file, size)
        rejected = 0
        for result in self._read_or_refuse(self._file, "", 0):
            rejected = 0 if type(result) is Article else rejected + 1
            if rejected > limits.MAX_REJECTED_IN_A_ROW and type(result) is Rejection:
                raise Invalid(
                    f"More rows than the limit of {limits.MAX_REJECTED_IN_A_ROW:,} were rejected one after another. "
                    f"The last was line {result.line}: {result.reason}.",
                    code="too_many_rejections",
                )
            yield result

    def _read_or_refuse(self, file: BinaryIO, path: str, depth: int) -> Results:
        try:
            yield from self._read(file, path, depth)
        except LineTooLong as error:
            raise TooLarge(f"The file cannot be read: {error}.", code="line_too_long", line=error.line) from None
        except BrokenFile as error:
            raise Invalid(f"The file cannot be read: {error}.", code="damaged_file") from None

    def _read(self, file: BinaryIO, path: str, depth: int) -> Results:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            message = f"Archives are nested deeper than the limit of {limits.MAX_ARCHIVE_DEPTH}."
            raise TooLarge(message, code="archive_too_deep")
        head = read_head(file)
        if compression := archives.compression_of(head):
            return self._read(archives.decompress(file, compression, self._allowance), path, depth + 1)
        if archives.is_zip(head):
            return self._read_zip(file, depth)
        if archives.is_tar(head):
            return self._read_members(archives.tar_members(file, self._allowance), depth)
        if head.startswith(_OLD_OFFICE_FILE):
            return self._read_workbook(file)
        return self._read_text(TextFile(file, head), path)

    def _read_text(self, file: TextFile, path: str) -> Results:
        self.encoding = file.encoding
        if _XML.match(file.head):
            return self._read_fixed(feed_records(file, self))
        if is_text_article(file.head):
            self.format = "text"
            return self._read_fixed([text_article(file, path)])
        if form := json_form(file):
            self.format = form
            records = JsonRecords(file, self._options.columns)
            start = records.from_document if form == "json" else lambda: until_broken(records.by_line())
            return read_records(start, self._options, self)
        separator = find_separator(file.head, self._options.columns)
        self.format = "tsv" if separator == "\t" else "csv"
        return self._read_table(partial(delimited_rows, file, separator))

    def _read_fixed(self, records: list[Record]) -> Results:
        """For forms that have no columns to name."""
        return read_records(partial(iter, records), replace(self._options, columns={}), self)

    def _read_table(self, rows: Callable[[], Iterator[Row]]) -> Results:
        named = self._options.columns
        return read_records(lambda: until_broken(table_records(rows(), named)), self._options, self, table=True)

    def _read_workbook(self, file: BinaryIO) -> Results:
        self.format = "workbook"
        return self._read_parts((f"sheet {name}", self._read_table(rows)) for name, rows in workbooks.sheets(file))

    def _read_zip(self, file: BinaryIO, depth: int) -> Results:
        with archives.open_zip(file, self._allowance, nested=depth > 0) as archive:
            if archives.is_workbook(archive):
                yield from self._read_workbook(file)
            else:
                yield from self._read_members(archives.zip_members(archive, self._allowance), depth)

    def _read_members(self, members: Iterable[archives.Member], depth: int) -> Results:
        return self._read_parts((path, self._read_or_refuse(file, path, depth + 1)) for path, file in members)

    def _read_parts(self, parts: Iterable[tuple[str, Results]]) -> Results:
        """Members or sheets. One that cannot be read does not stop the others."""
        failure = None
        any_rows = False
        try:
            for name, results in parts:
                try:
                    for result in results:
                        any_rows = True
                        yield (
                            Rejection(result.line, f"{name}: {result.reason}") if type(result) is Rejection else result
                        )
                except Invalid as error:
                    if not failure or failure.code in _NO_ARTICLES_CODES:
                        failure = Invalid(f"{name}: {error.message}", code=error.code, **error.details)
                    if error.code in _NO_ARTICLES_CODES:
                        self.note(f"{name} was left out. {error.message}")
                    else:
                        yield Rejection(error.details.get("line", 1), f"{name}: {error.message}")
        except BrokenFile as error:
            if not any_rows:
                raise
            yield Rejection(1, f"{error}, so nothing after {name} was read")
        if not any_rows:
            raise failure or Invalid("The file holds no articles.", code="empty_file")
