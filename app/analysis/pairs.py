"""2TF and 2TF-ib: the pairs of words that a day's articles share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

FEWEST_PAIR_ARTICLES = 3
FEWEST_DAY_ARTICLES = 10
BLOCK = 128
VARIANTS = 5  # pairs searched for each one listed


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
        self.articles_with = dict(zip(self.words, self.articles.tolist(), strict=True))
        self.bits = np.packbits(counts.astype(bool)[:, self.columns].T.toarray(), axis=1)

    def top(self, count: int) -> list[RankedPair]:
        """The best pairs, less those that restate a better one in longer or shorter forms of its words."""
        listed: list[RankedPair] = []
        for pair in self._search(self.articles * self.ib, VARIANTS * count, 0.0, None):
            if len(listed) < count and not any(_restates(pair.words, other.words) for other in listed):
                listed.append(pair)
        return listed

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
            best = sorted(best, key=lambda pair: (-pair.two_tf_ib, -sum(map(len, pair.words))))[:count]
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
            articles, value = int(both[place]), float(values[place])
            if not self._one_compound(one, other, articles):
                pairs.append(
                    RankedPair(self.day, (one, other), articles, 100 * articles / self.size, 100 * value / self.size)
                )
                if len(pairs) == count:
                    break
        return pairs

    def _one_compound(self, one: str, other: str, articles: int) -> bool:
        """Whether two words meet only because they are parts of the same one, as 能登半島 and 半島地震 do."""
        return _nested(one, other) or any(
            2 * self.articles_with.get(head + tail[shared:], 0) > articles
            for head, tail in ((one, other), (other, one))
            for shared in range(len(tail))
            if head.endswith(tail[:shared])
        )


def _nested(one: str, other: str) -> bool:
    return one in other or other in one


def _restates(pair: tuple[str, str], other: tuple[str, str]) -> bool:
    return all(map(_nested, pair, other)) or all(map(_nested, pair, other[::-1]))
