"""The stable distribution of a week's word counts, and MF.

Parameters are Nolan's S0, with β = 1 since counts have no left tail. Such a distribution has a Laplace transform in
closed form, and one trapezoid sum along a ray of the complex plane inverts it for any number of points at once.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize

Floats = NDArray[np.float64]

ALPHA_RANGE = (0.5, 1.9)
FEWEST_DISTINCT_COUNTS = 5
SINGLE_COUNTS = 20  # up to here each count is an interval of its own
INTERVAL_GROWTH = 1.25
SMALLEST_PROBABILITY = 1e-14

# Past π/2 the integrand decays instead of oscillating; past 3π/4 the transform diverges as α nears 2.
_ANGLE = 5 * math.pi / 8
_STEP = 0.08
_GRID = np.arange(-20.0, 9.0, _STEP)
# The steps lengthen towards the origin, where the integrand is flat.
_STRETCH = np.exp(-16.0 - _GRID)
_RADII = np.exp(_GRID - _STRETCH)
_RAY = _RADII * np.exp(1j * _ANGLE)
_WEIGHTS = (1 + _STRETCH) * _STEP / math.pi


@dataclass(frozen=True)
class Stable:
    alpha: float
    beta: float
    scale: float
    loc: float


@dataclass(frozen=True)
class StableFit(Stable):
    goodness: float
    """The Kolmogorov-Smirnov distance between the observed and the fitted counts: 0 is a perfect fit."""


PAPER = Stable(alpha=0.94239717, beta=1.0, scale=0.94698883, loc=-1.09218729)


def density(x: ArrayLike, law: Stable) -> Floats:
    terms, _ = _integrand((np.asarray(x, np.float64) - law.loc) / law.scale, law.alpha)
    return np.asarray(np.maximum((terms @ _RAY).imag, 0) / law.scale)


def cumulative(x: ArrayLike, law: Stable) -> Floats:
    return _cumulative(*_integrand((np.asarray(x, np.float64) - law.loc) / law.scale, law.alpha))


def mf(counts: ArrayLike, law: Stable) -> Floats:
    """MF(x) = −ln(x·f(x)), for counts of 1 or more."""
    distinct, places = np.unique(counts, return_inverse=True)
    return np.asarray(-np.log(np.maximum(distinct * density(distinct, law), SMALLEST_PROBABILITY))[places])


def count_shares(counts: ArrayLike, law: Stable) -> Floats:
    """The share of words expected at each count: x stands for x ± 0.5, and 1 for everything below 1.5."""
    x = np.asarray(counts, np.float64)
    return np.asarray(np.maximum(cumulative(x + 0.5, law) - np.where(x > 1, cumulative(x - 0.5, law), 0), 0))


def fit_stable(counts: ArrayLike) -> StableFit | None:
    """Maximum likelihood on intervals of counts, so that the tie at 1 cannot draw the scale to 0.

    None when the counts take too few values to settle three parameters.
    """
    distinct, words = np.unique(counts, return_counts=True)
    if len(distinct) < FEWEST_DISTINCT_COUNTS:
        return None
    shares = words / words.sum()
    edges = _interval_edges(distinct[-1])
    observed = np.bincount(np.searchsorted(edges, distinct), shares, len(edges) + 1)
    lower, median, upper = distinct[np.searchsorted(shares.cumsum(), [0.25, 0.5, 0.75])]
    best = minimize(
        _cost,
        [1.0, math.log(max((upper - lower) / 2, 0.5)), median - 0.5],
        args=(edges, observed),
        jac=True,
        method="SLSQP",
        bounds=[ALPHA_RANGE, (math.log(0.01), math.log(distinct[-1])), (-10.0 * upper, distinct[-1])],
        options={"ftol": 1e-11},
    )
    alpha, log_scale, loc = best.x.tolist()
    law = Stable(alpha, 1.0, math.exp(log_scale), loc)
    distance = np.abs(cumulative(edges, law) - observed.cumsum()[:-1]).max()
    return StableFit(law.alpha, law.beta, law.scale, law.loc, float(distance))


def _interval_edges(largest: int) -> Floats:
    steps = math.ceil(math.log(largest / SINGLE_COUNTS, INTERVAL_GROWTH))
    wide = np.round(SINGLE_COUNTS * INTERVAL_GROWTH ** np.arange(1, steps + 1))
    return np.concatenate([np.arange(1.5, SINGLE_COUNTS + 1), wide + 0.5], dtype=np.float64)


def _cost(parameters: Floats, edges: Floats, observed: Floats) -> tuple[float, Floats]:
    """The mean negative log-likelihood at (α, ln scale, loc), and its gradient."""
    alpha, scale, loc = parameters[0], math.exp(parameters[1]), parameters[2]
    z = (edges - loc) / scale
    terms, inside = _integrand(z, alpha)
    slope = (terms @ _RAY).imag
    by_alpha = (terms @ (_log_laplace(_RAY, alpha + 1e-5) - _log_laplace(_RAY, alpha - 1e-5))).imag / 2e-5
    expected = np.maximum(np.diff(_cumulative(terms, inside), prepend=0, append=1), 0) + SMALLEST_PROBABILITY
    changes = np.diff([by_alpha, -z * slope, -slope / scale], prepend=0, append=0)
    return float(-observed @ np.log(expected)), -changes @ (observed / expected)


def _log_laplace(s: NDArray[np.inexact], alpha: float) -> NDArray[np.complex128]:
    """ln E[exp(−sX)] of the standard distribution, in a form that stays exact as α passes 1."""
    excess = alpha - 1 or 1e-12
    turn = math.pi * excess / 2
    return np.asarray(s * (np.expm1(excess * np.log(s)) + 2 * math.sin(turn / 2) ** 2) / math.sin(turn))


def _integrand(z: Floats, alpha: float) -> tuple[NDArray[np.complex128], NDArray[np.bool_]]:
    """The weighted terms [points, ray], and which points have any mass below them.

    The sum diverges left of the distribution, so points go by Chernoff's bound on that mass.
    """
    inside = (np.outer(z, _RADII) + _log_laplace(_RADII, alpha).real).min(axis=1) > -18
    exponents = np.outer(z, _RAY) + _log_laplace(_RAY, alpha)
    terms = np.exp(exponents, out=np.zeros_like(exponents), where=inside[:, None] & (exponents.real > -45))
    return terms * _WEIGHTS, inside


def _cumulative(terms: NDArray[np.complex128], inside: NDArray[np.bool_]) -> Floats:
    return np.asarray(np.clip(inside * _ANGLE / math.pi + terms.imag.sum(axis=1), 0, 1))
