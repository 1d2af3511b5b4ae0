"""The random walks: a chain of daily logits for each word that is common enough in a topic."""

from collections.abc import Sequence

import numpy as np

from app.analysis.topics.kernels import ONE, TINY, ZERO, kernel
from app.analysis.topics.slices import Slice
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, Entries, Floats, Indexes, TopicModel

LEAST_COUNT = 6
LEAST_DAILY_COUNT = 0.05  # so that chains × days stays in proportion to the number of words
MOST_CHAINS = 20_000
BLOCK = 256
NEWTON_STEPS = 6
LARGEST_STEP = np.float32(2)


def choose(totals: Floats, days: int) -> Cells:
    """The cells that get a chain, topic by topic. The rest have too few counts to bend one, and stay flat."""
    cells = Cells.of(totals, max(LEAST_COUNT, LEAST_DAILY_COUNT * days)).largest(MOST_CHAINS)
    return cells[cells.topics.argsort(kind="stable")]


def smooth(model: TopicModel, chains: Cells, days: Sequence[Slice], team: Team) -> Floats:
    """The chains' factors [T, C] at the posterior mode, given the topics that the entries have now."""
    slots = _slots(model, chains)
    table = np.zeros((len(days), len(chains.rows)), np.float32)
    exposure = np.zeros((len(days), model.topic_count), np.float32)
    team.each(lambda t: _observe(days[t].entries, slots, table[t], exposure[t]), range(len(days)))
    stiffness = np.zeros(len(days) + 1, np.float32)
    stiffness[1:-1] = 1 / (model.chain_variance * np.diff([day.day for day in days]))

    def solve(block: tuple[int, slice]) -> None:
        topic, columns = block
        counts = table[:, columns].copy()
        find_mode(counts, exposure[:, topic].copy(), stiffness)
        table[:, columns] = counts

    bounds = chains.topics.searchsorted(np.arange(model.topic_count + 1)).tolist()
    blocks = [
        (topic, slice(first, min(first + BLOCK, bounds[topic + 1])))
        for topic in range(model.topic_count)
        for first in range(bounds[topic], bounds[topic + 1], BLOCK)
    ]
    team.each(solve, blocks)
    return table


def filter_step(model: TopicModel, factors: Floats, day: Entries, gap: int) -> Floats:
    """The factors `gap` days later, by a Kalman step at its steady-state gain."""
    chains, variance = model.chains, model.chain_variance * gap
    observed, exposure = np.zeros_like(factors), np.zeros(model.topic_count, np.float32)
    _observe(day, _slots(model, chains), observed, exposure)
    expected = exposure[chains.topics] * chains.counts / model.trend.topic_totals[chains.topics] * factors
    precision = 1 / (variance + np.sqrt(variance / (expected + TINY)))
    step = (observed - expected) / (expected + precision)
    return np.asarray(factors * np.exp(step.clip(-1, 1)), np.float32)


def _slots(model: TopicModel, chains: Cells) -> Indexes:
    """Each cell's chain [V + 1, K], or -1."""
    slots = np.full(model.shape, -1, np.int32)
    slots[chains.rows, chains.topics] = np.arange(len(chains.rows))
    return slots


@kernel
def _observe(day: Entries, slots: Indexes, counts: Floats, exposure: Floats) -> None:
    """Count a day's words for each chain and for each topic."""
    for entry in range(len(day.columns)):
        row, topic, weight = day.rows[day.columns[entry]], day.topics[entry], np.float32(day.weights[entry])
        if row < len(slots) - 1:
            exposure[topic] += weight
        if slots[row, topic] >= 0:
            counts[slots[row, topic]] += weight


@kernel
def find_mode(chains: Floats, exposure: Floats, stiffness: Floats) -> None:
    """Turn counts [T, C] into their rates at the posterior mode, as factors of each chain's mean rate.

    A count is Poisson with mean exposure[t] · exp(logit), and the logit is a Gaussian random walk whose step from
    day t − 1 to t has precision stiffness[t] (0 at both ends). Each Newton step is a tridiagonal solve along time.
    """
    days, width = chains.shape
    # Row t + 1 is day t, between two rows of zeros.
    logit = np.empty((days + 2, width), np.float32)
    pivot = np.empty((days + 2, width), np.float32)
    step = np.empty((days + 2, width), np.float32)
    rate = np.empty(width, np.float32)
    for t in range(days + 2):
        for c in range(width):
            logit[t, c] = pivot[t, c] = step[t, c] = rate[c] = ZERO
    total = TINY
    for t in range(days):
        total += exposure[t]
        for c in range(width):
            rate[c] += chains[t, c]

    for _ in range(NEWTON_STEPS):
        for t in range(days):
            before, after, share = stiffness[t], stiffness[t + 1], exposure[t] / total
            for c in range(width):
                x = logit[t + 1, c]
                expected = share * rate[c] * _exp(x)
                gradient = chains[t, c] - expected + before * (logit[t, c] - x) + after * (logit[t + 2, c] - x)
                # The pivot is kept without `after`, which would swamp a small expected count in float32.
                carried = before / (before + pivot[t, c] + TINY)
                pivot[t + 1, c] = expected + carried * pivot[t, c]
                step[t + 1, c] = gradient + carried * step[t, c]
        for t in range(days, 0, -1):
            after = stiffness[t]
            for c in range(width):
                step[t, c] = (step[t, c] + after * step[t + 1, c]) / (pivot[t, c] + after + TINY)
                logit[t, c] += min(max(step[t, c], -LARGEST_STEP), LARGEST_STEP)
    for t in range(days):
        for c in range(width):
            chains[t, c] = _exp(logit[t + 1, c])


@kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x / 64) by its series, squared six times. Unlike a call to libm, this vectorises."""
    y = x * np.float32(1 / 64)
    y = ONE + y * (ONE + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(6):
        y *= y
    return y
