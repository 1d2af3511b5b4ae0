"""Kleinberg's two-state automaton for enumerating bursts: r of a day's d articles are the relevant ones."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.errors import Invalid

HIGHEST_RATE = 1 - 1e-9


@dataclass(frozen=True)
class Period:
    """A run of days in the burst state, both ends included, and the sum of their weights."""

    first: int
    last: int
    weight: float


@dataclass(frozen=True)
class History:
    weights: list[float]
    states: list[int]
    periods: list[Period]


def burst_weights(r: ArrayLike, d: ArrayLike, p0: ArrayLike, s: float = 2.0) -> NDArray[np.float64]:
    """bw = σ(0) − σ(1), in which the binomial coefficients cancel. At p0 = 0 it is its limit, r·ln s."""
    if not 1 < s < math.inf:
        raise Invalid("s must be above 1: it is the ratio of a burst's rate to the usual rate.", field="s")
    relevant, articles = np.asarray(r, np.float64), np.asarray(d, np.float64)
    usual = np.clip(np.asarray(p0, np.float64), 1e-300, HIGHEST_RATE)
    raised = np.minimum(s * usual, HIGHEST_RATE)
    hit, miss = np.log(raised / usual), np.log1p(-raised) - np.log1p(-usual)
    return np.asarray(relevant * hit + (articles - relevant) * miss)


def word_history(
    r: ArrayLike, d: ArrayLike, p0: float, s: float = 2.0, gamma: float = 1.0, log_n: bool = False
) -> History:
    """Each day's weight and state. Entering a burst costs γ, or with `log_n` γ·ln n as in Kleinberg's own paper."""
    if not 0 <= gamma < math.inf:
        raise Invalid("gamma must be 0 or more: it is the cost of entering a burst.", field="gamma")
    weights: list[float] = burst_weights(r, d, p0, s).tolist()
    states = _cheapest_states(weights, gamma * math.log(len(weights) or 1) if log_n else gamma)
    changes = np.flatnonzero(np.diff(states, prepend=0, append=0)).tolist()
    periods = [
        Period(first, end - 1, sum(weights[first:end])) for first, end in zip(changes[::2], changes[1::2], strict=True)
    ]
    return History(weights, states, periods)


def _cheapest_states(weights: list[float], entry_cost: float) -> list[int]:
    """Viterbi. With two states, all that a day need keep is how much less its best path to state 1 costs."""
    savings = []
    saving = -entry_cost
    for weight in weights:
        saving = weight + (0.0 if saving > 0 else -entry_cost if saving < -entry_cost else saving)
        savings.append(saving)

    states = []
    state = 0
    for saving in reversed(savings):
        state = 1 if saving > 0 else 0 if saving <= -entry_cost else state
        states.append(state)
    return states[::-1]
