"""2TF and 2TF-ib: the pairs of words that a day's articles share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

FEWEST_PAIR_ARTICLES = 3
FEWEST_DAY_ARTICLES = 10
BLOCK = 128


@dataclass(frozen=True)
class RankedPair:
    day: int
    words: tuple[str, str]
    articles: int
    two_tf: float
    two_tf_ib: float


class DayPairs:
    """Finds a day's best pairs exactly, without counting them all.

    A pair scores no more than either word's articles times that word's ib. Words are taken in falling order of this
    bound, a block at a time, until it drops to the score of the last pair wanted.
    """

    def __init__(self, day: int, counts: csr_array, words: list[str], ib: NDArray[np.float64]) -> None:
        self.day = day
        self.counts = counts
        self.size: int = counts.shape[0]
        articles = np.bincount(counts.indices, minlength=len(words))
        self.columns = np.flatnonzero((articles >= FEWEST_PAIR_ARTICLES) & (self.size >= FEWEST_DAY_ARTICLES))
        self.places = np.full(len(words), -1)
        self.places[self.columns] = np.arange(len(self.columns))
        self.words = [words[column] for column in self.columns]
        self.articles, self.ib = articles[self.columns], ib[self.columns]
        self.bits = np.packbits(counts.astype(bool)[:, self.columns].T.toarray(), axis=1)

    def top(self, count: int) -> list[RankedPair]:
        return self._search(self.articles * self.ib, count, 0.0, None)

    def best_of(self, rows: NDArray[np.int64], above: float) -> RankedPair | None:
        """The best pair that has most of its articles among these rows, if its 2TF-ib is more than `above`."""
        if 2 * len(rows) <= FEWEST_PAIR_ARTICLES or not self.words:
            return None
        starts, indices = self.counts.indptr, self.counts.indices
        places = self.places[np.concatenate([indices[starts[row] : starts[row + 1]] for row in rows])]
        most = np.minimum(self.articles, 2 * np.bincount(places[places >= 0], minlength=len(self.words)) - 1)
        found = self._search(most * self.ib * (most >= FEWEST_PAIR_ARTICLES), 1, above * self.size / 100, rows)
        return found[0] if found else None

    def _search(
        self, bounds: NDArray[np.float64], count: int, to_beat: float, owner: NDArray[np.int64] | None
    ) -> list[RankedPair]:
        order = np.flatnonzero(bounds > to_beat)
        order = order[np.argsort(-bounds[order], kind="stable")]
        best: list[RankedPair] = []
        held = np.empty((0, self.size), np.float32)
        for start in range(0, len(order), BLOCK):
            if bounds[order[start]] <= to_beat:
                break
            taken = order[: start + BLOCK]
            held = np.vstack([held, np.unpackbits(self.bits[taken[start:]], axis=1, count=self.size)])
            both = np.tril(held[start:] @ held.T, start - 1)
            if owner is not None:
                both *= 2 * (held[start:, owner] @ held[:, owner].T) > both
            later, earlier = np.nonzero(both >= FEWEST_PAIR_ARTICLES)
            best += self._best_pairs(taken[earlier], taken[start + later], both[later, earlier], count, to_beat)
            best = sorted(best, key=lambda pair: -pair.two_tf_ib)[:count]
            if len(best) == count:
                to_beat = best[-1].two_tf_ib * self.size / 100
        return best

    def _best_pairs(
        self, first: NDArray[np.int64], second: NDArray[np.int64], both: NDArray[np.float32], count: int, to_beat: float
    ) -> list[RankedPair]:
        values = both * self.ib[first] * self.ib[second]
        better = np.flatnonzero(values > to_beat)
        pairs: list[RankedPair] = []
        for place in better[np.argsort(-values[better], kind="stable")]:
            one, other = self.words[first[place]], self.words[second[place]]
            # A compound and its own part always occur together, which says nothing.
            if one not in other and other not in one:
                articles, value = int(both[place]), float(values[place])
                pairs.append(
                    RankedPair(self.day, (one, other), articles, 100 * articles / self.size, 100 * value / self.size)
                )
                if len(pairs) == count:
                    break
        return pairs
