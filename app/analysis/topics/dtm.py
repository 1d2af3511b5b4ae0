"""Blei and Lafferty's dynamic topic model, fitted by stochastic EM."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from app.analysis.topics import chains, daily, kernels
from app.analysis.topics.slices import Slice, Tally, period_totals, team_for_brief_steps
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, Floats, Learned, TopicModel, Trend

CARRY_OVER = 0.5
STATIC_WEIGHT = 1e9  # so large a trend weight that all days have the same topics
CYCLE = 4  # rounds between fits of the chains
FEWEST_CYCLES, MOST_CYCLES = 2, 8
WORK = 200_000_000  # entries × rounds: a large corpus learns more in each round, and gets fewer
TOLERANCE = 0.0005  # the share of the log likelihood that a cycle must gain


def learn(model: TopicModel, days: Sequence[Slice], progress: Callable[[float], None], team: Team) -> Learned:
    """`model` holds the settings and the first totals. The first cycle is static LDA."""
    totals, moving, weight = model.totals.dense(model.shape), model.chains, STATIC_WEIGHT
    factors = np.ones((len(days), 0), np.float32)
    cycles = WORK // (CYCLE * sum(len(day.entries.columns) for day in days))
    most_rounds = CYCLE * min(max(cycles, FEWEST_CYCLES), MOST_CYCLES)
    earlier = -np.inf
    for rounds in range(1, most_rounds + 1):
        trend = Trend.of(totals, moving, weight, includes_day=rounds > 1)
        totals, likelihood, held_out = _draw_topics(model, trend, factors, days, rounds, team)
        progress(rounds / most_rounds)
        ends_cycle = rounds % CYCLE == 0
        is_last = rounds == most_rounds or (ends_cycle and likelihood - earlier <= TOLERANCE * abs(likelihood))
        if is_last:
            for day in days:
                day.restore()
            totals = period_totals(days, model.shape, team)
        if ends_cycle:
            earlier, weight, moving = likelihood, model.trend_weight, chains.choose(totals, len(days))
            factors = chains.smooth(model, moving, days, team)
        if is_last:
            break

    model = replace(model, totals=Cells.of(totals), chains=moving, carry_over=CARRY_OVER)
    brief = team_for_brief_steps(days, team)
    states = brief.each(lambda t: daily.own_state(model, days[t], factors[t]), range(len(days)))
    return Learned(model, states, held_out, rounds)


def _draw_topics(
    model: TopicModel, trend: Trend, factors: Floats, days: Sequence[Slice], round_: int, team: Team
) -> tuple[Floats, float, float]:
    """The E-step, with its new totals and log likelihoods. Given the trend, days are independent."""
    alpha, tally = np.float32(model.alpha), Tally(model.shape)

    def visit(t: int) -> tuple[float, float]:
        entries, seed = days[t].entries, days[t].seed(model.seed, round_)
        table, mass = kernels.prepare(entries, trend, factors[t])
        likelihoods = kernels.sweep(entries, table, mass, alpha, seed, table[:0])
        tally.add(days[t])
        return likelihoods

    sampled, held_out = zip(*team.each(visit, range(len(days))), strict=True)
    return tally.close(), sum(sampled), sum(held_out)
