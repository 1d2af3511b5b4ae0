"""The random walks: one chain of daily logits for each word that is common enough in a topic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.analysis.topics import kernels
from app.analysis.topics.slices import Slice, cells_of
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, Floats, Trend

LEAST_COUNT = 4
LEAST_DAILY_COUNT = 0.05  # so that chains × days stays in proportion to the words
MOST_CHAINS = 20_000
BLOCK = 256


def choose(totals: Floats, days: int) -> Cells:
    """The cells that get a chain, topic by topic. The rest have too few counts to bend one, and stay flat."""
    cells = cells_of(totals, max(LEAST_COUNT, LEAST_DAILY_COUNT * days))
    if len(cells.counts) > MOST_CHAINS:
        cells = cells[cells.counts > np.partition(cells.counts, -MOST_CHAINS - 1)[-MOST_CHAINS - 1]]
    return cells[cells.topics.argsort(kind="stable")]


def smooth(trend: Trend, days: Sequence[Slice], variance: float, team: Team) -> Floats:
    """Logits [T, C] at the posterior mode, given the topics that the entries have now."""
    chains, topic_count = trend.chains, trend.totals.shape[1]
    slots = np.full(trend.totals.shape, -1, np.int32)
    slots[chains.rows, chains.topics] = np.arange(len(chains.rows))
    logits = np.zeros((len(days), len(chains.rows)), np.float32)
    exposure = np.zeros((len(days), topic_count), np.float32)

    def observe(t: int) -> None:
        day = days[t]
        kernels.observe(day.rows, day.columns, day.weights, day.assigned, slots, logits[t], exposure[t])

    team.map(observe, range(len(days)))
    stiffness = np.zeros(len(days) + 1, np.float32)
    stiffness[1:-1] = 1 / (variance * np.diff([day.day for day in days]))

    def solve(block: tuple[int, int, int]) -> None:
        topic, first, end = block
        counts = logits[:, first:end].copy()
        kernels.smooth(counts, exposure[:, topic].copy(), stiffness)
        logits[:, first:end] = counts

    bounds = chains.topics.searchsorted(np.arange(topic_count + 1)).tolist()
    blocks = [
        (topic, first, min(first + BLOCK, bounds[topic + 1]))
        for topic in range(topic_count)
        for first in range(bounds[topic], bounds[topic + 1], BLOCK)
    ]
    team.map(solve, blocks)
    return logits


def filter_step(
    trend: Trend, logits: Floats, observed: NDArray[np.floating], exposure: Floats, variance: float
) -> Floats:
    """One day further, by a Kalman step at its steady-state gain."""
    chains = trend.chains
    expected = exposure[chains.topics] * chains.counts / trend.topic_totals[chains.topics] * np.exp(logits)
    precision = 1 / (variance + np.sqrt(variance / (expected + kernels.TINY)))
    step = (observed - expected) / (expected + precision)
    return np.asarray(logits + step.clip(-1, 1), np.float32)
