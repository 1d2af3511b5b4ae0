import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis import pairs
from app.analysis.corpus import concatenate, totals
from app.analysis.ranking import Bottom, RankingOptions, pair_ib, paper_score, rank_words, score_stories, word_ib
from app.analysis.stable import PAPER, mf
from tests.support.word_days import background_articles, day_of


def rank(days, background=(), **options):
    week = concatenate(day_of(100 + offset, articles) for offset, articles in enumerate(days))
    before = [totals(day_of(offset, articles)) for offset, articles in enumerate(background)]
    return week, rank_words(week, before, RankingOptions(**options))


def fillers(count):
    return [f"filler{number}x" for number in range(count)]


def test_ib_gives_the_values_that_the_paper_prints():
    assert word_ib(np.array([3033]), 526) == pytest.approx([0.17], abs=0.005)
    assert word_ib(np.array([3033, 1799]), 675) == pytest.approx([0.22, 0.38], abs=0.005)


def test_ib_at_and_below_the_bottom_word():
    counts = np.array([1500, 500, 499, 0])
    assert word_ib(counts, 500) == pytest.approx([1 / 3, 1, 1, 1])
    assert pair_ib(counts, 500) == pytest.approx([0.25, 0.5, 1, 1])


@pytest.mark.parametrize(("parts", "score"), [((4.95, 20.78), 30.68), ((5.81, 15.79), 27.41), ((5.22, 15.66), 26.10)])
def test_paper_score(parts, score):
    assert paper_score(*parts) == pytest.approx(score)


@pytest.mark.parametrize(("both", "articles", "two_tf"), [(11, 75, 14.667), (13, 82, 15.85), (16, 77, 20.78)])
def test_two_tf_gives_the_values_that_the_paper_prints(both, articles, two_tf):
    _, ranked = rank([["snow road road"] * both + fillers(articles - both)])
    [pair] = ranked.pairs
    assert (pair.day, set(pair.words), pair.articles) == (100, {"snow", "road"}, both)
    assert pair.two_tf == pair.two_tf_ib == pytest.approx(two_tf, abs=0.005)


def test_a_pair_needs_a_few_articles_and_a_day_enough_of_them():
    assert rank([["snow road"] * 3])[1].pairs == []
    assert rank([["snow road"] * 2 + fillers(20)])[1].pairs == []


def test_the_parts_of_a_compound_make_no_pair_and_no_variants():
    _, ranked = rank([["北浜 地震 北浜地震 断水"] * 4 + ["北浜", "地震"] + fillers(10)])
    assert [set(pair.words) for pair in ranked.pairs] == [{"北浜地震", "断水"}]


def test_a_word_that_only_occurs_inside_another_is_not_listed():
    _, ranked = rank([["北浜 地震 北浜地震"] * 4 + ["地震"]])
    assert {word.word for word in ranked.words} == {"地震", "北浜地震"}


BACKGROUND = [["japan"] * 40 + ["police"] * 20 + ["rain"] * 10 + ["snow"] * 2]
WEEK = [["japan snow snow"] * 4 + ["japan rain police"] * 3 + fillers(5)]


@pytest.mark.parametrize(
    ("options", "bottom"),
    [
        ({"bottom_word": "Rain"}, Bottom(3, 10, "rain")),
        ({"bottom_rank": 2}, Bottom(2, 20, "police")),
        ({"bottom_rank": 999}, Bottom(4, 2, "snow")),
        ({"bottom_word": "unheard", "bottom_rank": 1}, Bottom(1, 40, "japan")),
    ],
)
def test_the_user_can_name_the_bottom_word(options, bottom):
    assert rank(WEEK, BACKGROUND, **options)[1].bottom == bottom


def test_each_figure_of_a_word_and_a_pair():
    _, ranked = rank(WEEK, BACKGROUND, bottom_word="rain")
    japan = next(word for word in ranked.words if word.word == "japan")
    assert (japan.count, japan.articles, japan.ib) == (7, 7, 0.25)
    assert japan.mf == pytest.approx(mf([7], PAPER)[0])
    assert japan.mf_ib == pytest.approx(japan.mf / 4)
    assert japan.tf_idf == pytest.approx(7 * math.log(84 / 47))
    assert ranked.words[0].word == "snow"
    assert set(ranked.pairs[0].words) == {"japan", "snow"}
    assert ranked.pairs[0].two_tf_ib == pytest.approx(100 * 4 / 12 * 10 / 50)


