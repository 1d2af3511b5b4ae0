"""The loops over one day's entries. They release the GIL, so days run side by side on threads.

They use plain loops and `np.empty` alone: each further NumPy function would add to the first run's compile time.
"""

import numpy as np
from numba import njit

from app.analysis.topics.types import Entries, Floats, Indexes, Trend

# These flags leave every result as it is. A kernel that may reorder its sums must not be called by another: the
# caller's copy of it would round differently, and which copy runs depends on what was loaded from the cache.
kernel = njit(cache=True, nogil=True, fastmath={"nnan", "ninf", "nsz"}, error_model="numpy")
reordering_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

ZERO, ONE, TINY = np.float32(0), np.float32(1), np.float32(1e-12)
SMOOTHING = np.float32(0.03)  # added to every count of the whole period
FROZEN = -1
LONG_ARTICLE = 64  # distinct words
PASSES = 3
SAMPLE_STEP = 8
NOVELTY = np.float32(5)
RALLY_PASSES = 2


@kernel
def prepare(day: Entries, trend: Trend, factors: Floats) -> tuple[Floats, Floats]:
    """The `table` and `mass` for a `sweep` of the fit, in one call so that threads seldom wait for the GIL."""
    table = np.empty((len(day.rows), len(trend.topic_totals)), np.float32)
    count(day, table)
    rally(day, trend, table)
    return table, add_trend(table, day.rows, trend, factors)


@kernel
def count(day: Entries, table: Floats) -> None:
    """Set `table` to the counts of the day's words in each topic."""
    for i in range(len(table)):
        for k in range(table.shape[1]):
            table[i, k] = ZERO
    for entry in range(len(day.columns)):
        if day.topics[entry] >= 0:
            table[day.columns[entry], day.topics[entry]] += np.float32(day.weights[entry])


@kernel
def add_to_totals(day: Entries, totals: Floats) -> None:
    for entry in range(len(day.columns)):
        totals[day.rows[day.columns[entry]], day.topics[entry]] += np.float32(day.weights[entry])


@kernel
def rally(day: Entries, trend: Trend, counts: Floats) -> None:
    """Move each article's novel words into the one topic where the day's `counts` have most of them.

    A word is novel if several articles have it, far more often than the trend would lead one to expect. Left to
    `sweep`, each new name of an event would settle in a topic of its own, and split the event's articles.
    """
    starts, columns, weights, topics, rows = day
    if len(topics) == 0 or topics[0] < 0:
        return
    today, novel = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    votes = np.empty(counts.shape[1], np.float32)
    for i in range(len(rows)):
        today[i] = novel[i] = ZERO
    day_words = ZERO
    for entry in range(len(columns)):
        today[columns[entry]] += np.float32(weights[entry])
        novel[columns[entry]] += np.float32(weights[entry] > 0)
        day_words += np.float32(weights[entry])
    share = day_words / (trend.words - trend.includes_day * day_words + ONE)
    if share > 2:  # too little is known of other days to call anything novel
        return
    for i in range(len(rows)):
        usual = (trend.word_totals[rows[i]] - trend.includes_day * today[i]) * share
        novel[i] = (novel[i] > 1) & (today[i] > NOVELTY * usual)

    for _ in range(RALLY_PASSES):
        for article in range(len(starts) - 1):
            found = 0
            for k in range(len(votes)):
                votes[k] = ZERO
            for entry in range(starts[article], starts[article + 1]):
                column = columns[entry]
                if novel[column]:
                    found += 1
                    for k in range(len(votes)):
                        votes[k] += counts[column, k]
            if found < 2:
                continue
            winner = 0
            for k in range(len(votes)):
                if votes[k] > votes[winner]:
                    winner = k
            for entry in range(starts[article], starts[article + 1]):
                if novel[columns[entry]]:
                    counts[columns[entry], topics[entry]] -= np.float32(weights[entry])
                    counts[columns[entry], winner] += np.float32(weights[entry])
                    topics[entry] = winner


