"""How far a chain may move between two days."""

from math import log
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize

from app.analysis.topics import chains
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, Entries, TopicModel


def model_of(variance):
    """One topic of two words. The first has a chain, and a tenth of the counts."""
    totals = Cells.of(np.array([[100], [900]], np.float32))
    return TopicModel("dtm", 1, 0.1, variance, 0, np.arange(2), ["a", "b"], totals, totals[:1], trend_weight=1)


def entries_of(count):
    """An article of 100 words, `count` of them the first word."""
    both = np.arange(2, dtype=np.int32)
    weights = np.array([count, 100 - count], np.uint8)
    return Entries(np.array([0, 2], np.int32), both, weights, np.zeros(2, np.int16), both)


@pytest.mark.parametrize("variance", [0.005, 0.1])
def test_a_steps_variance_is_the_chain_variance_times_the_days_it_spans(variance):
    dates, counts = np.array([0, 1, 2, 22, 23]), np.array([2, 6, 3, 25, 14])

    def cost(logits):
        steps = np.diff(logits) ** 2 / (2 * variance * np.diff(dates))
        return 100 * np.exp(logits).sum() - counts @ logits + steps.sum()

    model = model_of(variance)
    days = [SimpleNamespace(day=day, entries=entries_of(count)) for day, count in zip(dates, counts, strict=True)]
    with Team(1) as team:
        factors = chains.smooth(model, model.chains, days, team)
    assert factors[:, 0] * 0.1 == pytest.approx(np.exp(minimize(cost, np.full(5, -2.0)).x), rel=0.01)


@pytest.mark.parametrize("gap", [1, 4])
def test_a_new_day_moves_a_chain_by_about_the_gain_that_a_kalman_filter_settles_on(gap):
    noise, uncertainty = 1 / 10, 1.0  # the logit's variance, for a Poisson count of 10
    for _ in range(200):
        gain = uncertainty / (uncertainty + noise)
        uncertainty = (1 - gain) * uncertainty + 0.001 * gap
    [factor] = chains.filter_step(model_of(0.001), np.ones(1, np.float32), entries_of(15), gap)
    assert log(factor) == pytest.approx(gain * (15 - 10) / 10, rel=0.1)
