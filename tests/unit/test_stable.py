import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from app.analysis.stable import PAPER, Stable, count_shares, cumulative, density, fit_stable, mf


def reference(law):
    distribution = stats.levy_stable(law.alpha, law.beta, loc=law.loc, scale=law.scale)
    distribution.parameterization = "S0"
    return distribution


def rounded_sample(law, size):
    return np.maximum(1, np.round(reference(law).rvs(size, random_state=1))).astype(np.int64)


def test_mf_gives_the_values_that_the_paper_prints():
    printed = [6.00522, 5.70693, 5.40036, 5.32854, 5.2446, 5.17977, 5.08829, 5.00339, 4.89222]
    assert mf([338, 247, 179, 166, 152, 142, 129, 118, 105], PAPER) == pytest.approx(printed, abs=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 0.65, 0.8, 0.95, 1.1, 1.5, 1.9])
def test_density_and_distribution_agree_with_scipy(alpha):
    law = Stable(alpha, 1.0, 2.0, 1.0)
    left, right = [-20, -7, -4, -3, -2, -1], [0, 1, 2, 3, 10, 100, 300]
    assert density(left, law) == pytest.approx(reference(law).pdf(left), abs=1e-5)
    assert density(right, law) == pytest.approx(reference(law).pdf(right), rel=1e-5)
    assert cumulative(left + right, law) == pytest.approx(reference(law).cdf(left + right), abs=1e-5)


@pytest.mark.parametrize("alpha", [0.6, 1 - 1e-9, 1.0, 1.3])
def test_the_far_tail_follows_its_power_law(alpha):
    tail = 2 * math.gamma(alpha + 1) * math.sin(math.pi * alpha / 2) / math.pi * 1e6 ** (-alpha - 1)
    assert density([1e6], Stable(alpha, 1.0, 1.0, 0.0))[0] / tail == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    "law", [PAPER, Stable(0.7, 1, 0.5, 1), Stable(0.8, 1, 0.2, 0.5), Stable(1.3, 1, 3, 10), Stable(1.7, 1, 10, 60)]
)
def test_planted_parameters_are_recovered_from_rounded_counts(law):
    fit = fit_stable(rounded_sample(law, 30_000))
    assert fit.alpha == pytest.approx(law.alpha, abs=0.03)
    assert fit.scale == pytest.approx(law.scale, rel=0.1)
    assert fit.loc == pytest.approx(law.loc, abs=0.15)
    assert fit.goodness < 0.01


def test_goodness_shows_a_poor_fit():
    assert fit_stable(np.repeat([1, 2, 3, 40, 41, 42], 100)).goodness > 0.1


def test_a_tie_at_one_does_not_collapse_the_scale():
    fit = fit_stable(np.repeat([1, 2, 3, 4, 7, 30], [9000, 500, 150, 70, 20, 1]))
    assert fit.scale > 0.05
    assert count_shares([1], fit)[0] == pytest.approx(9000 / 9741, abs=0.01)


@pytest.mark.parametrize("counts", [[], [1] * 50, [1, 1, 2, 3]])
def test_too_few_distinct_counts_give_no_fit(counts):
    assert fit_stable(counts) is None


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(1, 12) | st.integers(1, 10**6), min_size=5, max_size=40))
def test_any_counts_give_finite_figures(counts):
    law = fit_stable(counts) or PAPER
    assert law.scale > 0
    assert np.isfinite([*vars(law).values(), *mf(counts, law), *count_shares(counts, law)]).all()
