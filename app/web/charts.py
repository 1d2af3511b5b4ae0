"""The geometry of charts. Across is in percent, so a chart fills any width and its text keeps its size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from app.services.results.bursts import Burst
from app.services.results.weeks import CountShare, Word

LABEL_WIDTH, LABEL_EMS = 25, 18  # a peak's label: in percent of a wide chart, and in full-width characters
CLOUD_WIDTH, CLOUD_HEIGHT, CLOUD_SIZES = 560, 340, (13, 54)


@dataclass(frozen=True)
class Scale:
    """Maps `low` to 0 and `high` to 100."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def round_ticks(low: float, high: float, least_step: float = 0) -> list[float]:
    """Up to five steps within the range, each of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / 5, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def ems(text: str) -> float:
    return sum(1 if east_asian_width(character) in "WFA" else 0.62 for character in text)


def shortened(text: str) -> str:
    cut = text[: 2 * LABEL_EMS]
    while ems(cut) > LABEL_EMS:
        cut = cut[:-1]
    return text if cut == text else f"{cut[:-1]}…"


@dataclass(frozen=True)
class Flag:
    """A peak's label. It stands in a lane above the chart, on a pole."""

    number: int
    peak: Burst
    x: float
    lane: int
    leftward: bool

    @property
    def reach(self) -> tuple[float, float]:
        return (self.x - LABEL_WIDTH, self.x + 2) if self.leftward else (self.x - 2, self.x + LABEL_WIDTH)


class Timeline:
    """One measure of several histories, day by day."""

    def __init__(self, histories: Sequence[Sequence[Any]], measure: str) -> None:
        self.series = [{row.day: getattr(row, measure) for row in history} for history in histories]
        self.days: list[date] = sorted({day for series in self.series for day in series})
        values = [0, *(value for series in self.series for value in series.values())]
        low, high = min(values), max(*values, 0.01) if any(values) else 1
        self.ticks = round_ticks(low, high, all(isinstance(value, int) for value in values))
        self.y = Scale(high + 0.04 * (high - low), low)
        self.day_width = 100 / len(self.days)
        # Histories leave out gaps of over a year, and so does the axis.
        self.x = {day: round((place + 0.5) * self.day_width, 2) for place, day in enumerate(self.days)}

    def points(self, index: int) -> str:
        return " ".join(f"{self.x[day]},{self.y(value)}" for day, value in self.series[index].items())

    def left(self, day: date) -> float:
        return round(self.x[day] - self.day_width / 2, 2)

    def bars(self, index: int) -> str:
        width, base = 0.8 * self.day_width, self.y(0)
        drawn = ((self.x[day] - width / 2, self.y(value)) for day, value in self.series[index].items() if value)
        return "".join(f"M{left:.2f} {base}V{top}h{width:.2f}V{base}z" for left, top in drawn)

    def day_ticks(self) -> list[date]:
        step = math.ceil(len(self.days) / 7)
        step = step if step < 4 else 7 * math.ceil(step / 7)
        return self.days[step // 2 :: step]

    def flags(self, peaks: Sequence[Burst]) -> list[Flag]:
        """Each goes above the flags whose poles it would cross, and into a lane where it touches none."""
        numbered = [(number, peak, self.x[peak.day]) for number, peak in enumerate(peaks, 1) if peak.day in self.x]
        placed: list[Flag] = []
        for number, peak, x in sorted(numbered, key=lambda item: abs(item[2] - (100 - LABEL_WIDTH))):
            leftward = x > 100 - LABEL_WIDTH
            left, right = Flag(number, peak, x, 0, leftward).reach
            lane = max((other.lane + 1 for other in placed if left <= other.x <= right), default=0)
            while any(other.lane == lane and other.reach[0] < right and left < other.reach[1] for other in placed):
                lane += 1
            placed.append(Flag(number, peak, x, lane, leftward))
        return sorted(placed, key=lambda flag: flag.number)


class Distribution:
    """Observed and fitted shares of words against their counts, on logarithmic axes."""

    def __init__(self, shares: Sequence[CountShare]) -> None:
        seen = [share for share in shares if share.observed > 0]
        across = Scale(-0.05, math.log10(max(share.count for share in seen)) + 0.1)
        down = Scale(0, math.floor(math.log10(min(share.observed for share in seen)) - 0.5))
        self.dots = [(across(math.log10(share.count)), down(math.log10(share.observed))) for share in seen]
        fitted = [share for share in shares if share.fitted >= 10**down.high]
        self.points = " ".join(f"{across(math.log10(at.count))},{down(math.log10(at.fitted))}" for at in fitted)
        self.x_ticks = [(10**power, across(power)) for power in range(math.floor(across.high) + 1)]
        self.y_ticks = [(f"{10.0 ** (2 - power):g}%", down(-power)) for power in range(1 - int(down.high))]


@dataclass(frozen=True)
class CloudWord:
    word: str
    rank: int
    x: int
    y: int
    size: float


def cloud(words: Sequence[Word], measure: str) -> list[CloudWord]:
    """Each word, largest first, takes the free place that is nearest the centre. One that has no room is left out."""
    weights = [getattr(word, measure) for word in words]
    share = Scale(min(weights), max(weights) + 1e-9)
    x, y = (axis.ravel() for axis in np.mgrid[0:CLOUD_WIDTH:5, 0:CLOUD_HEIGHT:4])
    from_x, from_y = np.abs(x - CLOUD_WIDTH / 2), np.abs(y - CLOUD_HEIGHT / 2)
    distance = np.hypot(from_x / CLOUD_WIDTH, from_y / CLOUD_HEIGHT)
    placed: list[CloudWord] = []
    for word, weight in zip(words, weights, strict=True):
        size = CLOUD_SIZES[0] + (CLOUD_SIZES[1] - CLOUD_SIZES[0]) * (share(weight) / 100) ** 1.5
        size = round(min(size, 0.6 * CLOUD_WIDTH / ems(word.word)), 1)
        width = size * ems(word.word)
        free = (from_x <= (CLOUD_WIDTH - width) / 2) & (from_y <= (CLOUD_HEIGHT - size) / 2 - 2)
        for other in placed:
            beside = np.abs(x - other.x) >= (width + other.size * ems(other.word)) / 2 + 8
            free &= beside | (np.abs(y - other.y) >= (size + other.size) / 2 + 4)
        if free.any():
            best = np.where(free, distance, np.inf).argmin()
            placed.append(CloudWord(word.word, word.rank, int(x[best]), int(y[best]), size))
    return placed
