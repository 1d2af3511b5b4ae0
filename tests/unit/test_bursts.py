import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from app.analysis.bursts import BurstOptions, DaySummary, detect, summarise
from app.analysis.corpus import totals
from app.analysis.packing import pack, unpack
from app.analysis.topics.types import DayTopics
from app.analysis.words import word_id
from tests.support.word_days import background_articles, day_of

TOPICS = 4
OUTLETS = [f"outlet{number}" for number in range(8)]


@cache
def routine(day, volume=100, length=8):
    return background_articles(np.random.default_rng(day), volume, length)


def event(count, words="volcano eruption ash"):
    return [f"{words} detail{words[:3]}{number}x" for number in range(count)]


def news(day, extra=(), volume=100, outlets=OUTLETS, extra_outlets=None):
    """A day whose first rows are the `extra` articles."""
    sources = [(extra_outlets or outlets)[row % len(extra_outlets or outlets)] for row in range(len(extra))]
    sources += [outlets[row % len(outlets)] for row in range(volume)]
    return day_of(day, [*extra, *routine(day, volume)], sources)


@cache
def quiet_weeks(volume=100, outlets=tuple(OUTLETS)):
    return [summarise(news(day, volume=volume, outlets=outlets)) for day in range(28)]


def bursts_of(day, earlier, topic_of=(), **options):
    """Rows beyond `topic_of` are in topic 0."""
    topics = DayTopics(day.word_ids, day.words, np.full((len(day.words), TOPICS), 1 / (len(day.words) or 1), "f"))
    mixtures = np.eye(TOPICS + 1, TOPICS, dtype=np.float32)[[*topic_of, *[0] * (len(day) - len(topic_of))]]
    return detect(day, earlier, topics, mixtures, totals(day), BurstOptions(**options))


def days_with_alarms(days):
    summaries = [summarise(day) for day in days]
    return [summaries[n].day for n, day in enumerate(days) if bursts_of(day, summaries[:n]).alarms]


def test_an_event_raises_one_alarm_with_its_own_articles_as_evidence():
    result = bursts_of(news(28, event(6)), quiet_weeks(), [2] * 30)
    [alarm] = result.alarms
    assert (alarm.topic, sorted(alarm.rows)) == (2, list(range(6)))
    assert {word for word, _ in alarm.words[:3]} == {"volcano", "eruption", "ash"}
    assert sum(part for _, part in alarm.words) == pytest.approx(alarm.score)
    assert result.score[2] == alarm.score == max(result.score)


def test_an_alarm_fires_exactly_when_the_score_reaches_the_threshold():
    day = news(28, event(6))
    score = bursts_of(day, quiet_weeks()).score[0]
    assert bursts_of(day, quiet_weeks(), threshold=score).alarms
    assert not bursts_of(day, quiet_weeks(), threshold=score + 1e-6).alarms


def test_there_is_no_quota():
    extra = event(6) + event(6, "ferry capsize rescue") + event(6, "minister resignation bribe")
    alarms = bursts_of(news(28, extra), quiet_weeks(), [1] * 6 + [2] * 6 + [3] * 6).alarms
    assert {alarm.topic: min(alarm.rows) for alarm in alarms} == {1: 0, 2: 6, 3: 12}


def two_events(stronger, weaker, **options):
    """Each event's articles have the given shares of the topics."""
    day = news(28, event(9) + event(5, "ferry capsize rescue"))
    mixtures = np.array([stronger] * 9 + [weaker] * (len(day) - 9), np.float32)
    topics = DayTopics(day.word_ids, day.words, np.zeros((len(day.words), len(stronger)), np.float32))
    return detect(day, quiet_weeks(), topics, mixtures, totals(day), BurstOptions(**options))


@pytest.mark.parametrize(
    ("stronger", "weaker", "topics"),
    [
        ([0.02, 0.95, 0.03], [0.07, 0.9, 0.03], [1, 0]),
        ([0.1, 0.5, 0.4], [0.03, 0.95, 0.02], [2, 1]),
    ],
)
def test_two_events_of_one_topic_both_raise_an_alarm_and_the_one_that_loses_least_moves(stronger, weaker, topics):
    alarms = two_events(stronger, weaker).alarms
    assert [alarm.topic for alarm in alarms] == topics
    assert [sorted(alarm.rows) for alarm in alarms] == [list(range(9)), list(range(9, 14))]


