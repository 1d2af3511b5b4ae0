from zoneinfo import ZoneInfo

import pytest

from tests.unit.ingest.files import Result, as_csv, as_jsonl, refusal


def dated(*dates):
    return as_csv([{"配信日": date, "title": "朝市"} for date in dates])


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-24T00:30:00+09:00",
        "2024-03-23T15:30:00Z",
        "2024-03-24T00:30:00.123456789+0900",
        "2024-03-23 15:30:00 UTC",
        "2024-03-24 00:30:00 +0900 JST",
        "2024/3/24 0:30",
        "2024.03.24 00:30",
        "2024/3/24(日) 0:30配信",
        "２０２４／３／２４　０：３０",
        "2024/3/24 12:30:00 AM",
        "2024/3/23 24:30",
        "2024年3月24日 0時30分",
        "2024年3月24日（日）午前0時半",
        "2024年03月24日00:30",
        "2024年（令和6年）3月24日 日曜日 0:30",
        "令和6年3月24日 0:30",
        "令和六年三月二十四日 0時30分",
        "R6.3.24 0:30",
        "R06/03/24 00:30",
        "202403240030",
        "20240323T153000Z",
        "20240324 0:30",
        "Sat, 23 Mar 2024 15:30:00 GMT",
        "Sun, 24 Mar 2024 00:30:00 JST",
        "Sat, 23 Mar 24 11:30 EDT",
        "Sat Mar 23 15:30:00 +0000 2024",
        "Sun Mar 24 2024 00:30:00 GMT+0900 (日本標準時)",
        "March 24th, 2024 at 12:30 a.m.",
        "24/03/2024 0:30",
        "3/24/24 0:30",
        "1711207800",
        "1711207800.0",
        "1711207800000",
        "45375.0208333333",
    ],
)
def test_ways_of_writing_one_moment(text):
    assert Result(dated(text)).times == ["2024-03-24 00:30"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("令和元年5月1日", "2019-05-01 00:00"),
        ("H31.4.30 午後3時", "2019-04-30 15:00"),
        ("㍻30年1月2日", "2018-01-02 00:00"),
        ("20240204", "2024-02-04 00:00"),
        ("1701011200123", "2023-11-27 00:06"),
        ("04/04/2024", "2024-04-04 00:00"),
    ],
)
def test_other_days(text, expected):
    assert Result(dated(text)).times == [expected]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("9999-12-31T23:59:59-09:00", "future"),
        ("2204-02-04", "future"),
        ("0001-01-01T00:00:00+09:00", "before 1900"),
        ("1899-12-30", "before 1900"),
        ("2023-02-29", "not a real date"),
        ("2024/2/4 9:75", "impossible time"),
        ("2024-02-04T00:00+23:00", "offset"),
        ("2024/2/4 9:00 CST", "time zone"),
        ("2月4日", "no year"),
        ("3時間前", "3時間前"),
        ("2024年2月", "not a date"),
        ("2024", "not a date"),
        ("0", "not a date"),
        ("2.02402E+11", "not a date"),
        ("", "missing"),
    ],
)
def test_bad_dates_are_rejected_by_line(text, words):
    result = Result(dated("2024-02-04", text))
    ((line, reason),) = result.rejections
    assert (len(result.articles), line) == (1, 3)
    assert words in reason and "配信日" in reason


@pytest.mark.parametrize("dates", [["03/04/2024"], ["24/02/04"], ["03/04/2024", "13/04/2024", "04/13/2024"]])
def test_ambiguous_dates_are_never_guessed(dates):
    error = refusal(dated(*dates))
    assert error.code == "ambiguous_date"
    assert all(words in error.message for words in (dates[0], "配信日", "date_order"))


@pytest.mark.parametrize(("order", "day"), [("dmy", "2005-04-03"), ("mdy", "2005-03-04"), ("ymd", "2003-04-05")])
def test_a_given_order(order, day):
    assert Result(dated("03/04/05"), date_order=order).times == [f"{day} 00:00"]


def test_a_date_against_the_given_order_is_rejected():
    assert Result(dated("13/04/2024"), date_order="mdy").rejected_lines == [2]


def test_one_date_far_down_settles_the_order():
    result = Result(dated(*["03/04/2024"] * 500, "13/04/2024"))
    assert (len(result.articles), result.times[0]) == (501, "2024-04-03 00:00")
    assert "dmy" in result.notices


def test_an_assumed_zone_is_reported():
    result = Result(dated("2024-03-23 15:30"), zone=ZoneInfo("UTC"))
    assert result.times == ["2024-03-24 00:30"]
    assert "read as UTC" in result.notices
    assert "time zone" not in Result(dated("2024-03-23T15:30Z")).notices


@pytest.mark.parametrize(
    "cells",
    [
        {"日付": "2024/3/24", "時刻": "0:30"},
        {"date": "2024-03-24 00:00:00", "time": "0030"},
        {"date": "2024-03-23", "time": "15:30Z"},
        {"年": 2024, "月": 3, "日": 24, "時間": "0時30分"},
        {"time": 1711207800},
        {"post_date_gmt": "2024-03-23 15:30:00"},
        {"date": {"$date": "2024-03-23T15:30:00Z"}},
    ],
)
def test_dates_across_columns(cells):
    assert Result(as_jsonl([cells | {"title": "朝市"}])).times == ["2024-03-24 00:30"]


def test_a_time_that_cannot_be_read_is_reported():
    result = Result("date,time,title\n2024-03-24,朝,朝市\n")
    assert result.times == ["2024-03-24 00:00"]
    assert "'朝'" in result.notices


def test_the_day_of_collection_supplies_a_missing_year():
    rows = "".join(f"9:30,2025-01-01,{date},朝市\n" for date in ("1/1(水) 6:20", "12/31(火) 21:10", "12/31(日) 8:00"))
    result = Result("scrp_time,scrp_date,date,title\n" + rows)
    assert (result.times, result.rejected_lines) == (["2025-01-01 06:20", "2024-12-31 21:10"], [4])
