"""Articles into events: average-link clustering in a fixed number of rounds, on sparse products."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.morphemes import Ints
from app.analysis.stories.matrices import (
    Floats,
    entry_rows,
    heaviest,
    membership,
    row_maxima,
    scale_rows,
    unit_rows,
    with_values,
)

# A word leads only to the groups in which it weighs most. This is what keeps the work linear.
_GROUPS_A_WORD = 32
_ROWS_AT_ONCE = 4096
# The mean cosine between two groups' articles at which they merge, round by round.
_LINK_THRESHOLDS = (0.5, 0.4, 0.3, 0.24, 0.19, 0.15, 0.12, 0.09, 0.07, 0.07, 0.07)
_SAME_EVENT = 0.22
_FLATTEN = 0.6
_BELONGS = 0.22
_SHARPEN = 1.5
_PULL = 0.1
_PASSES = 2


def group(vectors: csr_array) -> Ints:
    """Each row's group, numbered from 0. A row like no other is a group of its own."""
    groups: Ints = np.arange(vectors.shape[0])
    for threshold in _LINK_THRESHOLDS:
        means = scale_rows(_sum(groups, vectors), 1 / np.bincount(groups))
        groups = _merge(*_nearest(means, means), threshold)[groups]

    # The phases of one event share many lesser words, while two events with one name in common share only that.
    for _ in range(_PASSES):
        centres = _centres(groups, vectors, _FLATTEN)
        groups = _merge(*_nearest(centres, centres), _SAME_EVENT)[groups]

    # Early merges were made on one headline's wording. Each article now goes where the leading words fit it best.
    for _ in range(_PASSES):
        pull = np.bincount(groups) ** _PULL
        nearest, similarity = _nearest(vectors, scale_rows(_centres(groups, vectors, _SHARPEN), pull))
        alone = len(pull) + np.arange(len(groups))
        groups = _renumber(np.where(similarity >= _BELONGS * pull[nearest], nearest, alone))
    return groups


def _centres(groups: Ints, vectors: csr_array, power: float) -> csr_array:
    """Unit vectors of the groups of two or more, with the weights raised to `power`."""
    sums = membership(np.where(np.bincount(groups)[groups] > 1, groups, -1), int(groups.max()) + 1) @ vectors
    return unit_rows(with_values(sums, sums.data**power))


def _renumber(groups: Ints) -> Ints:
    return vocabulary.used(groups, int(groups.max()) + 1)[1]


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
    # Of two that choose each other the first stays, and so does one that is more tightly bound than its choice.
    stays = (similarity > similarity[target]) | ((similarity == similarity[target]) & (own <= target))
    root = np.where(stays, own, target)
    joins_pair = target[root[root]] == root
    root = np.where(joins_pair, root[root], root)
    root = np.where(stays[root], root, own)
    return _renumber(root)