def test_an_event_below_the_threshold_moves_no_other_and_scores_for_no_other_topic():
    shares = [0.1, 0.5, 0.4], [0.03, 0.95, 0.02]
    highest = two_events(*shares).alarms[0].score
    assert two_events(*shares, threshold=highest).score == [0, highest, 0]


def test_with_more_events_than_topics_the_strongest_raise_the_alarms():
    [alarm] = two_events([1], [1]).alarms
    assert sorted(alarm.rows) == list(range(9))


def test_articles_without_a_topic_raise_no_alarm():
    assert not bursts_of(news(28, event(6)), quiet_weeks(), [TOPICS] * 6).alarms


@pytest.mark.parametrize("outlets", [("only",), tuple(OUTLETS)])
@pytest.mark.parametrize(("volume", "major", "minor"), [(15, 4, 1), (80, 4, 1), (300, 10, 3), (1500, 50, 12)])
def test_one_threshold_holds_at_any_volume(volume, major, minor, outlets):
    earlier = quiet_weeks(volume, outlets)
    assert len(bursts_of(news(28, event(major), volume, outlets), earlier).alarms) == 1
    assert not bursts_of(news(28, event(minor), volume, outlets), earlier).alarms


def test_a_slow_story_adds_up_over_its_days_and_is_silent_as_it_fades():
    counts = {28: 1, 29: 1, 30: 1, 31: 2, 32: 1, 33: 1}
    assert days_with_alarms([news(day, event(counts.get(day, 0)), outlets=["only"]) for day in range(35)]) == [31]
    assert not bursts_of(news(28, event(2), outlets=["only"]), quiet_weeks(100, ("only",))).alarms


def test_one_outlets_serial_counts_for_less_than_many_outlets_reports():
    assert not bursts_of(news(28, event(8), extra_outlets=OUTLETS[:1]), quiet_weeks(100, tuple(OUTLETS))).alarms


def test_a_weekday_rhythm_raises_no_alarm_but_the_same_on_another_day_does():
    racing = event(15, "horse race odds")
    days = [news(day, racing if day % 7 == 3 else [], 40 if day % 7 > 4 else 100) for day in range(30)]
    assert days_with_alarms(days) == []
    assert bursts_of(news(30, racing * 2), [summarise(day) for day in days]).alarms


def test_last_weeks_event_is_not_taken_for_a_rhythm():
    assert days_with_alarms([news(day, event({21: 8, 28: 10}.get(day, 0))) for day in range(29)]) == [21, 28]


