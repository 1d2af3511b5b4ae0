"""What a job may still write when things have moved on while it ran."""

import pytest

from app.services.jobs.runner import run_next
from app.services.pipeline import publishing


@pytest.fixture
def before_publishing(monkeypatch):
    """Takes something to do once, when the next run has its results and is about to publish them."""
    publish, waiting = publishing.publish, []

    def interrupted(*arguments):
        if waiting:
            waiting.pop()()
        publish(*arguments)

    monkeypatch.setattr(publishing, "publish", interrupted)
    return waiting.append


@pytest.mark.parametrize(("meanwhile", "kept"), [("nothing", True), ("cancelled", False), ("taken over", False)])
def test_an_attempt_commits_only_while_the_job_is_its_own(service, meanwhile, kept):
    service.call("PUT", "~", {})
    service.sql("CREATE TABLE written (number int)")
    job = service.call("POST", "~/jobs", {"kind": "rank"})

    def handler(attempt):
        attempt.db.exec_driver_sql("INSERT INTO written VALUES (1)")
        if meanwhile == "cancelled":
            service.call("DELETE", f"/v1/jobs/{job['id']}")
        elif meanwhile == "taken over":
            service.sql("UPDATE jobs SET backend_pid = 0")
        attempt.checkpoint()

    assert run_next({"rank": handler})
    assert bool(service.sql("SELECT * FROM written")) == kept


@pytest.mark.parametrize("kind", ["rank", "bursts"])
def test_a_slow_run_leaves_what_a_live_update_told_meanwhile(news, before_publishing, kind):
    alarm = news.items("~/bursts")[0]
    quoted = next(article for article in news.articles if article["id"] == alarm["headline"]["id"])

    def told():
        story = news.items(f"~/stories/{alarm['story_id']}/articles")
        return {article["id"] for article in story} & set(news.get(f"~/bursts/{alarm['id']}")["article_ids"])

    def update():
        news.add([quoted | {"id": "late"}])
        news.step()
        assert "late" in told()

    before_publishing(update)
    job = news.call("POST", "~/jobs", {"kind": kind})
    news.step()
    assert news.get(f"/v1/jobs/{job['id']}")["state"] == "succeeded"
    assert "late" in told()


def test_a_run_does_not_bring_back_an_article_that_was_deleted_meanwhile(news, before_publishing):
    story = news.items("~/stories")[0]
    [(key,)] = news.sql("SELECT key FROM articles WHERE id = :id", id=story["headline"]["id"])
    listing = "SELECT 1 FROM stories WHERE :key = ANY(article_keys)"
    assert news.sql(listing, key=key)
    before_publishing(lambda: news.call("DELETE", f"~/articles/{story['headline']['id']}"))
    job = news.call("POST", "~/jobs", {"kind": "rank"})
    news.step()
    assert news.get(f"/v1/jobs/{job['id']}")["state"] == "succeeded"
    assert not news.sql(listing, key=key)
