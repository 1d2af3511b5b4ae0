"""Dataclasses of arrays to bytes and back, without pickles.

The bytes are a length, a JSON header that mirrors the object, and the arrays' raw data. Unpacking builds only the
classes that the caller's annotations name.
"""

import dataclasses
import json
import math
import sys
import typing
from functools import cache
from typing import Any, TypeVar

import numpy as np
import orjson
from numpy.typing import NDArray

T = TypeVar("T")

_LENGTH_BYTES = 4
_NARROW_TYPES = (np.uint8, np.uint16, np.int32)


def pack(obj: Any) -> bytes:
    """Fields may be arrays, `csr_array`s, scalars, dataclasses, and lists, tuples or dicts of those."""
    chunks = bytearray()
    header = json.dumps(_describe(obj, chunks), separators=(",", ":")).encode()
    return b"".join((len(header).to_bytes(_LENGTH_BYTES, "little"), header, chunks))


def unpack(cls: type[T], data: bytes | memoryview) -> T:
    view = memoryview(data)
    end = _LENGTH_BYTES + int.from_bytes(view[:_LENGTH_BYTES], "little")
    return typing.cast(T, _build(json.loads(bytes(view[_LENGTH_BYTES:end])), cls, view[end:]))


def _describe(value: Any, chunks: bytearray) -> Any:
    """A scalar stands for itself; anything else becomes [kind, ...], with its bulk appended to `chunks`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    start = len(chunks)
    if isinstance(value, np.ndarray):
        stored = _narrowed(value)
        chunks += stored.tobytes()
        return ["array", start, value.shape, stored.dtype.str, value.dtype.str]
    if dataclasses.is_dataclass(value):
        return [
            "class",
            {field.name: _describe(getattr(value, field.name), chunks) for field in dataclasses.fields(value)},
        ]
    if isinstance(value, list) and set(map(type, value)) == {str}:
        chunks += orjson.dumps(value)
        return ["strings", start, len(chunks)]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", [_describe(item, chunks) for item in value]]
    if isinstance(value, dict):
        return ["dict", [[_describe(key, chunks), _describe(item, chunks)] for key, item in value.items()]]
    # Only a program that has imported scipy can hold a sparse array, so the others are spared the import.
    if (sparse := sys.modules.get("scipy.sparse")) and isinstance(value, sparse.csr_array):
        shape = [int(size) for size in value.shape]
        return ["csr", shape, [_describe(part, chunks) for part in (value.data, value.indices, value.indptr)]]
    raise TypeError(f"cannot pack a {type(value).__name__}")


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind not in "biuf":
        raise TypeError(f"cannot pack an array of {array.dtype}")
    if array.dtype.kind in "iu" and array.size:
        low, high = int(array.min()), int(array.max())
        for narrow in _NARROW_TYPES:
            limits = np.iinfo(narrow)
            if limits.bits < 8 * array.itemsize and limits.min <= low and high <= limits.max:
                return array.astype(narrow)
    return array


def _build(node: Any, hint: Any, data: memoryview) -> Any:
    match node:
        case ["array", start, shape, stored, dtype]:
            return np.frombuffer(data, stored, math.prod(shape), start).astype(dtype).reshape(shape)
        case ["strings", start, end]:
            return orjson.loads(data[start:end])
        case ["class", fields]:
            cls = _dataclass_in(hint)
            return cls(**{name: _build(field, _hints(cls)[name], data) for name, field in fields.items()})
        case ["list", items]:
            return [_build(item, hint, data) for item in items]
        case ["tuple", items]:
            return tuple(_build(item, hint, data) for item in items)
        case ["dict", items]:
            return {_build(key, hint, data): _build(item, hint, data) for key, item in items}
        case ["csr", shape, parts]:
            from scipy.sparse import csr_array

            return csr_array(tuple(_build(part, None, data) for part in parts), shape=tuple(shape))
    return node


def _dataclass_in(hint: Any) -> Any:
    """The dataclass that an annotation such as `list[Part] | None` mentions."""
    if dataclasses.is_dataclass(hint):
        return hint
    return next(filter(None, map(_dataclass_in, typing.get_args(hint))), None)


@cache
def _hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls)
