"""How far two methods agree: their groups are matched by shared articles."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TOP = 10

Ranking = Sequence[Collection[int]]  # groups of articles that share none, the best first


@dataclass(frozen=True)
class Agreement:
    ranks: list[int | None]
    """For each of our groups, the rank of its match."""
    overlaps: list[float]
    """F1 with that match: 1 for the same articles, and near 0 for a small story inside a broad topic."""
    contains: float | None
    """The share of our top ten that have a match."""
    in_top_ten: float | None
    """The share of our top ten whose match is in their top ten."""
    rank_correlation: float | None
    only_ours: list[int]
    """The ranks of those of our top ten whose match, if any, is outside theirs."""
    only_theirs: dict[int, int | None]
    """The ranks of those of their top ten that hold none of our top ten, with the ranks of their own matches."""


def agreement(ours: Ranking, theirs: Ranking) -> Agreement:
    ranks, overlaps = _matches(ours, theirs)
    our_ranks, _ = _matches(theirs[:TOP], ours)
    top = ranks[:TOP]
    only_ours = [own for own, rank in enumerate(top, 1) if not in_top(rank)]
    return Agreement(
        ranks=ranks,
        overlaps=overlaps,
        contains=1 - top.count(None) / len(top) if top else None,
        in_top_ten=1 - len(only_ours) / len(top) if top else None,
        rank_correlation=spearman([(own, rank) for own, rank in enumerate(ranks, 1) if rank]),
        only_ours=only_ours,
        only_theirs={rank: own for rank, own in enumerate(our_ranks, 1) if rank not in top and not in_top(own)},
    )


def in_top(rank: int | None) -> bool:
    return rank is not None and rank <= TOP


def spearman(pairs: Sequence[tuple[int, int]]) -> float | None:
    """None for fewer than three pairs, or if one side is all ties."""
    if len(pairs) < 3:
        return None
    first, second = map(_centred_ranks, np.transpose(pairs))
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread else None


def _centred_ranks(values: NDArray[np.int64]) -> NDArray[np.float64]:
    """Ties share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - len(values)) / 2


def _matches(groups: Ranking, others: Ranking) -> tuple[list[int | None], list[float]]:
    """Two groups match if they share half of the smaller. Of several, the one that shares most is taken."""
    rank_of = {article: rank for rank, other in enumerate(others, 1) for article in other}
    ranks: list[int | None] = []
    overlaps = []
    for group in groups:
        shares = Counter(rank_of[article] for article in group if article in rank_of)
        matching = [rank for rank, shared in shares.items() if 2 * shared >= min(len(group), len(others[rank - 1]))]
        best = max(sorted(matching), key=shares.__getitem__, default=None)
        ranks.append(best)
        overlaps.append(2 * shares[best] / (len(group) + len(others[best - 1])) if best else 0.0)
    return ranks, overlaps
