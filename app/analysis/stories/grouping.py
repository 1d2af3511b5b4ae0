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
_LINK_THRESHOLDS = (*np.geomspace(0.5, 0.07, 12), 0.07, 0.07)
_SAME_EVENT = 0.21  # the cosine between two groups' flattened centres
_FLATTEN = 0.55
_BELONGS = 0.24  # the cosine between an article and its group's centre
_ONE_WORD = 0.9  # one word's share of a similarity
_FORMED = 6  # articles
_PASSES = 2


def group(vectors: csr_array) -> Ints:
    """Each row's group, numbered from 0. A row like no other is a group of its own."""
    groups: Ints = np.arange(vectors.shape[0])
    for threshold in _LINK_THRESHOLDS:
        means = scale_rows(_sum(groups, vectors), 1 / np.bincount(groups))
        groups = _merge(groups, means, threshold)

    # The phases of one event share many lesser words, while two events with one name in common share only that.
    for _ in range(_PASSES):
        groups = _merge(groups, _centres(groups, vectors, _FLATTEN), _SAME_EVENT)

    # Early merges were made on one headline's wording. Each article now goes where the leading words fit it best.
    for _ in range(_PASSES):
        nearest, similarity = _nearest(vectors, _centres(groups, vectors))
        alone = len(groups) + np.arange(len(groups))
        groups = _renumber(np.where(similarity >= _BELONGS, nearest, alone))
    return groups


def _centres(groups: Ints, vectors: csr_array, power: float = 1) -> csr_array:
    """Unit vectors of the groups of two or more, with the weights raised to `power`."""
    sizes = np.bincount(groups)
    sums = membership(np.where(sizes[groups] > 1, groups, -1), len(sizes)) @ vectors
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


def _merge(groups: Ints, centres: csr_array, threshold: float) -> Ints:
    """Merge the groups that choose each other, and let a smaller one that chooses either join them.

    So no chain forms, and one article between two events cannot join them.
    """
    sizes = np.bincount(groups)
    own = np.arange(len(sizes))
    nearest, similarity = _nearest(centres, centres)
    choice = np.where(similarity >= threshold, nearest, own)
    # Groups that have formed by themselves need more in common than one word.
    formed = np.flatnonzero((choice != own) & (np.minimum(sizes, sizes[choice]) >= _FORMED))
    common = centres[formed] * centres[choice[formed]]
    apart = formed[row_maxima(common)[1] > _ONE_WORD * common.sum(axis=1)]
    choice[apart] = apart
    paired = choice[choice] == own
    root = np.where(paired, np.minimum(own, choice), own)
    joins = ~paired & paired[choice] & (sizes <= np.bincount(root, sizes, len(own))[root[choice]])
    return _renumber(np.where(joins, root[choice], root))[groups]
