import math
import random
from collections import defaultdict
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis.corpus import concatenate, count_day, totals
from app.analysis.stories.labels import Wording, describe
from app.analysis.stories.threads import link
from app.analysis.stories.week import find_stories
from app.analysis.tokens import Text, tokenise
from app.analysis.words import Dictionary

OUTLETS = ["海風新聞", "山並日報", "星見通信", "川辺放送", "野原経済", "島影タイムズ"]
ANGLES = ["住民", "専門家", "知事", "学生", "企業", "観光客", "商店", "農家", "医師", "議会", "学校", "漁師"]
FIRE = "青葉市の製紙工場で爆発"
ROBBERY = "若草町の美術館で絵画盗難"


def filler(rng):
    return "、".join("".join(rng.choices("bcdfghjklmnp", k=6)) for _ in range(5))


def event(headline, count, days=(1, 2), outlets=OUTLETS, angles=ANGLES):
    """(weekday, outlet, title, body) of articles that each add an angle of their own."""
    rng = random.Random(headline)
    return [
        (
            days[i % len(days)],
            outlets[i % len(outlets)],
            f"{headline} {angles[i % len(angles)]}、{filler(rng)[:13]}",
            "",
        )
        for i in range(count)
    ]


def ordinary(number):
    rng = random.Random(number)
    noise = [
        (day, rng.choice(OUTLETS), f"{rng.choice(ANGLES)}、{filler(rng)}", "") for day in range(7) for _ in range(20)
    ]
    return noise + event("東京市場の株価、終値は小幅高", 21, range(7)) + event("各地の天気予報、雨や雪", 14, range(7))


def days_of(articles, number=4):
    by_day = defaultdict(list)
    for key, (weekday, outlet, title, body) in enumerate(articles):
        day = 700 + 7 * number + weekday
        by_day[day].append(Text(key, f"{outlet}{title}{body}", day * 86400, outlet, title, body))
    return [count_day(day, tokenise(by_day[day], Dictionary()), []) for day in sorted(by_day)]


@cache
def past():
    return [totals(day) for number in range(4) for day in days_of(ordinary(number), number)]


def stories_of(articles, background=None):
    week = concatenate(days_of(articles + ordinary(9)))
    return week, find_stories(week, past() if background is None else background)


def rows_with(week, text):
    return [row for row, title in enumerate(week.titles) if text in title]


def about(week, stories, text):
    return next(story for story in stories if text in week.titles[story.rows[0]])


@pytest.mark.parametrize("background", [None, []], ids=["with a past", "first week"])
def test_events_lead_and_larger_daily_reports_do_not(background):
    week, stories = stories_of(event(FIRE, 12) + event(ROBBERY, 8, (4,)), background)
    assert sorted(stories[0].rows) == rows_with(week, FIRE)
    assert sorted(stories[1].rows) == rows_with(week, ROBBERY)
    assert [story.label for story in stories[:2]] == [FIRE, ROBBERY]
    assert stories[0].score == pytest.approx(math.prod(stories[0].parts.values()))


def test_a_real_blizzard_leads():
    _, stories = stories_of(event("各地で記録的な猛吹雪、雪で立ち往生", 16) + event(ROBBERY, 6))
    assert "猛吹雪" in stories[0].label


def test_an_event_stays_one_story_as_its_wording_drifts():
    later = event("製紙工場の爆発、社長が謝罪", 6, (3,)) + event("青葉市の製紙工場を捜索", 6, (5,))
    week, stories = stories_of(event(FIRE, 8) + later)
    assert sorted(stories[0].rows) == rows_with(week, "製紙工場")


def test_two_events_that_share_a_word_stay_apart():
    week, stories = stories_of(event(FIRE, 10) + event("青葉の動物園でパンダの双子が誕生", 8, angles=ANGLES[10:]))
    assert sorted(about(week, stories, "パンダ").rows) == rows_with(week, "パンダ")


@pytest.mark.parametrize("bridges", [1, 3])
def test_articles_on_two_events_do_not_make_them_one_story(bridges):
    events = event(FIRE, 12, angles=ANGLES[:6]) + event(ROBBERY, 12, angles=ANGLES[6:])
    week, stories = stories_of(events + event("青葉市の爆発と若草町の盗難、警察が会見", bridges))
    both = set(rows_with(week, "会見"))
    found = [sorted(set(story.rows) - both) for story in stories[:2]]
    assert sorted(found) == sorted([rows_with(week, FIRE), rows_with(week, ROBBERY)])


def test_many_outlets_outrank_one_that_repeats_itself():
    week, stories = stories_of(event(FIRE, 6) + event(ROBBERY, 10, outlets=OUTLETS[:1]))
    assert about(week, stories, FIRE).score > about(week, stories, ROBBERY).score


def test_reprints_are_listed_and_count_once():
    articles = event(FIRE, 6)
    copies = [(3, f"地方紙{i}", articles[0][2], "") for i in range(20)]
    week, stories = stories_of(articles + copies + event(ROBBERY, 10))
    story = about(week, stories, FIRE)
    assert (len(story.rows), len(story.independent), story.parts["articles"]) == (26, 6, 6)
    assert story.label == FIRE
    assert story.score == pytest.approx(about(*stories_of(articles + event(ROBBERY, 10)), FIRE).score, rel=0.15)


