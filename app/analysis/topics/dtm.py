"""The dynamic topic model, fitted by stochastic EM."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from app.analysis.topics import chains, daily
from app.analysis.topics.slices import Slice, cells_of, period_totals
from app.analysis.topics.team import Team
from app.analysis.topics.types import DayState, Floats, Learned, TopicModel, Trend

CARRY_OVER = 0.5
STATIC_ROUNDS = 4
MOST_ROUNDS = 20
TOLERANCE = 0.002
STATIC_WEIGHT = 1e9
EVERY = 2
RALLY = range(2, 99)


def learn(model: TopicModel, days: Sequence[Slice], progress: Callable[[float], None], team: Team) -> Learned:
    """`model` holds the settings and the first totals."""
    model = replace(model, carry_over=CARRY_OVER)
    shape = len(model.word_ids) + 1, model.topic_count
    trend = Trend(model.totals.dense(shape), model.chains, STATIC_WEIGHT)
    logits = np.zeros((len(days), 0), np.float32)
    best = -np.inf
    for rounds in range(1, MOST_ROUNDS + 1):
        likelihood, held_out = _draw_topics(model, trend, logits, days, rounds, team)
        progress(rounds / MOST_ROUNDS)
        if rounds > STATIC_ROUNDS + 1 and likelihood - best <= TOLERANCE * abs(best):
            break
        best = likelihood
        totals = period_totals(days, shape, team)
        if rounds < STATIC_ROUNDS or (rounds - STATIC_ROUNDS) % EVERY:
            trend = replace(trend, totals=totals)
        else:
            trend, logits = _fit_trend(model, totals, days, team)

    for day in days:
        day.restore()
    trend, logits = _fit_trend(model, period_totals(days, shape, team), days, team)
    model = replace(model, totals=cells_of(trend.totals), chains=trend.chains)
    states: list[DayState] = team.map(lambda t: daily.own_state(model, days[t], logits[t]), range(len(days)))
    return Learned(model, states, held_out, rounds)


def _draw_topics(
    model: TopicModel, trend: Trend, logits: Floats, days: Sequence[Slice], round_: int, team: Team
) -> tuple[float, float]:
    """The E-step. Given the trend, days are independent."""

    def visit(t: int) -> tuple[float, float]:
        table = (
            daily.rallied_counts(days[t], trend, leave_out=True)
            if round_ in RALLY
            else days[t].counts(model.topic_count)
        )
        mass = daily.add_trend(table, days[t].rows, trend, logits[t], leave_out=True)
        return days[t].learn(table, mass, model.alpha, model.seed, round_)

    sampled, held_out = zip(*team.map(visit, range(len(days))), strict=True)
    return sum(sampled), sum(held_out)


def _fit_trend(model: TopicModel, totals: Floats, days: Sequence[Slice], team: Team) -> tuple[Trend, Floats]:
    """The M-step."""
    trend = Trend(totals, chains.choose(totals, len(days)), model.trend_weight)
    return trend, chains.smooth(trend, days, model.chain_variance, team)
