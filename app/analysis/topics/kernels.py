"""The inner loops. They release the GIL, and each call works on one day or one block of chains."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from app.analysis.topics.types import Floats, Indexes

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)

ZERO, ONE, TINY = np.float32(0), np.float32(1), np.float32(1e-12)
SHORT_ARTICLE = 64  # distinct words; a longer article's mixture settles in fewer passes
SMOOTHING = np.float32(0.03)  # added to every count of the whole period
FROZEN = -1
RALLY_PASSES = 2
NOVELTY = np.float32(5)
SAMPLE_STEP = 8
NEWTON_STEPS = 6
LARGEST_STEP = np.float32(2)


@_kernel
def sweep(
    starts: Indexes,
    columns: Indexes,
    weights: NDArray[np.uint8],
    assigned: NDArray[np.int16],
    table: Floats,
    mass: Floats,
    alpha: np.float32,
    seed: int,
    mixtures: Floats,
) -> tuple[float, float]:
    """Infer each article's mixture under the topics `table / mass`, by collapsed variational updates (CVB0).

    Unless `seed` is FROZEN the topics learn: an article's words leave `table` and `mass` first, so that it is judged
    by the other articles alone, and come back under newly drawn topics. Returns the log likelihood, each given the
    rest of its article, of every SAMPLE_STEP-th entry and of the held-out ones, which have weight 0.
    """
    topic_count = len(mass)
    longest, sampled, held_out, random = 0, 0.0, 0.0, np.uint64(seed)
    for article in range(len(starts) - 1):
        longest = max(longest, starts[article + 1] - starts[article])
    scratch = np.empty((longest + 2, topic_count), np.float32)  # each entry's topic shares, then two vectors
    gamma, inverse = scratch[longest], scratch[longest + 1]

    for article in range(len(starts) - 1):
        first, size = starts[article], starts[article + 1] - starts[article]
        length = ZERO
        for entry in range(first, first + size):
            weight, topic = np.float32(weights[entry]), assigned[entry]
            length += weight
            if topic >= 0:
                table[columns[entry], topic] = max(table[columns[entry], topic] - weight, TINY)
                mass[topic] -= weight
        for k in range(topic_count):
            gamma[k] = alpha
            inverse[k] = ONE / max(mass[k], TINY)
        for i in range(size):
            for k in range(topic_count):
                scratch[i, k] = ZERO

        for passes_left in range(3 if size < SHORT_ARTICLE else 2, 0, -1):
            for i in range(size):
                column, weight = columns[first + i], np.float32(weights[first + i])
                total = TINY * TINY
                for k in range(topic_count):
                    gamma[k] = max(gamma[k] - weight * scratch[i, k], alpha)
                    scratch[i, k] = gamma[k] * table[column, k] * inverse[k]
                    total += scratch[i, k]
                scale = ONE / total
                for k in range(topic_count):
                    scratch[i, k] *= scale
                    gamma[k] += weight * scratch[i, k]
                if passes_left == 1 and (weight == 0 or (first + i) % SAMPLE_STEP == 0):
                    likelihood = np.log(total / (length - weight + np.float32(topic_count) * alpha))
                    if weight == 0:
                        held_out += likelihood
                    else:
                        sampled += likelihood

        for k in range(topic_count if length > 0 else 0):
            mixtures[article, k] = gamma[k] / (length + np.float32(topic_count) * alpha)
        for i in range(0 if seed == FROZEN else size):
            entry = first + i
            # The old topic is tried first: it usually stays, which spares the scan.
            old = topic = max(assigned[entry], 0)
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's generator
            left = np.float32(random >> np.uint64(40)) * np.float32(2.0**-24) - scratch[i, old]
            scratch[i, old] = ZERO
            k = 0
            while left > 0 and k < topic_count:
                topic = k
                left -= scratch[i, k]
                k += 1
            assigned[entry] = topic
            table[columns[entry], topic] += np.float32(weights[entry])
            mass[topic] += np.float32(weights[entry])
    return sampled, held_out


@_kernel
def add_trend(
    table: Floats,
    rows: Indexes,
    totals: Floats,
    topic_totals: Floats,
    chain_rows: Indexes,
    chain_topics: NDArray[np.int16],
    logits: Floats,
    trend_weight: np.float32,
    overlap: np.float32,
    mass: Floats,
) -> None:
    """Add the Dirichlet prior to a day's counts `table`, and set `mass` to each topic's sum over all words.

    The prior follows `totals` [V + 1, K], each chain's cell times exp(logit). `rows` are the table's words in
    `totals`, whose last row of zeros stands for new words. An `overlap` of 1 leaves the day out of `totals`.
    """
    new_word, topic_count = len(totals) - 1, len(mass)
    scale = np.empty(topic_count, np.float32)
    extra = np.empty(len(logits), np.float32)
    places = np.empty(len(totals), np.int32)
    for row in range(len(places)):
        places[row] = -1
    smoothed = new_word
    for k in range(topic_count):
        scale[k], mass[k] = topic_totals[k], ZERO
    for i in range(len(rows)):
        places[rows[i]] = i
        inside = ZERO if rows[i] == new_word else overlap
        smoothed += rows[i] == new_word
        for k in range(topic_count):
            mass[k] += table[i, k]
            scale[k] -= inside * table[i, k]
    for c in range(len(logits)):
        extra[c] = _exp(logits[c]) - ONE
    for c in range(len(logits)):
        place, k = places[chain_rows[c]], chain_topics[c]
        extra[c] *= totals[chain_rows[c], k] - (overlap * table[place, k] if place >= 0 else ZERO)
        scale[k] += extra[c]
    for k in range(topic_count):
        whole = max(scale[k], ZERO) + np.float32(smoothed) * SMOOTHING
        scale[k] = trend_weight / (whole + trend_weight)
        mass[k] += scale[k] * whole
    for i in range(len(rows)):
        row = rows[i]
        for k in range(topic_count):
            table[i, k] += scale[k] * (max(totals[row, k] - overlap * table[i, k], ZERO) + SMOOTHING)
    for c in range(len(logits)):
        place, k = places[chain_rows[c]], chain_topics[c]
        if place >= 0:
            table[place, k] = max(table[place, k] + scale[k] * extra[c], TINY)


@_kernel
def tally(
    rows: Indexes, columns: Indexes, weights: NDArray[np.uint8], assigned: NDArray[np.int16], table: Floats
) -> None:
    """Add each entry's weight to its word's row of `table`, under its topic."""
    for entry in range(len(columns)):
        if assigned[entry] >= 0:
            table[rows[columns[entry]], assigned[entry]] += np.float32(weights[entry])


@_kernel
def smooth(chains: Floats, exposure: Floats, stiffness: Floats) -> None:
    """Turn counts [T, C] into the logits, less that of the mean rate, at their posterior mode.

    A count is Poisson with mean exposure[t] · exp(logit), and the logit is a Gaussian random walk whose step from
    day t − 1 to t has precision stiffness[t] (0 at both ends). The Hessian is tridiagonal along time.
    """
    days, width = chains.shape
    work = np.empty((3 * days + 6, width), np.float32)
    logit, pivot, step = work[: days + 2], work[days + 2 : 2 * days + 3], work[2 * days + 3 : 3 * days + 5]
    rate = work[3 * days + 5]
    for t in range(len(work)):
        for c in range(width):
            work[t, c] = ZERO
    total = TINY
    for t in range(days):
        total += exposure[t]
    for t in range(days):
        for c in range(width):
            rate[c] += chains[t, c] / total

    for _ in range(NEWTON_STEPS):
        for t in range(days):  # row t + 1 of the work arrays is day t
            before, after = stiffness[t], stiffness[t + 1]
            for c in range(width):
                x = logit[t + 1, c]
                expected = exposure[t] * rate[c] * _exp(x)
                gradient = chains[t, c] - expected + before * (logit[t, c] - x) + after * (logit[t + 2, c] - x)
                # The pivot is kept without `after`, which would swamp a small expected count in float32.
                carried = before / (before + pivot[t, c] + TINY)
                pivot[t + 1, c] = expected + carried * pivot[t, c]
                step[t + 1, c] = gradient + carried * step[t, c]
        for t in range(days - 1, -1, -1):
            after = stiffness[t + 1]
            for c in range(width):
                step[t + 1, c] = (step[t + 1, c] + after * step[t + 2, c]) / (pivot[t + 1, c] + after + TINY)
                logit[t + 1, c] += min(max(step[t + 1, c], -LARGEST_STEP), LARGEST_STEP)
    for t in range(days):
        for c in range(width):
            chains[t, c] = logit[t + 1, c]


@_kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x / 64) by its series, squared six times. Unlike a call to libm, this vectorises."""
    y = x * np.float32(1 / 64)
    y = ONE + y * (ONE + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(6):
        y *= y
    return y


@_kernel
def observe(
    rows: Indexes,
    columns: Indexes,
    weights: NDArray[np.uint8],
    assigned: NDArray[np.int16],
    slots: Indexes,
    counts: Floats,
    exposure: Floats,
) -> None:
    """Count a day's words for each chain, whose places `slots` [V + 1, K] gives, and for each topic."""
    for entry in range(len(columns)):
        row, topic, weight = rows[columns[entry]], assigned[entry], np.float32(weights[entry])
        if row < len(slots) - 1:
            exposure[topic] += weight
        if slots[row, topic] >= 0:
            counts[slots[row, topic]] += weight


@_kernel
def rally(
    starts: Indexes,
    columns: Indexes,
    weights: NDArray[np.uint8],
    assigned: NDArray[np.int16],
    rows: Indexes,
    word_totals: Floats,
    period_words: np.float32,
    overlap: np.float32,
    counts: Floats,
) -> None:
    """Move each article's novel words into the one topic where the day's `counts` have most of them.

    A word is novel if several articles have it, far more often than `word_totals` [V + 1] would lead one to expect.
    Left to `sweep`, each new name of an event would settle in a topic of its own and split the event's articles.
    """
    work = np.empty((3, max(counts.shape)), np.float32)
    today, novel, votes = work[0], work[1], work[2]
    for i in range(len(rows)):
        today[i] = novel[i] = ZERO
    day_words = ZERO
    for entry in range(len(columns)):
        today[columns[entry]] += np.float32(weights[entry])
        novel[columns[entry]] += np.float32(weights[entry] > 0)
        day_words += np.float32(weights[entry])
    share = day_words / (period_words - overlap * day_words + ONE)
    for i in range(len(rows)):
        usual = (word_totals[rows[i]] - overlap * today[i]) * share
        novel[i] = (novel[i] > 1) & (today[i] > NOVELTY * usual) & (share < 1)

    for _ in range(RALLY_PASSES):
        for article in range(len(starts) - 1):
            found = 0
            for entry in range(starts[article], starts[article + 1]):
                if novel[columns[entry]]:
                    found += 1
            if found < 2:
                continue
            for k in range(counts.shape[1]):
                votes[k] = ZERO
            for entry in range(starts[article], starts[article + 1]):
                column = columns[entry]
                for k in range(counts.shape[1] if novel[column] else 0):
                    votes[k] += counts[column, k]
            winner = 0
            for k in range(counts.shape[1]):
                if votes[k] > votes[winner]:
                    winner = k
            for entry in range(starts[article], starts[article + 1]):
                if novel[columns[entry]]:
                    counts[columns[entry], assigned[entry]] -= np.float32(weights[entry])
                    counts[columns[entry], winner] += np.float32(weights[entry])
                    assigned[entry] = winner
