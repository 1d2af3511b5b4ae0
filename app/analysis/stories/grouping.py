"""Articles into events: average-link clustering in a fixed number of rounds, on sparse products."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.morphemes import Flags, Ints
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
_TWO_EVENTS = 0.17  # the cosine between the centres of a group's halves
_HALVING_STEPS = 30


def group(vectors: csr_array) -> Ints:
    """Each row's group, numbered from 0. A row like no other is a group of its own."""
    groups: Ints = np.arange(vectors.shape[0])
    for threshold in _LINK_THRESHOLDS:
        means = scale_rows(_sum(groups, vectors), 1 / np.bincount(groups))
        groups = _merge(groups, means, threshold)

    # The phases of one event share many lesser words, while two events with one name in common share only that.
    for _ in range(_PASSES):
        groups = _merge(groups, _centres(groups, vectors, _FLATTEN), _SAME_EVENT)

    # Early merges were made on one headline's wording, and a few articles on two events may have joined them.
    return _reassign(_split(_reassign(groups, vectors), vectors), vectors)


def _reassign(groups: Ints, vectors: csr_array) -> Ints:
    """Each article goes where the leading words fit it best."""
    nearest, similarity = _nearest(vectors, _centres(groups, vectors))
    alone = len(groups) + np.arange(len(groups))
    return _renumber(np.where(similarity >= _BELONGS, nearest, alone))


def _split(groups: Ints, vectors: csr_array) -> Ints:
    """Part the groups whose halves could each stand alone and have different leading words."""
    sizes = np.bincount(groups)
    rows = np.flatnonzero(sizes[groups] >= 2 * _FORMED)
    if not len(rows):
        return groups
    large, articles = _renumber(groups[rows]), vectors[rows]
    second = _second_half(large, articles)
    halves = membership(2 * large + second, 2 * int(large.max()) + 2)
    centres = unit_rows(halves @ articles)
    unlike = (centres[::2] * centres[1::2]).sum(axis=1) < _TWO_EVENTS
    formed = halves.sum(axis=1).reshape(-1, 2).min(axis=1) >= _FORMED
    parted = groups.copy()
    parted[rows[second & (unlike & formed)[large]]] += len(sizes)
    return _renumber(parted)


def _second_half(groups: Ints, vectors: csr_array) -> Flags:
    """One side of each group's weakest cut: spectral bisection by power iteration, for all groups at once."""
    # With columns of its own for each group, nothing passes from one group to another.
    cells = groups[entry_rows(vectors)].astype(np.int64) * vectors.shape[1] + vectors.indices
    words = csr_array((vectors.data.astype(float), np.unique(cells, return_inverse=True)[1], vectors.indptr))
    holders = words.T
    degrees = words @ words.sum(axis=0)
    sides = np.random.default_rng(0).standard_normal(len(groups))
    for _ in range(_HALVING_STEPS):
        sides = words @ (holders @ sides) / degrees
        sides -= (np.bincount(groups, sides * degrees) / np.bincount(groups, degrees))[groups]
    return sides > 0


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
