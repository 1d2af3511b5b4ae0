"""How fast a story is growing."""

from math import log, sqrt

PRIOR_ARTICLES = 0.5  # what is expected of a story that no one has written on


def growth(recent: int, earlier: int, recent_total: int, earlier_total: int) -> float:
    """The signed root of the Poisson deviance of a story's recent articles, against its earlier share of all news."""
    expected = PRIOR_ARTICLES + (recent_total * earlier / earlier_total if earlier_total else 0)
    deviance = 2 * ((recent * log(recent / expected) if recent else 0) - (recent - expected))
    return sqrt(max(deviance, 0)) * (1 if recent > expected else -1)
