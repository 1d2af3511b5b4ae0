"""What runs change, and what stays put."""

import random
from datetime import datetime, timedelta

import pytest

from app.services import schedule
from app.services.pipeline import run
from app.services.transactions import writing
from tests.support.service import WEEKS


def told(service, collection="news"):
    """All results, less their ids."""
    at = f"/v1/collections/{collection}"
    stories = [
        (
            story["week"],
            story["label"],
            story["headline"]["id"],
            story["score"],
            story["paper_score"],
            story["previous_rank"],
        )
        for week in WEEKS
        for story in service.items(f"{at}/weeks/{week}/stories")
    ]
    alarms = [
        (a["day"], a["score"], a["burst"], a["topic_label"], a["article_ids"]) for a in service.items(f"{at}/bursts")
    ]
    topics = sorted((topic["label"], topic["articles"]) for topic in service.items(f"{at}/topics"))
    return stories, alarms, topics


def ids(service):
    stories = {
        (story["id"], story["thread_id"]) for week in WEEKS for story in service.items(f"~/weeks/{week}/stories")
    }
    alarms = {(alarm["id"], alarm["episode_id"], alarm["detected_at"]) for alarm in service.items("~/bursts")}
    return stories, alarms, {topic["id"] for topic in service.items("~/topics")}


def runs_by_day(service):
    return dict(service.sql("SELECT day::text, run_id FROM days"))


def revisions(service):
    return [week["revision"] for week in reversed(service.items("~/weeks"))]


def late_copy(news, week):
    story = news.items(f"~/weeks/{week}/stories")[0]
    article = news.get(f"~/articles/{story['headline']['id']}")
    return story, {
        "id": "late",
        "published_at": article["published_at"],
        "title": f"続報 {article['title']}",
        "source": "夕凪新報",
    }


def duty(function):
    with writing() as db:
        function(db)


def test_train_gives_the_same_results_whatever_the_order_and_the_batches(news, monkeypatch):
    monkeypatch.setattr(run, "BATCH_ARTICLES", 100)
    shuffled = random.Random(1).sample(news.articles, len(news.articles))
    for start in range(0, len(shuffled), 300):
        news.add(shuffled[start : start + 300], "other")
        news.work()
    news.run("train", "other")
    assert told(news, "other") == told(news)


def test_a_retrain_on_the_same_articles_keeps_every_id_and_revision(news):
    before = ids(news), told(news)
    job = news.run("train")
    assert news.get("~")["model_id"] == job["model_id"] != news.items("~/models")[-1]["id"]
    assert (ids(news), told(news)) == before
    assert revisions(news) == [1, 1, 1, 1]


def test_a_late_article_revises_its_own_day_and_week_only(news):
    story, late = late_copy(news, WEEKS[1])
    before = runs_by_day(news)
    news.add([late])
    news.work()
    assert {day for day, run_id in runs_by_day(news).items() if run_id != before[day]} == {late["published_at"][:10]}
    assert revisions(news) == [1, 2, 1, 1]
    assert news.get(f"~/stories/{story['id']}")["article_count"] == story["article_count"] + 1
    assert news.get(f"~/weeks/{WEEKS[1]}/stories", revision=1)["items"][0] == story
    assert news.request("GET", f"~/weeks/{WEEKS[1]}/stories?revision=3").status_code == 404
    assert len(news.items("~/models")) == 1

    news.run("analyze")  # an admin's run also redoes the later days, whose baselines have changed
    assert runs_by_day(news)["2024-03-02"] != before["2024-03-02"]
    assert runs_by_day(news)["2024-02-04"] == before["2024-02-04"]


def test_a_corrected_date_moves_the_article_between_weeks(news):
    story = news.items(f"~/weeks/{WEEKS[1]}/stories")[0]
    moved = story["headline"]["id"]
    news.add([{"id": moved, "published_at": "2024-02-27T12:00"}])
    assert news.get(f"~/stories/{story['id']}")["article_count"] == story["article_count"]
    news.work()
    assert revisions(news) == [1, 2, 1, 2]
    assert moved not in [article["id"] for article in news.items(f"~/stories/{story['id']}/articles")]
    assert news.get(f"~/stories/{story['id']}", revision=1)["daily_counts"].keys() == story["daily_counts"].keys()


