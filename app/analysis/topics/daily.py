"""One day's topics: the trend as a Dirichlet prior, plus the counts of the day and those that it inherits."""

import numpy as np

from app.analysis import vocabulary
from app.analysis.morphemes import Ints
from app.analysis.topics import kernels
from app.analysis.topics.chains import filter_step
from app.analysis.topics.slices import Slice
from app.analysis.topics.types import Cells, DayState, DayTopics, Floats, Indexes, TopicModel, WordIds

SWEEPS = 4
FADED_COUNT = 0.2
MOST_CELLS = 12_000  # in a state, or an eighth of the day's entries if that is more
FACTOR_RANGE = 1e-4, 1e4  # fits a float16


def topics_on(model: TopicModel, state: DayState) -> DayTopics:
    """p_t(w | z) over the model's vocabulary, whose size is bounded, and the recent new words."""
    ids = np.concatenate([model.word_ids, state.new_ids])
    order = ids.argsort(kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    table = state.recent.moved(places).dense((len(ids), model.topic_count))
    rows = np.minimum(order, len(model.word_ids)).astype(np.int32)
    table /= kernels.add_trend(table, rows, model.trend, state.factors.astype(np.float32))
    return DayTopics(ids[order], vocabulary.pick(model.words + state.new_words, order), table)


def own_state(model: TopicModel, day: Slice, factors: Floats) -> DayState:
    """The state of a day whose entries already have topics."""
    rows = _state_rows(model, day, np.arange(len(day.new_ids)))
    return _state(model, day, factors, Cells.of(day.counts(model.topic_count)).moved(rows), day.new_ids, day.new_words)


def carry_forward(model: TopicModel, previous: DayState | None, day: Slice) -> tuple[DayState, float]:
    """The state after one more day, and the log likelihood of the day's held-out entries."""
    previous = previous or _opening_state(model, day.day - 1)
    size = len(model.word_ids)
    new_ids, new_words, (old_places, day_places) = vocabulary.merge(
        [previous.new_ids, day.new_ids], [previous.new_words, day.new_words]
    )
    old_rows = np.concatenate([np.arange(size), size + old_places]).astype(np.int32)
    carried = previous.recent.moved(old_rows).scaled(model.carry_over)
    day_rows = _state_rows(model, day, day_places)
    columns = np.full(size + len(new_ids), -1, np.int32)
    columns[day_rows] = np.arange(len(day_rows))
    is_today = columns[carried.rows] >= 0
    inherited, absent = carried[is_today].moved(columns), carried[~is_today]

    factors = previous.factors.astype(np.float32)
    held_out = _draw_topics(model, day, factors, inherited, absent)
    day.restore()
    factors = filter_step(model, factors, day.entries, max(day.day - previous.day, 1))

    today = Cells.of(_with(day.counts(model.topic_count), inherited), FADED_COUNT).moved(day_rows)
    absent = absent[absent.counts >= FADED_COUNT]
    recent = Cells(
        np.concatenate([today.rows, absent.rows]),
        np.concatenate([today.topics, absent.topics]),
        np.concatenate([today.counts, absent.counts]),
    )
    return _state(model, day, factors, recent, new_ids, new_words), held_out


def _draw_topics(model: TopicModel, day: Slice, factors: Floats, inherited: Cells, absent: Cells) -> float:
    """`inherited` are the earlier days' counts of today's words, and `absent` those of other words."""
    for round_ in range(SWEEPS):
        table = day.counts(model.topic_count)
        kernels.rally(day.entries, model.trend, table)
        mass = kernels.add_trend(_with(table, inherited), day.entries.rows, model.trend, factors)
        mass += np.bincount(absent.topics, absent.counts, model.topic_count)
        seed = day.seed(model.seed, round_)
        _, held_out = kernels.sweep(day.entries, table, mass, np.float32(model.alpha), seed, table[:0])
    return held_out


def _with(table: Floats, cells: Cells) -> Floats:
    table[cells.rows, cells.topics] += cells.counts
    return table


def _opening_state(model: TopicModel, day: int) -> DayState:
    """With no day before, the whole period stands in for one, scaled down to the trend's weight."""
    recent = model.totals.scaled(min(1, model.trend_weight * model.topic_count / float(model.trend.words)))
    return DayState(day, np.ones(len(model.chains.rows), np.float16), recent, np.empty(0, np.int64), [])


def _state_rows(model: TopicModel, day: Slice, new_places: Ints) -> Indexes:
    """The day's words as rows of the vocabulary followed by the new words."""
    rows = day.entries.rows.copy()
    rows[rows == len(model.word_ids)] += new_places
    return rows


def _state(model: TopicModel, day: Slice, factors: Floats, recent: Cells, ids: WordIds, words: list[str]) -> DayState:
    """Keeps the largest counts, and those of the new words `ids` that they need."""
    most = max(MOST_CELLS, len(day.entries.columns) // 8)
    recent = recent.largest(most if model.has_trend else 2 * most)  # without a trend, they are all that is known
    size = len(model.word_ids)
    is_new = recent.rows >= size
    kept, places = vocabulary.used(recent.rows[is_new] - size, len(ids))
    recent.rows[is_new] = size + places
    compact = factors.clip(*FACTOR_RANGE).astype(np.float16)
    return DayState(day.day, compact, recent, ids[kept], vocabulary.pick(words, kept))
