"""Bytes to articles. The form of a file is told from its bytes alone."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from app.errors import Invalid, TooLarge
from app.ingest import archives, limits
from app.ingest.json_forms import JsonRecords, is_json, is_json_lines
from app.ingest.records import Report, read_records
from app.ingest.streams import TextFile, read_head, until_broken
from app.ingest.tables import delimited_rows, find_separator, table_records
from app.ingest.types import FIELDS, Article, BrokenFile, ReadOptions, Rejection

Results = Iterator[Article | Rejection]


class Reading(Report):
    """Iterate for the articles and rejections of a seekable file. Afterwards the fields say how it was read.

    Iterating raises Invalid or TooLarge for a file that cannot be read at all.
    """

    def __init__(self, file: BinaryIO, options: ReadOptions) -> None:
        super().__init__()
        for field in options.columns:
            if field not in FIELDS:
                message = f"`columns` (--column) names the field {field!r}. The fields are: {', '.join(FIELDS)}."
                raise Invalid(message, code="unknown_field", field="columns")
        self._file = file
        self._options = options
        self._size = file.seek(0, io.SEEK_END)

    def __iter__(self) -> Results:
        if self._size > limits.MAX_UPLOAD_BYTES:
            raise TooLarge(f"The file is larger than the limit of {limits.size(limits.MAX_UPLOAD_BYTES)}. Split it.")
        self._allowance = archives.Allowance(self._size)
        try:
            yield from self._read(self._file, ())
        except BrokenFile as error:
            raise Invalid(f"The file cannot be read: {error}.", code="damaged_file") from None

    def _read(self, file: BinaryIO, layers: tuple[str, ...]) -> Results:
        head = read_head(file)
        if compression := archives.compression_of(head):
            return self._read(archives.decompress(file, compression, self._allowance), (*layers, compression))
        if not head.strip():
            raise Invalid("The file is empty.", code="empty_file")
        text = TextFile(file, head)
        self.encoding = text.encoding
        named = self._options.columns
        if is_json(text.head):
            records = JsonRecords(text, named)
            if is_json_lines(text.head):
                self.format = "jsonl"
                return read_records(lambda: until_broken(records.by_line()), self._options, self)
            self.format = "json"
            return read_records(records.from_document, self._options, self)
        self.format = "csv"
        separator = find_separator(text.head, named)
        return read_records(
            lambda: until_broken(table_records(delimited_rows(text, separator), named)), self._options, self, table=True
        )