def test_analyze_with_nothing_new_changes_nothing(news):
    before = runs_by_day(news)
    news.run("analyze")
    assert (runs_by_day(news), len(news.items("~/models"))) == (before, 1)


def test_analyze_fits_again_once_the_model_has_seen_too_little(service):
    for upto, models in ((300, 1), (400, 1), (500, 2)):
        service.add(service.articles[:upto])
        service.run("analyze")
        assert len(service.items("~/models")) == models


@pytest.mark.parametrize(
    "titles", [["橋が開通", "港で朝市", "橋で式典", "雪で停電", "港に客船"], ["橋"], ["ああ", "！？"]]
)
def test_a_handful_of_articles_gives_a_small_result(service, titles):
    service.add({"published_at": "2024-02-05", "title": title} for title in titles)
    assert service.run("analyze")["state"] == "succeeded"
    for path in (
        "~/topics",
        "~/bursts",
        "~/rising",
        "~/stories",
        *(f"~/weeks/latest/{p}" for p in ("stories", "words", "pairs")),
    ):
        assert service.get(path)["status"] == "ready"


def test_an_empty_day_is_a_zero_and_stray_dates_cost_nothing(service):
    kept = [article for article in service.articles[:300] if not article["published_at"].startswith("2024-02-06")]
    service.add([*kept, service.articles[0] | {"id": "stray", "published_at": "1990-01-01"}])
    service.run("analyze")
    history = service.items(f"~/topics/{service.items('~/topics')[0]['id']}/history")
    assert [day["day"] for day in history[:4]] == ["1990-01-01", "2024-02-04", "2024-02-05", "2024-02-06"]
    assert (history[3]["articles"], history[3]["burst"], history[3]["bursting"]) == (0, 0, False)
    assert service.sql("SELECT count(*) FROM model_days") == [(len(history) - 1,)]


def test_from_and_to_narrow_a_job(news):
    before = runs_by_day(news)
    news.run("bursts", **{"from": "2024-02-20", "to": "2024-02-21"})
    assert {day for day, run_id in runs_by_day(news).items() if run_id != before[day]} == {"2024-02-20", "2024-02-21"}
    job = news.run("rank", **{"from": "2024-02-20", "to": "2024-02-21"})
    assert [news.get(f"~/weeks/{week}/stories")["run_id"] == job["id"] for week in WEEKS] == [False, False, True, False]


def test_an_admin_trains_aside_compares_switches_and_rolls_back(news):
    first, before = news.get("~")["model_id"], told(news)
    second = news.run("train", activate=False, **{"from": "2024-02-08"})["model_id"]
    assert (news.get("~")["model_id"], told(news)) == (first, before)
    assert news.get(f"~/models/{second}")["topics_kept"] > 0

    assert news.call("POST", f"~/models/{second}/activate")["notices"] == []
    news.work()
    assert {topic["id"] for topic in news.items("~/topics")} == {
        t["id"] for t in news.get(f"~/models/{second}")["topics"]
    }
    assert told(news) != before

    assert "auto_retrain" in news.call("POST", f"~/models/{first}/activate")["notices"][0]
    news.work()
    assert (news.get("~")["model_id"], news.get("~")["settings"]["auto_retrain"], told(news)) == (first, False, before)


def test_a_scheduled_retrain_leaves_the_past_as_it_was_told(news):
    news.sql("UPDATE models SET created_at = now() - interval '8 days'")
    duty(schedule.retrain_models)
    assert not news.step()  # nothing is new

    news.add([late_copy(news, WEEKS[-1])[1]])
    news.work()
    before = runs_by_day(news), revisions(news), news.get("~")["model_id"]
    duty(schedule.retrain_models)
    news.work()
    assert (runs_by_day(news), revisions(news)) == before[:2]
    assert news.get("~")["model_id"] > before[2]


