"""JSON Lines and JSON documents."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice, takewhile
from typing import IO, Any, Literal

import orjson

from app.errors import Invalid, TooLarge
from app.ingest import limits
from app.ingest.json_search import ArticleSearch
from app.ingest.streams import UNDECODABLE, TextFile, lines_of, too_many_empty_rows
from app.ingest.types import BadRow, Record

_SURROGATE = re.compile("[\ud800-\udfff]")
_NEXT_VALUE = re.compile(r"[^\s,\ufeff\x1a]")
# Whole lines of comment, or the fence of a Markdown code block.
_REMARK = r"(?://|#|```)[^\n]*+"
_PREAMBLE = re.compile(rf"(?:\s++|{_REMARK})*+")
_DECORATION = re.compile(rf'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[\]}}])|{_REMARK}', re.S)
_START = re.compile(r'\{\s*+(?:["\'}]|$)|\[\s*+(?:[\[\]{"]|$|(?:\d++|null)\s*+(?:,|\]\s*+$))')
_TOO_DEEP = f"the JSON is nested deeper than the limit of {limits.MAX_JSON_DEPTH:,} levels"
_TOO_MANY_VALUES = f"the JSON holds more values than the limit of {limits.MAX_DOCUMENT_VALUES:,}"
_OPENING_BRACE = ("{", ord("{"))
_NOTHING = re.compile(rf"[\s\ufeff\x1a]*+(?:\[\]|{_REMARK})?\s*+")
_SHORT_LINE = 100_000


class _PastLimit(BadRow):
    pass


class _NotJson(BadRow):
    def __init__(self, error: json.JSONDecodeError) -> None:
        super().__init__(f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})")
        self.line = error.lineno


def json_form(file: TextFile) -> Literal["json", "jsonl"] | None:
    head = _PREAMBLE.sub("", file.head, 1)
    if head.startswith("{") and "\n" not in head.rstrip() and len(head) > _SHORT_LINE:
        head = file.text().read(limits.MAX_LINE_BYTES + _SHORT_LINE).lstrip()
    if _has_objects_by_line(head):
        return "jsonl"
    return "json" if _START.match(head) else None


def _has_objects_by_line(head: str) -> bool:
    """Whether objects stand on lines of their own, outside any array. The first line may be a broken one."""
    lines = [match[0].rstrip() for match in islice(re.finditer(r"^[^\S\n]*+\S.*", head, re.M), 4)]
    if len(lines) < 2 or lines[0] == "{" or lines[0][0] == "[":
        return False
    if lines[0][0] == "{" and lines[0][-1] == "}":
        return not lines[1].lstrip().startswith((",", "]", "}"))
    outside = takewhile(lambda line: not line.endswith(("[", "},")), lines)
    return any(line.startswith('{"') and line.endswith("}") for line in outside)


class JsonRecords:
    def __init__(self, file: TextFile, named: Mapping[str, str]) -> None:
        self._file = file
        self._search = ArticleSearch(named)

    def by_line(self) -> Iterator[Record]:
        file = self._file
        file.file.seek(0)
        # orjson reads UTF-8 itself, faster than decoding first.
        stream: IO[Any] = file.file if file.encoding == "utf_8" else file.text()
        lines = lines_of(stream)
        empty = 0
        for line, text in enumerate(lines, 1):
            if len(text) >= limits.MAX_LINE_BYTES:
                while len(text) >= limits.MAX_LINE_BYTES and text[-1] not in ("\n", ord("\n")):
                    text = next(lines, "")
                yield line, f"the line is longer than the limit of {limits.size(limits.MAX_LINE_BYTES)}"
            elif text[0] not in _OPENING_BRACE and _NOTHING.fullmatch(self._as_text(text)):
                if (empty := empty + 1) > limits.MAX_EMPTY_ROWS:
                    raise too_many_empty_rows()
            else:
                empty = 0
                try:
                    value = self._parse(text)
                except BadRow as error:
                    yield line, str(error)
                    continue
                if type(value) is dict and self._search.shape_of(tuple(value)).plain:
                    yield line, value
                else:
                    for record in self._search.articles_in(value):
                        yield line, record

    def from_document(self) -> Iterator[Record]:
        text = self._file.whole(limits.MAX_DOCUMENT_BYTES, "a JSON document")
        try:
            value = self._parse(text)
        except _PastLimit as error:
            raise TooLarge(f"The file was not read: {error}.", code="json_too_complex") from None
        except _NotJson as error:
            raise Invalid(f"Line {error.line}: {error}.", code="invalid_json", line=error.line) from None
        except BadRow as error:
            raise Invalid(f"The file was not read: {error}.", code="unreadable_file") from None
        return enumerate(self._search.articles_in(value) if value else (), 1)

    def _as_text(self, line: str | bytes) -> str:
        return line if isinstance(line, str) else self._file.decode(line)

    def _parse(self, text: str | bytes) -> Any:
        if len(text) > limits.MAX_DOCUMENT_VALUES:
            text = self._as_text(text)
            if sum(map(text.count, ",{[")) > limits.MAX_DOCUMENT_VALUES:
                raise _PastLimit(_TOO_MANY_VALUES)
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError as error:
            if "depth" in error.msg or "recursion" in error.msg:
                raise _PastLimit(_TOO_DEEP) from None
        # What people and other programs write and orjson refuses: NaN, half an emoji, a raw tab, a last comma.
        text = self._as_text(text)
        if UNDECODABLE in text:
            raise BadRow(self._file.undecodable)
        try:
            return json.loads(
                _SURROGATE.sub("", json.dumps(_values_in(_DECORATION.sub(r"\1", text.rstrip())), ensure_ascii=False))
            )
        except json.JSONDecodeError as error:
            raise _NotJson(error) from None
        except RecursionError:
            raise _PastLimit(_TOO_DEEP) from None


def _values_in(text: str) -> Any:
    """The one value, or a list of several that follow each other, as jq writes them."""
    decoder = json.JSONDecoder(strict=False, parse_int=lambda digits: int(digits) if len(digits) < 20 else digits)
    values, position = [], 0
    while start := _NEXT_VALUE.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        values.append(value)
        if len(values) > limits.MAX_DOCUMENT_VALUES:
            raise _PastLimit(_TOO_MANY_VALUES)
    return values[0] if len(values) == 1 else values
