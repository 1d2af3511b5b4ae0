"""2TF and 2TF-ib: the pairs of words that a day's articles share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.morphemes import Ints
from app.analysis.stories.matrices import Floats, entry_rows, ones, row
from app.analysis.vocabulary import pick

Counted = tuple[Ints, Ints, NDArray[Any]]  # pairs of words, and the articles with both

FEWEST_PAIR_ARTICLES = 3
FEWEST_DAY_ARTICLES = 10
BLOCK = 256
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

    def __init__(self, day: int, counts: csr_array, words: list[str], ib: Floats) -> None:
        self.day = day
        self.size: int = counts.shape[0]
        articles = np.bincount(counts.indices, minlength=len(words))
        columns = np.flatnonzero((articles >= FEWEST_PAIR_ARTICLES) & (self.size >= FEWEST_DAY_ARTICLES))
        self.words, self.articles, self.ib = pick(words, columns), articles[columns], ib[columns]
        self.articles_with = dict(zip(self.words, self.articles.tolist(), strict=True))
        self.holds = ones(counts[:, columns])

    def top(self, count: int) -> list[RankedPair]:
        """The best pairs, less those that restate a better one in longer or shorter forms of its words."""
        by_word = self.holds.T.tocsr()

        def count_pairs(taken: Ints, start: int) -> Counted:
            both = (by_word[taken[start:]] @ self.holds[:, taken]).tocoo()
            wanted = both.col < both.row + start
            return taken[both.col[wanted]], taken[both.row[wanted] + start], both.data[wanted]

        listed: list[RankedPair] = []
        for pair in self._search(np.arange(len(self.words)), self.articles, count_pairs, VARIANTS * count, 0.0):
            if len(listed) < count and not any(_restates(pair.words, other.words) for other in listed):
                listed.append(pair)
        return listed

    def best_of(self, rows: Ints, above: float) -> RankedPair | None:
        """The best pair that has most of its articles among these rows, if its 2TF-ib is more than `above`."""
        if 2 * len(rows) <= FEWEST_PAIR_ARTICLES:
            return None

        def count_pairs(taken: Ints, start: int) -> Counted:
            held = (self._bits[np.ix_(taken, rows // 64)] >> (rows % 64).astype(np.uint64) & 1).astype(np.float32)
            inside = np.tril(held[start:] @ held.T, start - 1)
            later, earlier = np.nonzero(2 * inside > FEWEST_PAIR_ARTICLES)
            first, second = taken[earlier], taken[later + start]
            both = np.bitwise_count(self._bits[first] & self._bits[second]).sum(axis=1)
            return first, second, both * (2 * inside[later, earlier] > both)

        words, inside = np.unique(np.concatenate([row(self.holds, index)[0] for index in rows]), return_counts=True)
        most = np.minimum(self.articles[words], 2 * inside - 1)
        found = self._search(words, most, count_pairs, 1, above * self.size / 100)
        return found[0] if found else None

    @cached_property
    def _bits(self) -> NDArray[np.uint64]:
        """Each word's articles, 64 to a number."""
        rows = entry_rows(self.holds)
        bits = np.zeros((len(self.words), self.size // 64 + 1), np.uint64)
        np.bitwise_or.at(bits, (self.holds.indices, rows // 64), np.uint64(1) << (rows % 64).astype(np.uint64))
        return bits

    def _search(
        self, words: Ints, most: Ints, count_pairs: Callable[[Ints, int], Counted], count: int, to_beat: float
    ) -> list[RankedPair]:
        """`most` bounds the articles of each word's pairs. `count_pairs` pairs each word from `start` on with those
        before it."""
        bounds = most * self.ib[words] * (most >= FEWEST_PAIR_ARTICLES)
        order = np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds > to_beat)]
        best: list[RankedPair] = []
        for start in range(0, len(order), BLOCK):
            if bounds[order[start]] <= to_beat:
                break
            best += self._best_pairs(*count_pairs(words[order[: start + BLOCK]], start), count, to_beat)
            best = sorted(best, key=lambda pair: (-pair.two_tf_ib, -sum(map(len, pair.words))))[:count]
            if len(best) == count:
                to_beat = best[-1].two_tf_ib * self.size / 100
        return best

    def _best_pairs(
        self, first: Ints, second: Ints, both: NDArray[Any], count: int, to_beat: float
    ) -> list[RankedPair]:
        values = both * self.ib[first] * self.ib[second]
        better = np.flatnonzero((values > to_beat) & (both >= FEWEST_PAIR_ARTICLES))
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
