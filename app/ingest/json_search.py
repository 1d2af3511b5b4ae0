"""Finds the articles in a JSON value: bare, wrapped, grouped, or written as a data frame."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from app.ingest.columns import Columns, find_columns, fold, has_date, has_text
from app.ingest.limits import MAX_COLUMNS

Object = dict[str, Any]

_LIST_NAMES = frozenset(("articles", "items", "item", "entries", "entry", "posts", "news", "newslist", "記事一覧"))
_SHARED_ROLES = ("published_at", "source", "category")
_NOT_AN_OBJECT = "this is not a JSON object"


class Shape(NamedTuple):
    """What an object's names say of it. `plain` is an article whatever its values are."""

    columns: Columns
    dated: bool
    has_text: bool
    plain: bool


class ArticleSearch:
    def __init__(self, named: Mapping[str, str]) -> None:
        self._named = named
        self.shape_of = lru_cache(maxsize=256)(self._shape_of)

    def articles_in(self, root: Any) -> list[Object | str]:
        """The lists of articles anywhere in a value, without the lists of authors or tags beside them."""
        dated: list[Object | str] = []
        undated: list[Object | str] = []
        pending: list[tuple[Any, Object]] = [(root, {})]
        while pending:
            value, inherited = pending.pop()
            items = self._as_rows(value)
            found: list[Object | str] = []
            deeper: list[tuple[Any, Object]] = []
            for item in items:
                if isinstance(item, list):
                    deeper.append((item, inherited))
                elif not isinstance(item, dict):
                    found.append(_NOT_AN_OBJECT)
                elif self._is_group(item):
                    # The outermost date may well be that of the export.
                    shared = inherited if item is root else inherited | self._shared(item)
                    deeper += [(inner, shared) for inner in item.values() if isinstance(inner, list | dict)]
                else:
                    found.append(self._completed(item, inherited))
            listed = isinstance(value, list)
            shapes = [self._shape(item) for item in found if isinstance(item, dict)]
            if any(shape.has_text and (shape.dated or (listed and "updated" in shape.columns)) for shape in shapes):
                dated += found
            elif value is root or (shapes and listed):
                undated += found
            pending += reversed(deeper)
        return dated or undated or [root if isinstance(root, dict) else _NOT_AN_OBJECT]

    def _shape(self, item: Object) -> Shape:
        return self.shape_of(tuple(item))

    def _shape_of(self, names: tuple[str, ...]) -> Shape:
        names = names[:MAX_COLUMNS]
        columns = find_columns(names, self._named)
        plain = has_date(columns) and has_text(columns) and all(field in columns for field in self._named)
        plain = plain and not any(fold(name) in _LIST_NAMES for name in names)
        return Shape(columns, has_date(columns), has_text(columns), plain)

    def _is_group(self, item: Object) -> bool:
        shape = self._shape(item)
        if shape.plain:
            return False
        lists = {
            name: self._shape(first)
            for name, value in item.items()
            if isinstance(value, list) and (first := next((inner for inner in value if isinstance(inner, dict)), None))
        }
        if any(inner.has_text and fold(name) in _LIST_NAMES for name, inner in lists.items()):
            return True
        if any(isinstance(item[name], str) for role in ("title", "body") for name in shape.columns.get(role, ())):
            return not shape.dated and "id" not in shape.columns and any(inner.dated for inner in lists.values())
        if any(inner.has_text and (inner.dated or not shape.has_text) for inner in lists.values()):
            return True
        known = shape.dated or shape.has_text or "id" in shape.columns
        return not known and any(isinstance(value, list | dict) for value in item.values())

    def _shared(self, group: Object) -> Object:
        """What a group says of all its articles: for each role, a name and its value."""
        columns = self._shape(group).columns
        return {role: (columns[role][0], group[columns[role][0]]) for role in _SHARED_ROLES if role in columns}

    def _completed(self, item: Object, inherited: Object) -> Object:
        """Adds what the item lacks from one level down, as under `attributes`, and from its group."""
        shape = self._shape(item)
        if not shape.plain and len(item) <= MAX_COLUMNS:
            labels = [name for role in ("source", "category") for name in shape.columns.get(role, ())]
            below: Object = {}
            item = dict(item)
            for name, inner in [(name, inner) for name, inner in item.items() if isinstance(inner, dict)]:
                item |= {
                    path: value for key, value in inner.items() if (path := f"{name}.{key}") in self._named.values()
                }
                extra = self._shape(inner)
                fills_a_gap = (extra.dated and not shape.dated) or (extra.has_text and not shape.has_text)
                if fills_a_gap and (extra.plain or name not in labels):
                    below = inner | below
                    del item[name]
            item = below | item
        if inherited:
            columns = self._shape(item).columns
            item = dict(pair for role, pair in inherited.items() if role not in columns) | item
        return item

    def _as_rows(self, value: Any) -> list[Any]:
        """A list's items, the rows of a data frame, or else the one value."""
        if isinstance(value, list):
            return value
        if isinstance(value, dict):
            names, data = value.get("columns"), value.get("data")
            if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
                return [dict(zip(map(str, names), row, strict=False)) for row in data]
            if all(isinstance(cells, list | dict) for cells in value.values()) and self._shape(value).plain:
                frame = [cells if isinstance(cells, dict) else dict(enumerate(cells)) for cells in value.values()]
                if all(cells.keys() == frame[0].keys() for cells in frame):
                    return [{name: cells[key] for name, cells in zip(value, frame, strict=True)} for key in frame[0]]
        return [value]