def test_a_run_never_replaces_results_made_from_later_articles(news, monkeypatch):
    monkeypatch.setattr(run, "BATCH_ARTICLES", 100)
    story, late = late_copy(news, WEEKS[1])
    job = news.call("POST", "~/jobs", {"kind": "train"})
    before = runs_by_day(news)
    while news.step() and news.sql("SELECT children_left FROM jobs WHERE id = :id", id=job["id"]) != [(0,)]:
        assert runs_by_day(news) == before  # nothing shows until all of it does
    news.add([late])
    news.step()  # the live update goes first
    assert news.get(f"/v1/jobs/{job['id']}")["state"] == "running"
    news.work()
    assert set(runs_by_day(news).values()) == {job["id"]}
    assert news.get(f"~/stories/{story['id']}")["article_count"] == story["article_count"] + 1
    assert news.get("~/stories")["status"] == "ready"


def test_a_week_is_open_until_its_closing_time(service):
    today = datetime.now().astimezone().replace(microsecond=0) - timedelta(minutes=1)
    for number in range(2):
        service.add([article | {"published_at": today.isoformat()} for article in service.articles[30 * number :][:30]])
        service.work()
        duty(schedule.close_weeks)
        assert [(week["state"], week["revision"]) for week in service.items("~/weeks")] == [("open", 1)]


def test_the_scheduler_closes_a_week_whose_time_has_come(news):
    news.sql("UPDATE weeks SET closed = false WHERE week = :week", week=WEEKS[-1])
    assert news.get("~/weeks/latest/stories")["week"] == WEEKS[-2]
    duty(schedule.close_weeks)
    assert news.get("~/weeks/latest/stories")["week"] == WEEKS[-1]


def test_dictionary_entries_take_effect_on_stored_articles(news):
    def uses(word):
        return sum(day["articles"] for day in news.items(f"~/words/{word}/history"))

    stopped, renamed = news.events[0].keyword, news.events[1].keyword
    before = uses(stopped), uses(renamed)
    entry = news.call("POST", "~/dictionary", {"kind": "stop", "word": stopped})
    news.call("POST", "~/dictionary", {"kind": "synonym", "word": renamed, "counts_as": "べつの名前"})
    news.work()
    assert (uses(stopped), uses("べつの名前")) == (0, before[1])
    assert len(news.items("~/articles", q=stopped)) == before[0] > 0
    news.call("DELETE", f"~/dictionary/{entry['id']}")
    news.work()
    assert uses(stopped) == before[0]


@pytest.mark.parametrize("settings", [{"s": 1}, {"time_zone": "Mars/Base"}, {"topcs": 5}])
def test_a_bad_setting_is_refused_by_name(news, settings):
    for method in ("PUT", "PATCH"):
        reply = news.request(method, "~", json=settings)
        assert (reply.status_code, reply.json()["field"]) == (422, *settings)


def test_deleting_a_collection_leaves_nothing(news):
    news.call("POST", "~/jobs", {"kind": "train"})
    news.call("DELETE", "~")
    tables = news.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'alembic_version'")
    assert [name for (name,) in tables if news.sql(f"SELECT 1 FROM {name} LIMIT 1")] == []


def test_equal_waiting_jobs_are_one_and_the_queue_has_a_limit(news, monkeypatch):
    from app.config import get_settings

    monkeypatch.setenv("WADAI_MAX_WAITING_JOBS", "2")
    get_settings.cache_clear()
    asked = [news.request("POST", "~/jobs", json={"kind": kind}) for kind in ("rank", "train", "rank", "bursts")]
    assert [reply.status_code for reply in asked] == [202, 202, 202, 429]
    assert asked[0].headers["location"] == asked[2].headers["location"]
    assert news.call("DELETE", asked[1].headers["location"])["state"] == "cancelled"
    news.work()
    assert len(news.items("~/models")) == 1
    assert news.request("DELETE", asked[0].headers["location"]).status_code == 409