@pytest.mark.parametrize("volume", [15, 400])
def test_by_default_an_event_leads_at_any_volume(volume):
    random = np.random.default_rng(0)
    event = ["eruption"] * (volume // 10 + 1)
    days = [background_articles(random, volume) + event for _ in range(7)]
    _, ranked = rank(days, [background_articles(random, volume) for _ in range(14)])
    assert ranked.words[0].word == "eruption"
    assert min(word.mf for word in ranked.words) == pytest.approx(ranked.mf_floor)
    assert ranked.fit.goodness < 0.05
    count, observed, fitted = ranked.distribution[0]
    assert (count, fitted) == (1, pytest.approx(observed, abs=0.05))


def test_the_papers_floor_leaves_a_small_week_no_words_but_its_stories_their_scores():
    week, ranked = rank(WEEK, mf_floor=4.5)
    assert (ranked.words, ranked.mf_floor) == ([], 4.5)
    assert score_stories(ranked, week, [range(4)])[0].word == "snow"


def test_a_story_borrows_no_word_or_pair():
    week, ranked = rank([["snow road"] * 6 + ["snow road ferry"] * 2 + ["snow road"] * 2 + fillers(10)])
    large, small, none = score_stories(ranked, week, [range(6), [6, 7], [8, 9]])
    assert large.two_tf_ib == 50
    assert large.paper_score == pytest.approx(2 * mf([10], PAPER)[0] + 50)
    assert (small.word, small.pair, small.two_tf_ib) == ("ferry", None, 0)
    assert (none.word, none.paper_score, none.tf_idf) == (None, 0, 0)


@pytest.mark.parametrize("days", [[], [[""]], [["snow"]], [[""] * 12]])
def test_a_week_with_next_to_nothing(days):
    week, ranked = rank(days)
    assert (ranked.words, ranked.pairs, ranked.fit, ranked.bottom) == ([], [], None, Bottom(0, 0, None))
    assert math.isfinite(ranked.mf_floor)
    assert all(score.paper_score == 0 for score in score_stories(ranked, week, [[row] for row in range(len(week))]))


articles = st.lists(st.sets(st.sampled_from("abcdefghijkl"), max_size=8).map(sorted), min_size=10, max_size=25)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(articles, articles, st.integers(1, 12), st.sets(st.integers(0, 9), min_size=1))
def test_the_pruned_search_equals_counting_every_pair(today, before, bottom_rank, story):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "BLOCK", 3)
        patch.setattr(pairs, "VARIANTS", 1)
        week, ranked = rank([list(map(" ".join, today))], [list(map(" ".join, before))], bottom_rank=bottom_rank)
        [score] = score_stories(ranked, week, [sorted(story)])

    ib = dict(zip(week.words, ranked.scores.pair_ib, strict=True))
    both = Counter(pair for words in today for pair in itertools.combinations(words, 2))
    inside = Counter(pair for row in story for pair in itertools.combinations(today[row], 2))
    values = {(a, b): 100 * count / len(today) * ib[a] * ib[b] for (a, b), count in both.items() if count >= 3}
    assert [pair.two_tf_ib for pair in ranked.pairs] == pytest.approx(sorted(values.values(), reverse=True)[:20])
    own = [value for pair, value in values.items() if 2 * inside[pair] > both[pair]]
    assert score.two_tf_ib == pytest.approx(max(own, default=0))


def test_half_of_a_words_articles_do_not_make_it_a_storys_own():
    week, ranked = rank([["snow"] * 6 + fillers(10)])
    assert [score_stories(ranked, week, [range(size)])[0].word for size in (3, 4)] == [None, "snow"]


def test_a_storys_pair_is_that_of_its_best_day():
    week, ranked = rank([["snow road"] * both + fillers(20 - both) for both in (3, 8, 5)])
    story = [row for row, title in enumerate(week.titles) if title == "snow road"]
    assert score_stories(ranked, week, [story])[0].two_tf_ib == pytest.approx(100 * 8 / 20)
