"""One day's topics: the trend as a Dirichlet prior, plus the recent days' own counts."""

import numpy as np

from app.analysis import vocabulary
from app.analysis.topics import kernels
from app.analysis.topics.chains import filter_step
from app.analysis.topics.slices import Slice, cells_of
from app.analysis.topics.types import Cells, DayState, DayTopics, Floats, Indexes, TopicModel, Trend, WordIds

SWEEPS = 4
MOST_CELLS = 12_000
FADED_COUNT = 0.2


def add_trend(table: Floats, rows: Indexes, trend: Trend, logits: Floats, *, leave_out: bool = False) -> Floats:
    """Add the prior to a day's counts in place, and return each topic's mass; see `kernels.add_trend`."""
    mass = np.empty(table.shape[1], np.float32)
    chains = trend.chains.rows, trend.chains.topics, logits
    weights = np.float32(trend.weight), np.float32(leave_out)
    kernels.add_trend(table, rows, trend.totals, trend.topic_totals, *chains, *weights, mass)
    return mass


def rallied_counts(day: Slice, trend: Trend, *, leave_out: bool = False) -> Floats:
    """The day's counts, after its new events have been drawn together; see `kernels.rally`."""
    counts = day.counts(trend.totals.shape[1])
    entries = day.starts, day.columns, day.weights, day.assigned
    kernels.rally(*entries, day.rows, trend.word_totals, trend.words, np.float32(leave_out), counts)
    return counts


def topics_on(model: TopicModel, state: DayState) -> DayTopics:
    """p_t(w | z) over the model's vocabulary, whose size is bounded, and the recent new words."""
    size = len(model.word_ids)
    ids = np.concatenate([model.word_ids, state.new_ids])
    order = ids.argsort(kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    recent = Cells(places[state.recent.rows], state.recent.topics, state.recent.counts)
    table = recent.dense((len(ids), model.topic_count))
    table /= add_trend(table, np.minimum(order, size).astype(np.int32), model.trend, state.logits.astype(np.float32))
    return DayTopics(ids[order], vocabulary.pick(model.words + state.new_words, order), table)


def carry_forward(model: TopicModel, previous: DayState | None, day: Slice) -> tuple[DayState, float]:
    """The state after one more day, and the log likelihood of the day's held-out entries."""
    previous = previous or _opening_state(model, day.day - 1)
    size, topic_count = len(model.word_ids), model.topic_count
    new_ids, new_words, (old_places, day_places) = vocabulary.merge(
        [previous.new_ids, day.new_ids], [previous.new_words, day.new_words]
    )
    old_rows = np.concatenate([np.arange(size, dtype=np.int32), size + old_places])[previous.recent.rows]
    carried = Cells(old_rows, previous.recent.topics, previous.recent.counts * np.float32(model.carry_over))
    day_rows = _full_rows(day, size, day_places)
    columns = np.full(size + len(new_ids), -1, np.int32)
    columns[day_rows] = np.arange(len(day_rows))
    is_today = columns[carried.rows] >= 0
    absent = carried[~is_today]
    inherited = Cells(columns[carried.rows], carried.topics, carried.counts)[is_today].dense(
        (len(day_rows), topic_count)
    )

    logits = previous.logits.astype(np.float32)
    absent_mass = np.bincount(absent.topics, absent.counts, topic_count)
    for round_ in range(SWEEPS):
        table = inherited + (rallied_counts(day, model.trend) if round_ else 0)
        mass = add_trend(table, day.rows, model.trend, logits)
        mass += absent_mass
        _, held_out = day.learn(table, mass, model.alpha, model.seed, round_)
    day.restore()

    counts = day.counts(topic_count)
    observed = counts[columns[model.chains.rows], model.chains.topics] if len(counts) else 0
    observed = np.where(columns[model.chains.rows] >= 0, observed, 0)
    variance = model.chain_variance * max(day.day - previous.day, 1)
    logits = filter_step(model.trend, logits, observed, counts.sum(axis=0), variance)
    today = cells_of(counts + inherited, FADED_COUNT)
    recent = Cells(
        np.concatenate([day_rows[today.rows], absent.rows]),
        np.concatenate([today.topics, absent.topics]),
        np.concatenate([today.counts, absent.counts]),
    )
    return _state(day.day, logits, recent, size, new_ids, new_words), held_out


def own_state(model: TopicModel, day: Slice, logits: Floats) -> DayState:
    """The state of a day whose entries already have topics."""
    size = len(model.word_ids)
    cells = cells_of(day.counts(model.topic_count))
    rows = _full_rows(day, size, np.arange(len(day.new_ids)))[cells.rows]
    return _state(day.day, logits, Cells(rows, cells.topics, cells.counts), size, day.new_ids, day.new_words)


def _opening_state(model: TopicModel, day: int) -> DayState:
    """With no day before, the whole period stands in for one."""
    totals = model.totals
    share = min(1, model.trend_weight * model.topic_count / totals.counts.sum())
    recent = Cells(totals.rows, totals.topics, totals.counts * np.float32(share))
    return DayState(day, np.zeros(len(model.chains.rows), np.float16), recent, np.empty(0, np.int64), [])


def _full_rows(day: Slice, size: int, new_places: vocabulary.Ints) -> Indexes:
    """The day's words as rows of the vocabulary followed by the new words."""
    rows = day.rows.copy()
    rows[rows == size] = size + new_places
    return rows


def _state(day: int, logits: Floats, recent: Cells, size: int, new_ids: WordIds, new_words: list[str]) -> DayState:
    """Keeps the largest counts, and the new words that they need."""
    least = FADED_COUNT
    if len(recent.counts) > MOST_CELLS:
        least = max(least, np.partition(recent.counts, -MOST_CELLS - 1)[-MOST_CELLS - 1])
    recent = recent[recent.counts > least]
    is_new = recent.rows >= size
    kept, places = vocabulary.used(recent.rows[is_new] - size, len(new_ids))
    recent.rows[is_new] = size + places
    return DayState(day, logits.astype(np.float16), recent, new_ids[kept], vocabulary.pick(new_words, kept))