def test_a_gap_in_the_feed_raises_no_alarm():
    def whole(day, volume=100):
        return news(day, event(volume // 10, "market stocks close") + event(15 * (day % 7 == 3), "horse race"), volume)

    cut_short, backlog = news(10, volume=3), whole(23, 600)
    days = [*map(whole, range(10)), cut_short, backlog, *map(whole, range(24, 33)), *map(whole, range(200, 203))]
    assert days_with_alarms(days) == []


@pytest.mark.parametrize("newcomers", [["sports"], ["sports", "baseball", "stadium", "league"]])
@pytest.mark.parametrize("outlets", [["only"], OUTLETS])
def test_a_new_outlet_raises_no_alarm(outlets, newcomers):
    days = [
        news(day, event((20 + day * 7 % 9) * (day >= 21), "pitcher inning homer"), 100, outlets, newcomers)
        for day in range(45)
    ]
    assert days_with_alarms(days) == []


def test_sources_that_never_recur_still_raise_alarms():
    days = [news(day, event(6 * (day == 21)), outlets=[f"{day}-{row}" for row in range(100)]) for day in range(22)]
    assert days_with_alarms(days) == [21]


def test_a_collections_first_days_raise_no_alarm():
    days = [news(day, event(10, "market stocks close") if day else [], 100 if day else 5) for day in range(14)]
    assert days_with_alarms(days) == []


def test_a_day_in_progress_is_measured_against_a_whole_day():
    earlier = [summarise(news(day, event(5, "morning weather forecast"), 300)) for day in range(21)]
    early = event(5, "morning weather forecast")
    assert not bursts_of(news(21, early, 5), earlier).alarms
    [alarm] = bursts_of(news(21, event(10) + early, 5), earlier).alarms
    assert sorted(alarm.rows) == list(range(10))


def test_a_mention_deep_in_a_long_body_is_no_evidence():
    def long_day(day, extra=()):
        bodies = routine(day + 1000, 60, 150)
        articles = [f"{title} | {body} {body}" for title, body in zip([*extra, *routine(day)], bodies, strict=False)]
        articles[-1] += " volcano eruption ash" * bool(extra)
        return day_of(day, articles)

    [alarm] = bursts_of(long_day(21, event(6)), [summarise(long_day(day)) for day in range(21)]).alarms
    assert sorted(alarm.rows) == list(range(6))


def test_later_days_stored_summaries_and_arrival_order_change_nothing():
    day = news(21, event(6))
    summaries = [*quiet_weeks()[:21], summarise(day), *quiet_weeks()[22:]]
    stored = [unpack(DaySummary, pack(summary)) for summary in summaries]
    assert bursts_of(replace(day, keys=day.keys[::-1]), stored) == bursts_of(day, quiet_weeks()[:21])


def paper_bursts(articles, topic_of, **options):
    probabilities = {"quake": (0.5, 0), "japan": (0.3, 0.4), "tsunami": (0.2, 0), "budget": (0, 0.6)}
    words = sorted(probabilities, key=word_id)
    table = np.array([probabilities[word] for word in words], np.float32)
    topics = DayTopics(np.array([word_id(word) for word in words]), words, table)
    year = day_of(0, ["quake"] * 10 + ["japan"] * 16 + ["tsunami"] * 5 + ["budget"] * 15 + [""] * 954)
    mixtures = np.eye(2, dtype=np.float32)[topic_of]
    return detect(day_of(1, articles), [], topics, mixtures, totals(year), BurstOptions("burst", **options))


QUAKE_DAY = ["quake quake"] * 5 + ["quake tsunami"] + ["japan"] * 30 + [""] * 64


def test_bz_is_the_signed_sum_without_common_words():
    def bw(r, p0):
        return binom.logpmf(r, 100, 2 * p0) - binom.logpmf(r, 100, p0)

    burst = paper_bursts(QUAKE_DAY, [0] * 100).burst
    assert burst == pytest.approx([0.5 * bw(6, 0.01) + 0.2 * bw(1, 0.005), 0.6 * bw(0, 0.015)])
    assert burst[1] < 0
    assert paper_bursts(QUAKE_DAY, [0] * 100, common_word_cutoff=1).burst[1] > 5


def test_the_papers_rule_gives_the_topics_articles_with_its_bursting_words():
    [alarm] = paper_bursts(QUAKE_DAY, [1] + [0] * 99).alarms
    assert (alarm.topic, alarm.rows) == (0, [5, 1, 2, 3, 4])
    assert [word for word, _ in alarm.words] == ["quake", "tsunami"]
    assert not paper_bursts(QUAKE_DAY, [0] * 100, threshold=2).alarms


def test_the_papers_rule_has_evidence_even_if_other_topics_hold_the_articles():
    [alarm] = paper_bursts(QUAKE_DAY, [1] * 100).alarms
    assert sorted(alarm.rows) == list(range(6))


articles = st.lists(st.lists(st.sampled_from("abcde|"), max_size=4).map(" ".join), max_size=8)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(articles, st.dictionaries(st.sampled_from([1, 50, 79, 86, 93, 95, 99]), articles), st.booleans())
def test_any_days_give_finite_figures_and_alarms_with_evidence(today, earlier, by_burst):
    summaries = [summarise(day_of(day, earlier[day])) for day in sorted(earlier)]
    result = bursts_of(day_of(100, today), summaries, alarm_by="burst" if by_burst else "score", threshold=0)
    assert len(result.burst) == len(result.score) == TOPICS
    assert all(type(value) is float and math.isfinite(value) for value in result.burst + result.score)
    assert all(alarm.rows and alarm.words for alarm in result.alarms)


def test_bz_takes_s_from_the_options():
    absent = 100 * math.log((1 - 3 * 0.015) / (1 - 0.015))
    assert paper_bursts(QUAKE_DAY, [0] * 100, s=3).burst[1] == pytest.approx(0.6 * absent)
