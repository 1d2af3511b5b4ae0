"""JSON Lines, and JSON documents in which the articles are bare, wrapped or grouped."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import IO, Any

import orjson

from app.errors import Invalid, TooLarge
from app.ingest import limits
from app.ingest.columns import Columns, find_columns, fold, has_date, has_text
from app.ingest.streams import UNDECODABLE, TextFile, lines_of, too_many_empty_rows
from app.ingest.types import BadRow, Record

_LIST_NAMES = frozenset(("articles", "items", "item", "entries", "entry", "posts", "news", "newslist", "記事一覧"))
_SURROGATE = re.compile("[\ud800-\udfff]")
_NEXT_VALUE = re.compile(r"[^\s,\ufeff\x1a]")
_START = re.compile(r'\s*(?:\{\s*(?:["\'}]|$)|\[\s*(?:[\[\]{"]|$|(?:\d+|null)\s*[,\]]\s*(?:[\d{n]|$)))')
_TOO_DEEP = f"the JSON is nested deeper than the limit of {limits.MAX_JSON_DEPTH:,} levels"
_TOO_MANY_VALUES = f"the JSON holds more values than the limit of {limits.MAX_DOCUMENT_VALUES:,}"
_NOT_AN_OBJECT = "this is not a JSON object"


class _PastLimit(BadRow):
    pass


class _NotJson(BadRow):
    def __init__(self, error: json.JSONDecodeError) -> None:
        super().__init__(f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})")
        self.line = error.lineno


def is_json(head: str) -> bool:
    return bool(_START.match(head)) or is_json_lines(head)


def is_json_lines(head: str) -> bool:
    """Whether objects stand on lines of their own, outside any array. The first line may be a broken one."""
    lines = [match[0].rstrip() for match in islice(re.finditer(r"^[^\S\n]*\S.*", head.lstrip(), re.M), 4)]
    objects = [line.lstrip().startswith('{"') and line.endswith("}") for line in lines]
    if not lines or lines[0] == "{" or lines[0].endswith("[") or (lines[0][0] == "[" and lines[0][-1] != "]"):
        return False
    if lines[0][0] == "{" and lines[0][-1] == "}":
        return len(lines) > 1 and not lines[1].lstrip().startswith((",", "]", "}"))
    return any(whole and line[0] == "{" for whole, line in zip(objects[1:], lines[1:], strict=True))


class JsonRecords:
    def __init__(self, file: TextFile, named: Mapping[str, str]) -> None:
        self._file = file
        self._named = named
        self._shapes = lru_cache(maxsize=256)(self._shape)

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
            elif text.isspace():
                if (empty := empty + 1) > limits.MAX_EMPTY_ROWS:
                    raise too_many_empty_rows()
            else:
                empty = 0
                try:
                    value = self._parse(text)
                except BadRow as error:
                    yield line, str(error)
                    continue
                if type(value) is dict and self._shapes(tuple(value))[1]:
                    yield line, value
                else:
                    for record in self._articles_in(value):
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
        return enumerate(self._articles_in(value) if value else (), 1)

    def _parse(self, text: str | bytes) -> Any:
        if len(text) > limits.MAX_DOCUMENT_VALUES:
            text = text if isinstance(text, str) else self._file.decode(text)
            if sum(map(text.count, ",{[")) > limits.MAX_DOCUMENT_VALUES:
                raise _PastLimit(_TOO_MANY_VALUES)
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError as error:
            if "depth" in error.msg or "recursion" in error.msg:
                raise _PastLimit(_TOO_DEEP) from None
        # What other programs write and orjson refuses: NaN, half an emoji, a raw tab, a BOM where files were joined.
        text = text.lstrip("\ufeff") if isinstance(text, str) else self._file.decode(text)
        if UNDECODABLE in text:
            raise BadRow(self._file.undecodable)
        try:
            return json.loads(_SURROGATE.sub("", json.dumps(_values_in(text.rstrip()), ensure_ascii=False)))
        except json.JSONDecodeError as error:
            raise _NotJson(error) from None
        except RecursionError:
            raise _PastLimit(_TOO_DEEP) from None

    def _shape(self, names: tuple[str, ...]) -> tuple[Columns, bool]:
        """The columns, and whether an object with these names is an article whatever its values are."""
        columns = find_columns(names[: limits.MAX_COLUMNS], self._named)
        whole = has_date(columns) and has_text(columns) and all(field in columns for field in self._named)
        return columns, whole and not any(fold(name) in _LIST_NAMES for name in names[: limits.MAX_COLUMNS])

    def _articles_in(self, root: Any) -> list[dict[str, Any] | str]:
        """The lists of articles anywhere in a value, without the lists of authors or tags beside them."""
        dated: list[dict[str, Any] | str] = []
        undated: list[dict[str, Any] | str] = []
        pending: list[tuple[Any, dict[str, Any]]] = [(root, {})]
        while pending:
            value, inherited = pending.pop()
            items = _as_rows(value)
            found: list[dict[str, Any] | str] = []
            deeper: list[tuple[Any, dict[str, Any]]] = []
            for item in items:
                if isinstance(item, list):
                    deeper.append((item, inherited))
                elif not isinstance(item, dict):
                    found.append(_NOT_AN_OBJECT)
                elif self._is_group(item):
                    shared = inherited if item is root else inherited | self._shared(item)
                    deeper += [(inner, shared) for inner in item.values() if isinstance(inner, list | dict)]
                else:
                    found.append(self._completed(item, inherited))
            shapes = [self._shapes(tuple(item))[0] for item in found if isinstance(item, dict)]
            if any(has_text(shape) and (has_date(shape) or "updated" in shape) for shape in shapes) and (
                items is value or any(map(has_date, shapes))
            ):
                dated += found
            elif value is root or (shapes and items is value):
                undated += found
            pending += reversed(deeper)
        return dated or undated or [root if isinstance(root, dict) else _NOT_AN_OBJECT]

    def _is_group(self, item: dict[str, Any]) -> bool:
        columns, whole = self._shapes(tuple(item))
        if whole:
            return False
        lists = [
            name for name, value in item.items() if isinstance(value, list) and any(type(v) is dict for v in value)
        ]
        if any(fold(name) in _LIST_NAMES for name in lists):
            return True
        if has_text(columns) and not any(name in lists for name in columns.get("body", ())):
            inner = (self._shapes(tuple(v))[0] for name in lists for v in item[name][:1] if type(v) is dict)
            return not has_date(columns) and "id" not in columns and any(map(has_date, inner))
        if lists:
            return "id" not in columns or any(
                has_text(self._shapes(tuple(v))[0]) for name in lists for v in item[name][:1] if type(v) is dict
            )
        return not ("id" in columns or has_date(columns)) and any(isinstance(v, list | dict) for v in item.values())

    def _shared(self, group: dict[str, Any]) -> dict[str, Any]:
        """What a group says of all its articles."""
        columns = self._shapes(tuple(group))[0]
        roles = ("published_at", "source", "category")
        return {role: (name, group[name]) for role in roles for name in columns.get(role, ())[:1]}

    def _completed(self, item: dict[str, Any], inherited: dict[str, Any]) -> dict[str, Any]:
        """Adds the fields kept one level down, as under `_source` or `attributes`, and those of the group."""
        if not self._shapes(tuple(item))[1]:
            for name, inner in list(item.items()):
                if isinstance(inner, dict):
                    columns = self._shapes(tuple(inner))[0]
                    item = item | {f"{name}.{key}": value for key, value in inner.items() if self._named}
                    if has_text(columns) or has_date(columns):
                        item = inner | {key: value for key, value in item.items() if key != name}
        if inherited:
            columns = self._shapes(tuple(item))[0]
            item = dict(pair for role, pair in inherited.items() if role not in columns) | item
        return item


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


def _as_rows(value: Any) -> list[Any]:
    """A list's items, the rows of a data frame written by columns, or else the one value."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and value:
        names, data = value.get("columns"), value.get("data")
        if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
            return [dict(zip(map(str, names), row, strict=False)) for row in data]
        if len(value) <= limits.MAX_COLUMNS and all(isinstance(cells, list | dict) for cells in value.values()):
            frame = [cells if isinstance(cells, dict) else dict(enumerate(cells)) for cells in value.values()]
            if all(cells.keys() == frame[0].keys() for cells in frame) and has_date(find_columns(value, {})):
                return [{name: cells[key] for name, cells in zip(value, frame, strict=True)} for key in frame[0]]
    return [value]
