"""Articles into events: average-link clustering in a fixed number of rounds, on sparse products."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis.morphemes import Ints
from app.analysis.stories.matrices import (
    Floats,
    entry_rows,
    heaviest,
    membership,
    row_maxima,
    row_norms,
    scale_rows,
    unit_rows,
)

# A word leads only to the groups in which it weighs most. This is what keeps the work linear.
_GROUPS_A_WORD = 32
_WORDS_A_GROUP = 60
_ROWS_AT_ONCE = 4096
_FIRST, _CUT, _ROUNDS, _EXTRA = 0.5, 0.05, 9, 2
_MERGE = 0.3
_JOIN = 0.2
_PULL = 0.1
_MOVES = 1


def group(vectors: csr_array) -> Ints:
    """Each row's group, numbered from 0. A row like no other is a group of its own."""
    groups = np.arange(vectors.shape[0])
    sums = vectors
    for threshold in [*np.geomspace(_FIRST, _CUT, _ROUNDS), *[_CUT] * _EXTRA]:
        means = scale_rows(sums, 1 / np.bincount(groups))
        merged = _merge(*_nearest(means, means), threshold)
        groups, sums = merged[groups], _sum(merged, sums)

    for _ in range(2):
        centres = scale_rows(sums, (np.bincount(groups) > 1) / row_norms(sums))
        merged = _merge(*_nearest(centres, centres), _MERGE)
        groups, sums = merged[groups], _sum(merged, sums)

    for _ in range(_MOVES):
        sizes = np.bincount(groups)
        pull = sizes**_PULL
        nearest, similarity = _nearest(vectors, scale_rows(sums, (sizes > 1) * pull / row_norms(sums)))
        alone = len(sizes) + np.arange(len(groups))
        groups = np.unique(np.where(similarity >= _JOIN * pull[nearest], nearest, alone), return_inverse=True)[1]
        sums = _sum(groups, vectors)
    return groups


def _sum(groups: Ints, vectors: csr_array) -> csr_array:
    return membership(groups, int(groups.max()) + 1) @ vectors


def _nearest(queries: csr_array, targets: csr_array) -> tuple[Ints, Floats]:
    """Each query's most similar target and their dot product. Among themselves, none is its own nearest."""
    index = heaviest(targets.T.tocsr(), _GROUPS_A_WORD)
    found = []
    for start in range(0, queries.shape[0], _ROWS_AT_ONCE):
        products = queries[start : start + _ROWS_AT_ONCE] @ index
        if queries is targets:
            products.data[products.indices == entry_rows(products) + start] = 0
        found.append(row_maxima(products))
    nearest, similarities = zip(*found, strict=True)
    return np.concatenate(nearest), np.concatenate(similarities)


def _merge(nearest: Ints, similarity: Floats, threshold: float) -> Ints:
    """New numbers for the groups. Each joins its nearest, unless that one is leaving for a third: no chains form."""
    own = np.arange(len(nearest))
    target = np.where(similarity >= threshold, nearest, own)
    # Of two that choose each other the first stays, and so does one whose choice has nothing closer to offer.
    stays = (similarity > similarity[target]) | ((similarity == similarity[target]) & (own <= target))
    root = np.where(stays, own, target)
    root = np.where(stays[root], root, np.where(target[root[root]] == root, root[root], own))
    root = np.where(stays[root], root, own)
    return np.unique(root, return_inverse=True)[1]
