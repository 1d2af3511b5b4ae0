import pytest

from tests.support.desk import report

WEEK = "~/weeks/latest/stories"
OURS, SISTER = "あけぼの新聞", "日報みなと"


def ids(items):
    return [item["id"] for item in items]


@pytest.mark.parametrize("field", ["category", "source"])
def test_a_section_shows_the_stories_and_alarms_that_have_its_articles(news, field):
    whole = news.items(WEEK)
    members = {story["id"]: news.items(f"~/stories/{story['id']}/articles") for story in whole}
    value = news.items("~/rising")[0]["latest_headline"][field]
    inside = {story: [a["id"] for a in its if a[field] == value] for story, its in members.items()}

    shown = news.items(WEEK, **{field: value})
    assert 0 < len(shown) < len(whole)
    assert {story["id"]: story["article_count"] for story in shown} == {s: len(its) for s, its in inside.items() if its}
    assert [story["rank"] for story in shown] == list(range(1, len(shown) + 1))
    weights = [round(story["score"] * story["article_count"] / len(members[story["id"]]), 9) for story in shown]
    assert weights == sorted(weights, reverse=True)

    in_section = {article["id"] for article in news.articles if article[field] == value}
    expected = {one["id"]: [a for a in one["article_ids"] if a in in_section] for one in news.items("~/bursts")}
    alarms = news.items("~/bursts", **{field: value})
    assert {alarm["id"]: alarm["article_ids"] for alarm in alarms} == {one: its for one, its in expected.items() if its}
    others = news.items("~/stories", **{field: value}) + news.items("~/rising", **{field: value})
    assert {item["headline"][field] for item in shown + alarms + others} == {value}
    assert value in report(news, **{field: value}).partition("</header>")[0]
    assert news.items(WEEK, **{field: "どこにもない"}) == []


def test_without_source_shows_what_an_outlet_lacks(news):
    whole = news.items(WEEK)
    lacking = [story for story in whole if OURS not in story["sources"]]
    assert 0 < len(lacking) < len(whole)
    assert ids(news.items(WEEK, without_source=OURS)) == ids(lacking)
    assert ids(news.items(WEEK, without_source="どこにもない")) == ids(whole)
    rising = news.items("~/rising")
    assert rising[0]["id"] not in ids(news.items("~/rising", without_source=rising[0]["sources"][0]))
    sent = report(news, without_source=OURS)
    assert lacking[0]["headline"]["url"] in sent
    assert not any(story["headline"]["url"] in sent for story in whole if story not in lacking)


def test_a_thread_that_we_covered_in_any_week_is_no_gap_of_the_period(news):
    weekly = [story for week in news.items("~/weeks") for story in news.items(f"~/weeks/{week['week']}/stories")]
    covered = {story["thread_id"] for story in weekly if OURS in story["sources"]}
    gaps = {story["thread_id"] for story in news.items("~/stories", without_source=OURS)}
    assert gaps == {story["thread_id"] for story in weekly} - covered


def test_own_names_all_our_outlets(news):
    whole = news.items(WEEK)
    news.call("PATCH", "~", {"own_sources": [OURS, SISTER]})
    covered = [story for story in whole if {OURS, SISTER} & set(story["sources"])]
    assert sorted(ids(news.items(WEEK, source="own"))) == sorted(ids(covered))
    assert ids(news.items(WEEK, without_source="own")) == ids(story for story in whole if story not in covered)


def test_an_outlets_spellings_count_as_one(news):
    gap = news.items(WEEK, without_source=OURS)[0]
    news.call("PATCH", "~", {"source_aliases": {"あけぼの新聞デジタル": OURS}, "own_sources": [OURS]})
    news.add([{"id": gap["headline"]["id"], "source": "あけぼの新聞デジタル"}])
    news.work()
    sources = news.get(f"~/stories/{gap['id']}")["sources"]
    assert OURS in sources
    assert "あけぼの新聞デジタル" not in sources
    for name in (OURS, "あけぼの新聞デジタル", "own"):
        assert gap["id"] in ids(news.items(WEEK, source=name))
        assert gap["id"] not in ids(news.items(WEEK, without_source=name))
