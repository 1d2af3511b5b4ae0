"""Direct topic bursts: Kleinberg's automaton on a topic's daily article counts."""

from collections.abc import Sequence

from app.analysis.comparison.types import BurstSettings, TopicLife
from app.analysis.kleinberg import History, word_history


def count_history(articles: Sequence[int], totals: Sequence[int], settings: BurstSettings) -> History:
    """Give it the topic's whole life, so that a day's state does not depend on the period asked for."""
    usual = sum(articles) / (sum(totals) or 1)
    return word_history(articles, totals, usual, settings.s, settings.gamma, settings.gamma_log_n)


def measure(life: TopicLife, settings: BurstSettings) -> list[tuple[float, bool]]:
    history = count_history(life.articles, life.totals, settings)
    return list(zip(history.weights[life.shown], map(bool, history.states[life.shown]), strict=True))
