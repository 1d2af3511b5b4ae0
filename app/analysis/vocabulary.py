"""Lists of words in the order of their ids."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.analysis.morphemes import Ints


def distinct(values: NDArray[Any]) -> tuple[Ints, Ints]:
    """An index of each distinct value, by ascending value, and each value's place among them.

    `np.unique` would use a stable sort for the index, which takes several times as long.
    """
    order = values.argsort()
    ordered = values[order]
    is_new = np.ones(len(values), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    places = np.empty(len(values), np.int32)
    places[order] = is_new.cumsum(dtype=np.int32) - 1
    return order[is_new], places


def pick(items: Sequence[str], indexes: Ints) -> list[str]:
    return [items[index] for index in indexes.tolist()]


def merge(
    ids: Sequence[NDArray[np.int64]], words: Sequence[list[str]]
) -> tuple[NDArray[np.int64], list[str], list[Ints]]:
    """The union of vocabularies, and where the words of each are in it."""
    every_id = np.concatenate([np.empty(0, np.int64), *ids])
    examples, places = distinct(every_id)
    ends = np.cumsum([len(part) for part in ids], dtype=np.intp)
    return every_id[examples], pick(list(chain.from_iterable(words)), examples), np.split(places, ends)[:-1]


def used(columns: Ints, size: int) -> tuple[Ints, Ints]:
    """The places in a vocabulary that occur in `columns`, and `columns` renumbered to those alone."""
    occurs = np.zeros(size, bool)
    occurs[columns] = True
    return np.flatnonzero(occurs), (occurs.cumsum(dtype=np.int32) - 1)[columns]


def look_up(ids: NDArray[Any], values: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
    """The values of the `wanted` among ascending `ids`, with 0 for those absent."""
    if not len(ids):
        return np.zeros(len(wanted), values.dtype)
    places = ids.searchsorted(wanted).clip(max=len(ids) - 1)
    return np.where(ids[places] == wanted, values[places], 0)
