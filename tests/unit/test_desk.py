import re
from datetime import date, datetime, timedelta
from itertools import combinations
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from app.services.desk.coverage import outbreak
from app.services.desk.language import Language, japanese, preferred_language
from app.services.desk.rendering import markdown_text, web_address
from app.web import charts
from app.web.pages import environment

DAYS = [date(2024, 1, 1) + timedelta(n) for n in range(120)]


def test_each_phrase_has_its_japanese_with_the_same_blanks_and_none_is_unused():
    templates, used = environment("ja"), set()
    for name in templates.list_templates():
        for _, _, phrases in templates.extract_translations(templates.loader.get_source(templates, name)[0]):
            used.add(phrases if isinstance(phrases, str) else [phrase for phrase in phrases if phrase][-1])
    assert used == japanese().keys()
    for english, translated in japanese().items():
        assert sorted(re.findall(r"%\(\w+\)s|%", english)) == sorted(re.findall(r"%\(\w+\)s|%", translated))


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("ja-JP,ja;q=0.9,en;q=0.8", "ja"),
        ("en-US,en;q=0.9,ja;q=0.8", "en"),
        ("ko, en;q=0.3, JA; q=0.5", "ja"),
        ("ja;q=0", "en"),
        ("ja;q=x", "ja"),
        ("*", "en"),
        (None, "en"),
    ],
)
def test_the_browsers_best_language_is_chosen(header, language):
    assert preferred_language(header) == language


def test_a_week_across_the_new_year_names_both_years():
    assert Language("ja").week(date(2023, 12, 31)) == "2023年12月31日〜2024年1月6日"
    assert Language("en").week(date(2023, 12, 31)) == "31 Dec 2023 – 6 Jan 2024"


@given(st.lists(st.sampled_from([*"\\`*_[]()<>&#!|~\n 話a", "&lt;", "<b>", "http://a.example", "    "])).map("".join))
def test_any_text_comes_out_of_markdown_as_it_went_in(text):
    escaped, renderer = markdown_text(text), MarkdownIt("commonmark").enable("strikethrough")
    page = LexborHTMLParser(renderer.render(f"## 1. {escaped}\n\n- a: [{escaped}](https://news.example)"))
    assert [node.tag for node in page.body.css("body *")] == ["h2", "ul", "li", "a"]
    assert page.css_first("h2").text()[3:] == page.css_first("a").text() == " ".join(text.split())
    assert "://" not in escaped


@pytest.mark.parametrize(
    "url", [None, "javascript:x", " https://a.example", "//a.example", "https:a", "ftp://a.example"]
)
def test_only_http_and_https_are_links(url):
    assert web_address(url) is None


def test_a_link_keeps_its_meaning():
    assert web_address("HTTPS://a.example/%E8%A9%B1/題?a=1&b=2#c") == "HTTPS://a.example/%E8%A9%B1/%E9%A1%8C?a=1&b=2#c"


@pytest.mark.parametrize(
    ("hours", "broke_at"),
    [
        ([0, 3, *range(50, 80)], 50),  # two strays, two days before
        ([0, *range(8, 40)], 0),  # a scoop the night before
        ([0, 50, 51, 52], 0),  # too few to call one a stray
        ([*range(10), *range(50, 80)], 0),  # a first wave
        ([5], 5),
    ],
)
def test_a_story_breaks_after_its_strays(hours, broke_at):
    start = datetime(2024, 1, 1)
    assert outbreak([start + timedelta(hours=hour) for hour in hours]) == start + timedelta(hours=broke_at)


def timeline(values):
    return charts.Timeline([[SimpleNamespace(day=d, value=v) for d, v in zip(DAYS, values, strict=False)]], "value")


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=120) | st.lists(st.integers(0, 10**6), min_size=1))
def test_a_timeline_holds_all_its_points_and_ticks(values):
    chart = timeline(values)
    points = [float(part) for point in chart.points(0).split() for part in point.split(",")]
    assert all(0 <= place <= 100 for place in [*points, *map(chart.y, chart.ticks)])
    assert 0 in chart.ticks
    assert 2 <= len(chart.ticks) <= 6
    assert 1 <= len(chart.day_ticks()) <= 7


@given(st.lists(st.sampled_from(DAYS), max_size=8))
def test_the_labels_of_peaks_stay_apart_and_in_the_chart(days):
    flags = timeline([1] * len(DAYS)).flags([SimpleNamespace(day=day) for day in days])
    assert [flag.peak.day for flag in flags] == days
    assert all(flag.reach[0] >= -2 and flag.reach[1] <= 102 for flag in flags)
    for one, other in combinations(flags, 2):
        assert one.lane != other.lane or one.reach[1] <= other.reach[0] or other.reach[1] <= one.reach[0]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(0, 50), st.text("話題a", min_size=1, max_size=40)), min_size=1, max_size=40))
def test_the_words_of_a_cloud_do_not_overlap(weighted):
    words = [SimpleNamespace(word=word, rank=0, mf=weight) for weight, word in sorted(weighted, reverse=True)]
    placed = charts.cloud(words, "mf")
    assert placed[0].word == words[0].word
    for one, other in combinations(placed, 2):
        widths = one.size * charts.ems(one.word) + other.size * charts.ems(other.word)
        assert 2 * abs(one.x - other.x) >= widths or 2 * abs(one.y - other.y) >= one.size + other.size
