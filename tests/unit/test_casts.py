"""One event against an outlet's run of like ones, in the parts, the week's list and the alarms."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.analysis.baseline import summarise
from app.analysis.corpus import totals
from app.analysis.flareups import find_flare_ups
from app.analysis.stories.casts import name_agreement, one_outlet_share
from app.analysis.stories.matrices import membership
from app.analysis.stories.week import find_stories
from tests.support.word_days import background_articles, day_of

TOWNS = ["札幌", "仙台", "横浜", "名古屋", "京都", "神戸", "広島", "福岡", "那覇", "金沢"]


@given(st.lists(st.tuples(st.sets(st.sampled_from(TOWNS[:4])), st.sampled_from("ab"), st.integers(-1, 2)), min_size=1))
def test_agreement_and_outlet_share_are_means_over_pairs(articles):
    names, outlets, groups = zip(*articles, strict=True)
    day = day_of(0, [" ".join(["工場", *towns, "|", "那覇"]) for towns in names], list(outlets))
    members = membership(np.array(groups), 3)
    agreements, shares = name_agreement(day, members), one_outlet_share(day, members)
    for group in range(3):
        pairs = list(combinations([row for row, own in enumerate(groups) if own == group], 2))
        named = [(names[a], names[b]) for a, b in pairs if names[a] and names[b]]
        cosines = [len(a & b) / (len(a) * len(b)) ** 0.5 for a, b in named]
        assert agreements[group] == pytest.approx((sum(cosines) + 0.2) / (len(named) + 1), abs=1e-4)
        assert shares[group] == pytest.approx(sum(outlets[a] == outlets[b] for a, b in pairs) / max(len(pairs), 1))


def reports(words, towns):
    return [f"{words} {town} detail{words[:3]}{number}x" for number, town in enumerate(towns)]


def news(day, extra=(), outlets=("only",)):
    articles = [*extra, *background_articles(np.random.default_rng(day), 100)]
    return day_of(day, articles, [outlets[row % len(outlets)] for row in range(len(articles))])


def score_of(towns, outlets=("only",)):
    earlier = [summarise(news(day, outlets=outlets)) for day in range(28)]
    return find_flare_ups(news(28, reports("fire house blaze", towns), outlets), earlier)[0].score


def test_one_outlets_like_reports_from_many_towns_score_a_quarter_as_a_flare_up():
    assert score_of(TOWNS[:6]) == pytest.approx(score_of([""] * 6) / 4, rel=0.05)


def test_reports_from_many_towns_lose_nothing_if_each_has_its_own_outlet():
    outlets = tuple("abcdef")
    assert score_of(TOWNS[:6], outlets) == pytest.approx(score_of([""] * 6, outlets), rel=0.05)


def test_an_event_outranks_a_larger_run_of_like_ones_in_the_same_outlet():
    week = news(28, reports("merger carmaker talks", ["大阪"] * 5) + reports("fire house blaze", TOWNS))
    first, second = find_stories(week, [totals(news(day)) for day in range(28)])[:2]
    assert (sorted(first.rows), sorted(second.rows)) == (list(range(5)), list(range(5, 15)))
    assert first.score / first.parts["cast"] < second.score / second.parts["cast"]
