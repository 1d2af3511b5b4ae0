"""The first topics: a varimax rotation of the articles' leading singular vectors.

Neither step depends much on chance or on a few more articles, so a retrained model finds the same topics again.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.analysis.topics.slices import Slice, incidence
from app.analysis.topics.team import Team
from app.analysis.topics.types import Floats, WordIds

MOST_WORDS = 3000
MOST_ENTRIES = 1_000_000
POWER_STEPS = 6
SPARE = 8
ROTATION_STEPS = 30
PARTS = 8
IDF = 1.0
SPREAD = 0.25


def first_totals(
    days: Sequence[Slice], word_ids: WordIds, articles: NDArray[np.int64], topic_count: int, seed: int, team: Team
) -> Floats:
    """Counts [V + 1, K] to begin with. `articles` holds the number of articles with each word."""
    chosen = np.sort(np.argsort(-articles, kind="stable")[: max(MOST_WORDS, topic_count)])
    frequency = articles[chosen]
    rarity = (np.log(1 + sum(len(day.starts) - 1 for day in days) / frequency) ** IDF / frequency**SPREAD).astype(
        np.float32
    )
    groups = [group for first in range(PARTS) if (group := days[first::PARTS])]
    step = math.ceil(frequency.sum() / MOST_ENTRIES)
    parts = team.map(lambda group: _unit_rows(incidence(group, chosen, len(word_ids), step), rarity), groups)

    width = min(topic_count + SPARE, len(chosen))
    basis = _noise(word_ids[chosen], width, seed)
    for _ in range(POWER_STEPS):
        product = sum(team.map(lambda part: part.T @ (part @ basis), parts))  # noqa: B023
        basis = _orthonormal(product + 1e-3 * basis)
    loadings = _varimax(basis[:, -topic_count:])

    shares = np.maximum(loadings * np.sign((loadings**3).sum(axis=0)), 0) ** 2 + np.float32(1e-9)
    totals = np.zeros((len(word_ids) + 1, topic_count), np.float32)
    totals[chosen] = shares * (frequency / shares.sum(axis=1))[:, None]
    return totals


def _unit_rows(matrix: csr_array, rarity: Floats) -> csr_array:
    values = rarity.take(matrix.indices)
    matrix.data = values / np.sqrt(matrix @ rarity**2).repeat(np.diff(matrix.indptr))
    return matrix


def _noise(word_ids: WordIds, width: int, seed: int) -> Floats:
    """Numbers that follow from each word's id, so that other words coming and going leave them alone."""
    multipliers = np.random.default_rng(abs(seed)).integers(2**63, size=width) | 1
    return ((word_ids[:, None] * multipliers) >> 40).astype(np.float32) / 2**23


def _orthonormal(vectors: Floats) -> Floats:
    """The left singular vectors, the leading one last."""
    precise = vectors.astype(np.float64)
    values, directions = np.linalg.eigh(precise.T @ precise)
    return np.asarray(precise @ (directions / np.sqrt(np.maximum(values, values[-1] * 1e-14))), np.float32)


def _varimax(basis: Floats) -> Floats:
    """The rotation under which each word loads on few columns."""
    rotated = basis
    for _ in range(ROTATION_STEPS):
        squares = rotated * rotated
        left, _, right = np.linalg.svd(basis.T @ (rotated * (squares - np.float32(1 / len(basis)))))
        rotated = basis @ (left @ right)
    return rotated
