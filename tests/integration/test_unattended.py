"""What must hold when corrections, deletions and retrains meet."""

from app.services import schedule
from app.services.transactions import writing
from tests.support.service import WEEKS

LATE = {"id": "late", "published_at": "2024-03-02T23:00", "title": "霧ヶ瀬市で新しい橋が開通"}


def retrains_queued(service):
    with writing() as db:
        schedule.retrain_models(db)
    return len(service.items("/v1/jobs", kind="retrain", state="queued"))


def test_a_name_leaves_old_revisions_with_the_last_article_that_had_it(news):
    places = ["港町", "駅前", "山手", "本町", "川辺", "浜通り", "北口", "南口"]
    arrests = [
        {
            "id": f"x{n}",
            "published_at": "2024-02-20T10:00",
            "source": f"新聞{n}",
            "title": f"{name}容疑者を横領で逮捕 {place}の組合",
        }
        for n, (name, place) in enumerate(zip(["鰐淵"] * 6 + ["架山"] * 2, places, strict=True))
    ]
    news.add(arrests)
    news.work()
    paths = [f"~/weeks/{WEEKS[2]}/{part}?revision=2&limit=1000" for part in ("stories", "words", "pairs")]
    paths += ["~/days/2024-02-20/topics", "~/bursts"]
    assert all("鰐淵" in news.request("GET", path).text for path in paths[:3])
    for article in arrests[:6]:
        news.call("DELETE", f"~/articles/{article['id']}")
    assert [path for path in paths if "鰐淵" in news.request("GET", path).text] == []
    assert "横領" in news.request("GET", paths[0]).text


def test_an_article_that_was_moved_and_then_deleted_leaves_its_former_week_too(news):
    story = news.items(f"~/weeks/{WEEKS[1]}/stories")[0]
    news.add([{"id": story["headline"]["id"], "published_at": "2024-02-27T12:00"}])
    news.work()
    news.call("DELETE", f"~/articles/{story['headline']['id']}")
    assert len(news.items(f"~/stories/{story['id']}/articles", revision=1)) == story["article_count"] - 1


def test_a_collection_that_always_has_an_update_waiting_is_still_retrained(news):
    news.sql("UPDATE models SET created_at = now() - interval '8 days'")
    news.add([LATE])
    assert retrains_queued(news) == 1


def test_articles_older_than_a_retrains_window_do_not_make_it_loop(news):
    for year in ("2020", "2021"):
        news.add(a | {"id": year + a["id"], "published_at": year + a["published_at"][4:]} for a in news.articles[:300])
        news.work()
    assert retrains_queued(news) == 1
    news.work()
    assert retrains_queued(news) == 0


def test_a_rollback_is_not_undone_by_a_retrain_that_was_waiting(news):
    first = news.get("~")["model_id"]
    news.run("train")
    news.sql("UPDATE models SET created_at = now() - interval '8 days'")
    news.add([LATE])
    assert retrains_queued(news) == 1
    news.call("POST", f"~/models/{first}/activate")
    news.work()
    assert news.get("~")["model_id"] == first


def test_results_are_not_ready_until_they_follow_a_new_week_start(news):
    news.call("PATCH", "~", {"week_start": "monday"})
    assert news.get("~/stories")["status"] == "updating"
    news.work()
    assert news.get("~/stories")["status"] == "ready"
    assert news.get("~/weeks/latest/stories")["week"] == "2024-02-26"


def test_search_finds_text_that_is_repeated_and_so_not_counted(service):
    footer = "この記事は流氷通信社が配信しました。無断での転載を禁じます。"
    service.add(article | {"body": f"{article['body']}\n{footer}"} for article in service.articles[:40])
    service.work()
    assert sum(day["articles"] for day in service.items("~/words/流氷/history")) < 5
    assert len(service.items("~/articles", q="流氷")) == 40


def test_only_train_can_be_told_not_to_activate(news):
    assert news.request("POST", "~/jobs", json={"kind": "analyze", "activate": False}).json()["field"] == "activate"
