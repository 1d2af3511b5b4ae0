"""The alarm score, against the formulas of docs/methods/bursts.md worked on days of 100 articles from four outlets."""

from math import log, sqrt, tanh

import pytest

from app.analysis.baseline import summarise
from app.analysis.flareups import find_flare_ups
from tests.support.word_days import day_of

TODAY = 28
MARGIN = 0.4 + 0.002 * 100
# Of the event's six articles today, four outlets have 2, 2, 1 and 1.
LIMIT = 1 + 0.05 * 100 / 4
INDEPENDENT = sum(LIMIT * (1 - (1 - 1 / LIMIT) ** articles) for articles in (2, 2, 1, 1)) / 6


def news(day, on_event, own_words=0):
    event = [
        " ".join(["volcano eruption ash", *(f"own{row}x{n}x" for n in range(own_words))]) for row in range(on_event)
    ]
    return day_of(day, event + [f"other{day}x{row}x" for row in range(on_event, 100)], list("abcd") * 25)


def score_of(earlier, own_words=0):
    """`earlier` gives the event's articles by their age in days."""
    summaries = [summarise(news(day, earlier.get(TODAY - day, 0))) for day in range(TODAY)]
    [flare_up] = find_flare_ups(news(TODAY, 6, own_words), summaries)
    return flare_up.score


def reach_and_novelty(articles, days):
    """For an event that has all its articles in the last `days` days."""
    usual = 3 * days / (TODAY + 1 - days)
    observed, expected = usual + INDEPENDENT * (articles - usual), usual + MARGIN
    reach = 6 * INDEPENDENT
    return reach * tanh((observed * log(observed / expected) - observed + expected) / (1.5 * reach))


def test_a_new_event_scores_its_reach_times_its_novelty():
    assert score_of({}) == pytest.approx(reach_and_novelty(6, days=1), rel=1e-4)


@pytest.mark.parametrize(("age", "peak"), [(1, 5), (3, 5 * 0.9**2)])
def test_a_running_event_adds_up_its_days_and_is_discounted_by_its_peak(age, peak):
    rise = 1 - 0.85 * peak / 6
    assert score_of({age: 5}) == pytest.approx(reach_and_novelty(11, days=age + 1) * rise, rel=1e-4)


def test_articles_that_are_mostly_words_of_their_own_have_little_cohesion():
    # Each has 3 shared words and 12 of its own, all equally rare. It is compared with the sum of the other five.
    resemblance = 3 * 5 / sqrt((3 + 12) * (3 * 5**2 + 12 * 5))
    cohesion = (resemblance - 0.2) / (0.15 + 0.4 / 6)
    assert score_of({}, own_words=12) == pytest.approx(reach_and_novelty(6, days=1) * cohesion, rel=1e-4)
