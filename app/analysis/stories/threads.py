"""Stories that run on from one week into the next."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

_SAME_THREAD = 0.3


def link(previous: Sequence[dict[str, float]], current: Sequence[dict[str, float]]) -> list[int | None]:
    """For each current signature, the previous one that it continues. The most alike pair up first, one to one."""
    holders = defaultdict(list)
    for old, signature in enumerate(previous):
        for word, weight in _unit(signature).items():
            holders[word].append((old, weight))

    cosines: dict[tuple[int, int], float] = defaultdict(float)
    for new, signature in enumerate(current):
        for word, weight in _unit(signature).items():
            for old, old_weight in holders.get(word, ()):
                cosines[new, old] += weight * old_weight

    links: list[int | None] = [None] * len(current)
    taken = set()
    for _, (new, old) in sorted((-cosine, pair) for pair, cosine in cosines.items() if cosine >= _SAME_THREAD):
        if links[new] is None and old not in taken:
            links[new] = old
            taken.add(old)
    return links


def _unit(signature: Mapping[str, float]) -> dict[str, float]:
    length = math.hypot(*signature.values()) or 1.0
    return {word: weight / length for word, weight in sorted(signature.items())}
