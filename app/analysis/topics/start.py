"""The first topics: a varimax rotation of the articles' leading singular vectors.

Neither step depends much on chance or on a few more articles, so a retrained model finds the same topics again.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from app.analysis.topics.slices import Slice, incidence, team_for_brief_steps
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, Floats, WordIds

MOST_WORDS = 3000
MOST_ENTRIES = 1_000_000
POWER_STEPS = 8
SPARE_VECTORS = 8  # speed up the power steps
ROTATION_STEPS = 15
PARTS = 4  # fixed, because a sum of floats depends on how it is split

_blas = ThreadpoolController()


# Threads would make BLAS's rounding depend on the machine, and gain nothing on matrices this small.
@_blas.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def first_totals(
    days: Sequence[Slice], word_ids: WordIds, articles: NDArray[np.int64], topic_count: int, seed: int, team: Team
) -> Cells:
    """Counts to begin with, for the commonest words. `articles` holds the number of articles with each word."""
    chosen = np.sort(np.argsort(-articles, kind="stable")[: max(MOST_WORDS, topic_count)])
    frequency = articles[chosen]
    # Steeper than idf, so that small themes get vectors of their own.
    rarity = (np.log1p(sum(map(len, days)) / frequency) / frequency**0.25).astype(np.float32)
    groups = [group for first in range(PARTS) if (group := days[first::PARTS])]
    step = math.ceil(frequency.sum() / MOST_ENTRIES)
    brief = team_for_brief_steps(days, team)
    parts = brief.each(lambda group: _unit_rows(incidence(group, chosen, len(word_ids), step), rarity), groups)

    basis = _noise(word_ids[chosen], min(topic_count + SPARE_VECTORS, len(chosen)), seed)
    for _ in range(POWER_STEPS):
        basis = _power_step(parts, basis, team)
    loadings = _varimax(basis[:, -topic_count:])

    shares = np.maximum(loadings * np.sign((loadings * loadings * loadings).sum(axis=0)), 0) ** 2 + np.float32(1e-9)
    totals = shares * (frequency / shares.sum(axis=1)).astype(np.float32)[:, None]
    return Cells.of(totals, 0.01).moved(chosen.astype(np.int32))


def _unit_rows(matrix: csr_array, rarity: Floats) -> csr_array:
    values = rarity.take(matrix.indices)
    matrix.data = values / np.sqrt(matrix @ rarity**2).repeat(np.diff(matrix.indptr))
    return matrix


def _noise(word_ids: WordIds, width: int, seed: int) -> Floats:
    """Numbers that follow from each word's id, so that other words coming and going leave them alone."""
    multipliers = np.random.default_rng(abs(seed)).integers(2**63, size=width) | 1
    return np.asarray(((word_ids[:, None] * multipliers) >> 40) / 2**23, np.float32)


def _power_step(parts: Sequence[csr_array], basis: Floats, team: Team) -> Floats:
    """An orthonormal basis nearer to the leading singular vectors, the first of them last."""
    # A little of the old basis keeps the rank full when there are fewer articles than vectors.
    precise = sum(team.each(lambda part: part.T @ (part @ basis), parts), 0.01 * basis).astype(np.float64)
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
