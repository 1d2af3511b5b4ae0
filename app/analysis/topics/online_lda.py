"""On-line LDA (AlSumait, Barbará and Domeniconi 2008): each day's prior is a weighted sum of the days before."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from app.analysis.topics import daily
from app.analysis.topics.slices import Slice, period_totals
from app.analysis.topics.team import Team
from app.analysis.topics.types import Cells, DayState, Learned, TopicModel

CARRY_OVER = 0.9  # the day j days back has weight 0.9 ** j


def learn(model: TopicModel, days: Sequence[Slice], progress: Callable[[float], None], team: Team) -> Learned:
    """`model` holds the settings and the first totals, which are the first day's prior."""
    model = replace(model, has_trend=False, carry_over=CARRY_OVER)
    states: list[DayState] = []
    held_out = 0.0
    for day in days:
        state, likelihood = daily.carry_forward(model, states[-1] if states else None, day)
        states.append(state)
        held_out += likelihood
        progress(len(states) / len(days))
    totals = Cells.of(period_totals(days, model.shape, team))
    return Learned(replace(model, totals=totals), states, held_out, daily.SWEEPS)
