import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from app.analysis.kleinberg import burst_weights, word_history
from app.errors import Invalid


def history_of(r, d, **options):
    return word_history(r, [d] * len(r), sum(r) / (d * len(r)), **options)


@pytest.mark.parametrize(
    ("r", "d", "log_n", "states"),
    [
        ([2, 2, 2, 2, 2, 2, 7, 7, 7, 7], 100, False, "0000001111"),
        ([2, 2, 2, 12, 6, 12, 2, 2, 2, 2], 100, False, "0001110000"),
        ([4, 4, 4, 4, 9, 4, 4, 4, 4, 4], 100, False, "0000100000"),
        ([4, 4, 4, 4, 9, 4, 4, 4, 4, 4], 100, True, "0000000000"),
        ([12, 2, 2, 2, 2, 2], 100, False, "100000"),
        ([500, 500, 2000, 500], 5000, False, "0010"),
        ([0, 0, 0], 10, False, "000"),
        ([6, 6, 9, 6], 10, False, "0000"),
        ([10, 10], 10, False, "00"),
    ],
)
def test_known_state_sequences(r, d, log_n, states):
    history = history_of(r, d, log_n=log_n)
    assert "".join(map(str, history.states)) == states
    assert np.isfinite(history.weights).all()


days = st.integers(0, 60).flatmap(lambda d: st.tuples(st.integers(0, d // 3), st.just(d)))


@settings(derandomize=True, deadline=None)
@given(st.lists(days, min_size=1, max_size=8), st.floats(0.01, 0.3), st.floats(1.1, 3), st.floats(0, 4), st.booleans())
def test_no_sequence_costs_less(counts, p0, s, gamma, log_n):
    r, d = zip(*counts, strict=True)
    sigma = [-binom.logpmf(r, d, p) for p in (p0, s * p0)]
    entry = gamma * math.log(len(r)) if log_n else gamma

    def cost(states):
        rises = sum(after > before for before, after in itertools.pairwise([0, *states]))
        return rises * entry + sum(sigma[state][day] for day, state in enumerate(states))

    history = word_history(r, d, p0, s, gamma, log_n)
    assert cost(history.states) == pytest.approx(min(map(cost, itertools.product((0, 1), repeat=len(r)))))
    assert history.weights == pytest.approx(sigma[0] - sigma[1], abs=1e-9)


def test_periods_sum_their_days_weights():
    history = history_of([15, 2, 2, 2, 2, 2, 2, 14, 13], 100)
    assert [(period.first, period.last) for period in history.periods] == [(0, 0), (7, 8)]
    assert history.periods[1].weight == pytest.approx(sum(history.weights[7:]))


def test_days_without_articles_weigh_nothing_and_neither_begin_nor_end_a_burst():
    history = word_history([2, 0, 20, 0, 20, 0, 2], [100, 0, 100, 0, 100, 0, 100], 0.04)
    assert history.weights[1::2] == [0, 0, 0]
    assert history.states == [0, 0, 1, 1, 1, 0, 0]


def test_no_days():
    assert word_history([], [], 0.0, log_n=True).periods == []


def test_a_word_never_seen_before_takes_the_limit():
    assert burst_weights(5, 100, 0.0) == pytest.approx(5 * math.log(2))


@pytest.mark.parametrize("options", [{"s": 1}, {"s": math.nan}, {"gamma": -1}, {"gamma": math.inf}])
def test_senseless_constants_are_refused(options):
    with pytest.raises(Invalid) as refusal:
        history_of([1, 2], 10, **options)
    assert refusal.value.details["field"] in options
