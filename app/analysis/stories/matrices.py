"""Row-wise steps on sparse matrices that scipy lacks or does slowly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.morphemes import Flags, Ints

Floats = NDArray[np.floating[Any]]


def entry_rows(matrix: csr_array) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: csr_array, values: NDArray[Any]) -> csr_array:
    # A copy: scipy sorts indices in place, which would scramble another matrix that shared them.
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape, dtype=np.float32, copy=True)


def ones(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz, np.float32))


def only(matrix: csr_array, wanted: Flags) -> csr_array:
    """The `wanted` among the stored entries."""
    kept = np.flatnonzero(wanted)
    row_starts = kept.searchsorted(matrix.indptr).astype(matrix.indptr.dtype)
    return csr_array((matrix.data[kept], matrix.indices[kept], row_starts), shape=matrix.shape)


def scale_rows(matrix: csr_array, factors: Floats) -> csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def row_norms(matrix: csr_array) -> Floats:
    norms: Floats = np.sqrt(with_values(matrix, matrix.data**2).sum(axis=1))
    return norms.clip(min=1e-9)


def unit_rows(matrix: csr_array) -> csr_array:
    return scale_rows(matrix, 1 / row_norms(matrix))


def heaviest(matrix: csr_array, count: int) -> csr_array:
    """Each row's `count` largest entries, which must be positive. Of equal ones, the first are kept."""
    lengths = np.diff(matrix.indptr)
    long = lengths > count
    if not long.any():
        return matrix
    entries = np.flatnonzero(np.repeat(long, lengths))
    rows = np.repeat(np.arange(np.count_nonzero(long)), lengths[long])
    # Positive floats sort as their bits do.
    order = (rows << 32 | ~matrix.data[entries].astype(np.float32).view(np.uint32)).argsort(kind="stable")
    ranks = np.arange(len(entries)) - (lengths[long].cumsum() - lengths[long])[rows]
    wanted = np.ones(matrix.nnz, bool)
    wanted[entries[order[ranks >= count]]] = False
    return only(matrix, wanted)


def row_maxima(matrix: csr_array) -> tuple[Ints, Floats]:
    """The column and value of each row's largest entry (the first column of equal ones), or -1 and 0."""
    columns, values = np.full(matrix.shape[0], -1), np.zeros(matrix.shape[0], np.float32)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    if len(filled):
        # With the value in the high half and the column in the low half, one maximum finds both.
        both = np.empty((matrix.nnz, 2), "<i4")
        both[:, 0], both[:, 1] = ~matrix.indices, matrix.data.view(np.int32)
        best = np.maximum.reduceat(both.view("<i8").ravel(), matrix.indptr[filled])
        columns[filled], values[filled] = ~best.astype(np.int32), (best >> 32).astype(np.int32).view(np.float32)
    return columns, values


def membership(groups: Ints, count: int) -> csr_array:
    """[count, len(groups)], with a 1 where an item is in a group. Items of group -1 are in none."""
    items = np.flatnonzero(groups >= 0).astype(np.int32)
    cells = groups[items].astype(np.int32), items
    return csr_array((np.ones(len(items), np.float32), cells), shape=(count, len(groups)))


def row(matrix: csr_array, index: int) -> tuple[Ints, Floats]:
    """A row's columns and values."""
    cells = slice(matrix.indptr[index], matrix.indptr[index + 1])
    return matrix.indices[cells], matrix.data[cells]
