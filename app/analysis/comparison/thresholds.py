"""Bursts by a stored figure: the alarms that it would raise if it were in charge."""

from app.analysis.comparison.types import BurstSettings, TopicLife


def measure(name: str, life: TopicLife, settings: BurstSettings) -> list[tuple[float, bool]]:
    from app.analysis.bursts import THRESHOLDS  # it imports scipy, which the API starts without

    threshold = (settings.alarm_by == name and settings.alarm_threshold) or THRESHOLDS[name]
    return [(figure, figure >= threshold) for figure in life.figures[name]]