def test_a_shortened_wire_copy_with_its_own_headline_is_a_reprint():
    rng = random.Random(1)
    sentences = [f"{FIRE}。", *(f"{filler(rng)}。" for _ in range(20))]
    copies = [(1, "星見通信", FIRE, "".join(sentences)), (2, "地方紙", "製紙工場が爆発", "".join(sentences[:15]))]
    week, stories = stories_of(copies)
    story = about(week, stories, "製紙工場")
    assert (len(story.rows), len(story.independent)) == (2, 1)


def test_headlines_and_full_texts_share_a_story():
    rng = random.Random(2)
    full = [
        (day, outlet, title, f"{FIRE}があり、{filler(rng)}。" + "".join(f"{filler(rng)}。" for _ in range(30)))
        for day, outlet, title, _ in event("製紙工場で爆発", 5)
    ]
    week, stories = stories_of(event(FIRE, 6) + full)
    assert sorted(stories[0].rows) == rows_with(week, "製紙工場")


def test_a_story_far_larger_than_a_words_index_stays_whole():
    week, stories = stories_of(event(FIRE, 2000, range(7)))
    assert sorted(stories[0].rows) == rows_with(week, FIRE)


def test_the_first_day_of_a_week_has_stories():
    week = concatenate(days_of(event(FIRE, 5, (0,)) + [article for article in ordinary(9) if article[0] == 0]))
    for background in (past(), []):
        assert find_stories(week, background)[0].label == FIRE


def test_the_order_of_arrival_changes_nothing():
    articles = event(FIRE, 12) + ordinary(9)
    forward, backward = (concatenate(days_of(order)) for order in (articles, articles[::-1]))
    assert find_stories(forward, past()) == find_stories(backward, past()[::-1])


def test_one_articles_wording_is_in_no_label_or_keyword():
    _, stories = stories_of([*event(FIRE, 3), (1, "星見通信", f"{FIRE}、鈴木一郎を聴取", "鈴木一郎。" * 9)])
    assert "鈴木" not in repr(stories)


def test_the_headline_is_a_report_and_not_a_teaser():
    teasers = [(1, outlet, f"なぜ？{FIRE}…{angle}の謎とは", "") for outlet, angle in zip(OUTLETS, ANGLES, strict=False)]
    week, stories = stories_of([*teasers, (1, "海風新聞", f"{FIRE} 消火続く", "")])
    assert week.titles[stories[0].rows[0]] == f"{FIRE} 消火続く"


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        (["【速報】空港の再開へ 県が方針", "空港の再開を求める声"], "空港の再開へ"),
        (["空港を再開せず 県", "空港の再開を求める声"], "空港を再開せず"),
        (["県営の海風空港 再開を断念", "県営の海風空港の再開を求める声"], "県営の海風空港"),
        (["県営の海風空港 「再開」の声", "県営の海風空港の再開"], "県営の海風空港 再開"),
        (["県営の海風空港 再開図りたい", "県営の海風空港 再開を巡る議論"], "県営の海風空港"),
        (["空港の再開に向け協議", "空港の再開を求める声"], "空港の再開へ"),
        (["空港の着陸料2.8%上げ", "空港、着陸料2.8%の増額"], "空港の着陸料2.8%"),
        (["ＡＢＣ空港が再開", "ABC空港の再開"], "ABC空港が再開"),
        ([], "空港 再開"),
    ],
)
def test_a_label_keeps_the_sense_of_its_headline(titles, label):
    assert describe([Wording(titles, {"空港": 0.8, "再開": 0.1})])[0][0] == label


def test_a_bare_name_gets_keywords():
    wording = Wording(["海風空港で騒ぎ", "海風空港が説明"], {"海風空港": 0.8, "空港": 0.8, "欠航": 0.2})
    assert describe([wording]) == [("海風空港 欠航", ["海風空港", "欠航"])]


def test_a_running_story_is_linked_one_to_one():
    _, before = stories_of(event(ROBBERY, 12) + event(FIRE, 8))
    week, after = stories_of(event("青葉市の製紙工場、爆発の原因判明", 12) + event("動物園でパンダ誕生", 8))
    links = link([story.signature for story in before], [story.signature for story in after])
    assert before[links[after.index(about(week, after, "製紙工場"))]].label == FIRE
    assert links[after.index(about(week, after, "パンダ"))] is None
    assert link([{"港": 1.0}], [{"港": 1.0, "船": 1.0}, {"港": 2.0}, {}]) == [None, 0, None]


phrases = st.lists(st.sampled_from([*ANGLES[:5], "の", "、", "3", "ß", "…", "|", "\n"]), max_size=6).map("".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["", "甲"]), phrases, phrases), max_size=12))
def test_any_week_gives_disjoint_ranked_stories(articles):
    stories = find_stories(concatenate(days_of(articles)), [])
    rows = [row for story in stories for row in story.rows]
    assert len(rows) == len(set(rows))
    assert [story.score for story in stories] == sorted((story.score for story in stories), reverse=True)
    for story in stories:
        assert len(story.rows) >= 2
        assert story.label
        assert 0 < story.score < math.inf
        assert set() < set(story.independent) <= set(story.rows)