@kernel
def add_trend(table: Floats, rows: Indexes, trend: Trend, factors: Floats) -> Floats:
    """Add the Dirichlet prior to the counts of the words `rows`, and return each topic's sum over all words.

    The prior follows the period's totals, each chain's cell times its factor for the day.
    """
    totals, chain_rows, chain_topics, overlap = trend.totals, trend.chain_rows, trend.chain_topics, trend.includes_day
    new_word, topic_count = len(totals) - 1, table.shape[1]
    scale, mass = np.empty(topic_count, np.float32), np.empty(topic_count, np.float32)
    extra, places = np.empty(len(factors), np.float32), np.empty(len(totals), np.int32)
    for row in range(len(places)):
        places[row] = -1
    for k in range(topic_count):
        scale[k], mass[k] = trend.topic_totals[k], ZERO
    smoothed = new_word
    for i in range(len(rows)):
        places[rows[i]] = i
        inside = ZERO if rows[i] == new_word else overlap
        smoothed += rows[i] == new_word
        for k in range(topic_count):
            mass[k] += table[i, k]
            scale[k] -= inside * table[i, k]
    for c in range(len(factors)):
        place, k = places[chain_rows[c]], chain_topics[c]
        own = overlap * table[place, k] if place >= 0 else ZERO
        extra[c] = (factors[c] - ONE) * max(totals[chain_rows[c], k] - own, ZERO)
        scale[k] += extra[c]
    for k in range(topic_count):
        whole = max(scale[k], ZERO) + np.float32(smoothed) * SMOOTHING
        scale[k] = trend.weight / (whole + trend.weight)
        mass[k] += scale[k] * whole
    for i in range(len(rows)):
        row = rows[i]
        for k in range(topic_count):
            table[i, k] += scale[k] * (max(totals[row, k] - overlap * table[i, k], ZERO) + SMOOTHING)
    for c in range(len(factors)):
        place, k = places[chain_rows[c]], chain_topics[c]
        if place >= 0:
            table[place, k] = max(table[place, k] + scale[k] * extra[c], TINY)
    return mass


@reordering_kernel
def sweep(
    day: Entries, table: Floats, mass: Floats, alpha: np.float32, seed: int, mixtures: Floats
) -> tuple[float, float]:
    """Infer each article's mixture under the topics `table / mass`, by collapsed variational updates (CVB0).

    With a FROZEN `seed` the result goes to `mixtures`. Otherwise the topics learn: an article's words leave `table`
    and `mass` first, so that it is judged by the other articles alone, and come back under newly drawn topics.
    Returns the log likelihoods, given the rest of their articles, of a sample of entries and of the held-out ones.
    """
    starts, columns, weights, topics, _ = day
    topic_count, longest = len(mass), 0
    sampled, held_out, random = 0.0, 0.0, np.uint64(seed)
    for article in range(len(starts) - 1):
        longest = max(longest, starts[article + 1] - starts[article])
    shares = np.empty((longest, topic_count), np.float32)
    gamma, inverse = np.empty(topic_count, np.float32), np.empty(topic_count, np.float32)

    for article in range(len(starts) - 1):
        first, size = starts[article], starts[article + 1] - starts[article]
        gamma_sum = np.float32(topic_count) * alpha
        for k in range(topic_count):
            gamma[k] = alpha
        # A short article starts afresh, so that it can change topic whole. A long one goes on from where it was.
        resumes = size >= LONG_ARTICLE and topics[first] >= 0
        for i in range(size):
            column, weight, old = columns[first + i], np.float32(weights[first + i]), topics[first + i]
            gamma_sum += weight
            for k in range(topic_count):
                shares[i, k] = ZERO
            if old >= 0:
                table[column, old] = max(table[column, old] - weight, TINY)
                mass[old] -= weight
            if resumes:
                shares[i, old] = ONE
                gamma[old] += weight
        for k in range(topic_count):
            inverse[k] = ONE / max(mass[k], SMOOTHING * SMOOTHING)

        for passes_left in range(1 if resumes else PASSES, 0, -1):
            for i in range(size):
                column, weight = columns[first + i], np.float32(weights[first + i])
                total = TINY * TINY
                for k in range(topic_count):
                    gamma[k] = max(gamma[k] - weight * shares[i, k], alpha)
                    shares[i, k] = gamma[k] * table[column, k] * inverse[k]
                    total += shares[i, k]
                scale = ONE / total
                for k in range(topic_count):
                    shares[i, k] *= scale
                    gamma[k] += weight * shares[i, k]
                if passes_left == 1 and weight == 0:
                    held_out += np.log(total / gamma_sum)
                elif passes_left == 1 and (first + i) % SAMPLE_STEP == 0:
                    sampled += np.log(total / max(gamma_sum - weight, alpha))

        if seed == FROZEN:
            for k in range(topic_count):
                mixtures[article, k] = gamma[k] / gamma_sum if size else ZERO
            continue
        for i in range(size):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's generator
            # The old topic is tried first: it usually stays, which spares the scan.
            topic = max(topics[first + i], 0)
            left = np.float32(random >> np.uint64(40)) * np.float32(2.0**-24) - shares[i, topic]
            shares[i, topic] = ZERO
            k = 0
            while left > 0 and k < topic_count:
                topic = k
                left -= shares[i, k]
                k += 1
            topics[first + i] = topic
            table[columns[first + i], topic] += np.float32(weights[first + i])
            mass[topic] += np.float32(weights[first + i])
    return sampled, held_out
