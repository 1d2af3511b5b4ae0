"""Reprints and wire copies, found by MinHash on the articles' words."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.morphemes import Ints
from app.analysis.stories.matrices import ones

_BANDS = 5
_JACCARD = 0.8
# A long text is also a copy when it is a shortened form of another.
_LONG_TEXT = 40
_CONTAINED = 0.85
_MIXER = np.uint64(0xD6E8FEB86659FD93)


def originals(corpus: Corpus) -> Ints:
    """For each row, the row of the earliest article with nearly the same words: itself, if it is no reprint."""
    present = ones(corpus.counts)
    sizes = np.diff(present.indptr)
    pairs = _candidates(corpus, np.flatnonzero(sizes))
    smaller, larger = np.sort(sizes[pairs], axis=0)
    pairs = pairs[:, (smaller >= _JACCARD * larger) | (smaller >= _LONG_TEXT)]

    shared = (present[pairs[0]] * present[pairs[1]]).sum(axis=1)
    smaller, larger = np.sort(sizes[pairs], axis=0)
    copies = shared >= _JACCARD * (smaller + larger - shared)
    copies |= (smaller >= _LONG_TEXT) & (shared >= _CONTAINED * smaller)
    links = csr_array((np.ones(copies.sum()), tuple(pairs[:, copies])), shape=(len(corpus), len(corpus)))
    return _first_alike(connected_components(links, directed=False)[1])


def _candidates(corpus: Corpus, rows: Ints) -> Ints:
    """[2, n] pairs of rows. Each is compared with the first of its buckets alone, so the work is linear."""
    hashes = corpus.word_ids.view(np.uint64)
    pairs = []
    for _ in range(_BANDS):
        buckets = np.zeros(len(rows), np.int64)
        for _ in range(2):
            hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
            order = (hashes >> np.uint64(32)).astype(np.uint32)[corpus.counts.indices]
            buckets = buckets << 32 | np.minimum.reduceat(order, corpus.counts.indptr[rows])
        first = rows[_first_alike(buckets)]
        pairs.append((first * len(corpus) + rows)[first != rows])
    return np.array(np.divmod(np.unique(np.concatenate(pairs)), len(corpus)))


def _first_alike(values: Ints) -> Ints:
    examples, places = vocabulary.distinct(values)
    np.minimum.at(examples, places, np.arange(len(values)))
    return examples[places]
