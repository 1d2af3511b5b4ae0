from math import sqrt

import pytest
from scipy.stats import poisson

from app.analysis.growth import growth


@pytest.mark.parametrize(
    ("recent", "earlier", "earlier_total", "expected", "sign"),
    [
        (12, 10, 400, 3, 1),
        (3, 10, 400, 3, 1),
        (2, 30, 400, 8, -1),
        (0, 30, 400, 8, -1),
        (5, 0, 400, 0.5, 1),
        (5, 0, 0, 0.5, 1),
    ],
)
def test_growth_is_the_signed_root_of_the_poisson_deviance(recent, earlier, earlier_total, expected, sign):
    """Of 100 recent articles, a story is expected to have its earlier share and half an article more."""
    deviance = 2 * (poisson.logpmf(recent, recent) - poisson.logpmf(recent, expected))
    assert growth(recent, earlier, 100, earlier_total) == pytest.approx(sign * sqrt(deviance))
