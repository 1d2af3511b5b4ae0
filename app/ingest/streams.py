"""A file's bytes as text, a line at a time or whole, within the limits."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, AnyStr, BinaryIO

import charset_normalizer

from app.errors import Invalid, TooLarge
from app.ingest.limits import MAX_EMPTY_ROWS, MAX_LINE_BYTES, MB, size
from app.ingest.types import BrokenFile

_ENCODINGS = ["utf_8", "cp932", "euc_jp", "utf_16", "iso2022_jp"]
_HEAD_BYTES = MB

# Stands for bytes that cannot be decoded. No decoder gives a lone surrogate of its own.
UNDECODABLE = "\udcff"
_MARK = "wadai-mark"


def _mark(error: Any) -> tuple[str, int]:
    # One byte only: the next may be the line break or the quote that ends the cell.
    return UNDECODABLE, error.end if error.encoding.startswith("utf") else error.start + 1


codecs.register_error(_MARK, _mark)


def encoding_of(data: bytes) -> str | None:
    # The default threshold takes some real headlines, in which scripts and signs mix, for garbage.
    best = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0).best()
    return best.encoding if best is not None else None


class LineTooLong(BrokenFile):
    def __init__(self, line: int) -> None:
        super().__init__(f"line {line} is longer than the limit of {size(MAX_LINE_BYTES)}", line)


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """The file stays open, for the next pass and for its owner."""


class TextFile:
    """A seekable file, decoded by the encoding of its first megabyte."""

    def __init__(self, file: BinaryIO, head: bytes) -> None:
        self.file = file
        encoding = encoding_of(_whole_lines(head))
        if encoding is None:
            raise Invalid(
                "The file is not text in UTF-8, Shift_JIS, EUC-JP or UTF-16, or it is damaged. "
                "Save it again as UTF-8 CSV or JSON Lines, or as an Excel workbook.",
                code="unreadable_file",
            )
        self.encoding = encoding
        self.head = self.decode(head)
        if not self.head.strip() and len(head) < _HEAD_BYTES:
            raise Invalid("The file is empty.", code="empty_file")

    @property
    def undecodable(self) -> str:
        return f"there are bytes that are not {self.encoding}, the encoding in which the file begins"

    def text(self) -> IO[str]:
        self.file.seek(0)
        return _BorrowedText(self.file, "utf_8_sig" if self.encoding == "utf_8" else self.encoding, _MARK)

    def whole(self, limit: int, form: str) -> str:
        return self.decode(read_whole(self.file, limit, form))

    def decode(self, data: bytes) -> str:
        return data.decode(self.encoding, _MARK).lstrip("\ufeff")


def read_head(file: BinaryIO) -> bytes:
    """The first megabyte, or as much of it as is sound."""
    file.seek(0)
    head = bytearray()
    read = getattr(file, "read1", file.read)
    try:
        while len(head) < _HEAD_BYTES and (piece := read(_HEAD_BYTES - len(head))):
            head += piece
    except BrokenFile:
        if not head:
            raise
    return bytes(head)


def read_whole(file: BinaryIO, limit: int, form: str) -> bytes:
    # Measured first, so that refusing takes no memory.
    file.seek(0)
    length = 0
    while piece := file.read(MB):
        length += len(piece)
        if length > limit:
            raise TooLarge(
                f"The limit for {form} is {size(limit)}. Split it, or send JSON Lines or CSV.",
                code="document_too_large",
            )
    file.seek(0)
    return file.read(length)


def lines_of(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    """A line comes in several pieces if it is longer than MAX_LINE_BYTES."""
    return iter(partial(stream.readline, MAX_LINE_BYTES), stream.read(0))


def too_many_empty_rows() -> TooLarge:
    return TooLarge(f"There are more empty rows together than the limit of {MAX_EMPTY_ROWS:,}.", code="too_many_rows")


def until_broken(records: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Keeps the records before a break, and makes the break one more rejection."""
    line = 0
    try:
        for record in records:
            line = record[0]
            yield record
    except BrokenFile as error:
        if not line:
            raise
        yield max(line + 1, error.line), f"{error}, so nothing from here on was read"


def _whole_lines(head: bytes) -> bytes:
    """Leaves out a last line that may stop inside a character, unless it alone can show the encoding."""
    if len(head) < _HEAD_BYTES and head[: head.rfind(b"\n") + 1].isascii():
        return head
    # A JSON document may be one long line. A quotation mark is a character in every encoding here, too.
    end = head.rfind(b"\n") + 1 or head.rfind(b'"') + 1 or 1
    return head[: end + end % 2 if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else end]
