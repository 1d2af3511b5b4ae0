from datetime import datetime, timedelta

import pytest
from standardwebhooks import WebhookVerificationError

from app.services import collections, events
from app.services.outside import delivering
from app.services.results.announcing import announce_week
from app.services.transactions import writing
from tests.support.outside import reachable_site
from tests.support.service import WEEKS


@pytest.fixture
def site(news):
    with reachable_site() as site:
        yield site


def add_webhook(news, url, **fields):
    made = news.call("POST", "~/webhooks", {"url": url, **fields})
    return f"~/webhooks/{made['id']}", made["secret"]


def emit(kind, commit=True, **data):
    with writing() as db:
        events.emit(db, collections.find(db, "news").id, kind, data)
        if not commit:
            db.rollback()


def deliver(news):
    news.sql("UPDATE deliveries SET next_attempt_at = now() WHERE state = 'pending'")
    while delivering.deliver_next():
        pass


def test_an_event_is_signed_for_each_webhook_that_wants_it(news, site):
    webhook, secret = add_webhook(news, site.serve("/all", status=204))
    _, other_secret = add_webhook(news, site.serve("/weeks"), events=["week.closed"])
    news.call("PUT", "/v1/collections/other", {})
    news.call("POST", "/v1/collections/other/webhooks", {"url": site.serve("/other")})
    emit("job.failed", commit=False)
    emit("burst.started", word="地震")
    emit("week.closed")
    deliver(news)

    burst, week = [call.verified(secret) for call in site.calls_to("/all")]
    assert (burst["type"], burst["collection"], burst["data"]) == ("burst.started", "news", {"word": "地震"})
    assert [call.verified(other_secret) for call in site.calls_to("/weeks")] == [week]
    assert len(site.calls) == 3
    with pytest.raises(WebhookVerificationError):
        site.calls_to("/all")[0].verified(other_secret)
    log = [(item["event_id"], item["state"], item["response_status"]) for item in news.items(f"{webhook}/deliveries")]
    assert log == [(week["id"], "delivered", 204), (burst["id"], "delivered", 204)]
    assert secret not in str(news.get("~/webhooks"))
    assert news.sql("SELECT 1 FROM deliveries WHERE payload IS NOT NULL") == []


def test_a_failed_delivery_is_retried_ever_later_with_the_same_id(news, site):
    webhook, secret = add_webhook(news, site.serve("/hook", status=503))
    event_id = news.call("POST", f"{webhook}/ping")["event_id"]
    for seconds in (5, 15, 45):
        deliver(news)
        [logged] = news.items(f"{webhook}/deliveries")
        wait = datetime.fromisoformat(logged["next_attempt_at"]) - datetime.fromisoformat(logged["last_attempt_at"])
        assert (logged["state"], wait) == ("pending", timedelta(seconds=seconds))
    assert news.get(webhook).items() >= {"status": "failing", "pending": 1, "error": logged["error"]}.items()
    site.serve("/hook")
    deliver(news)
    deliver(news)
    assert [(call.headers["webhook-id"], call.verified(secret)["id"]) for call in site.calls] == [(event_id,) * 2] * 4
    assert news.get(webhook).items() >= {"status": "ok", "pending": 0, "error": None}.items()


def test_old_deliveries_are_given_up_and_later_forgotten(news, site):
    webhook, _ = add_webhook(news, site.serve("/hook"))
    emit("week.closed")
    for days, states in ((2, ["pending"]), (4, ["failed"]), (31, [])):
        news.sql("UPDATE deliveries SET created_at = now() - :age", age=timedelta(days))
        with writing() as db:
            delivering.expire_deliveries(db)
        assert [item["state"] for item in news.items(f"{webhook}/deliveries")] == states


def test_a_paused_webhooks_events_wait(news, site):
    webhook, _ = add_webhook(news, site.serve("/hook"))
    news.call("PATCH", webhook, {"paused": True})
    emit("week.closed")
    deliver(news)
    assert site.calls == []
    news.call("PATCH", webhook, {"paused": False})
    deliver(news)
    assert len(site.calls) == 1


def test_a_receiver_gets_one_call_at_a_time_and_a_dead_workers_call_is_made_again(news, site, monkeypatch):
    add_webhook(news, site.serve("/hook"))
    emit("week.closed")
    emit("week.revised")
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(delivering.calling, "post", lambda *_: 1 / 0)
        delivering.deliver_next()
    assert not delivering.deliver_next()
    news.sql("UPDATE webhooks SET busy_until = busy_until - :lease", lease=delivering.calling.LEASE)
    deliver(news)
    assert [call.event["type"] for call in site.calls] == ["week.closed", "week.revised"]


def test_an_article_deleted_while_its_event_waits_is_not_quoted(news, site):
    add_webhook(news, site.serve("/hook"))
    first, second = news.get(f"~/weeks/{WEEKS[-1]}/stories", limit=2)["items"]
    news.sql("UPDATE week_revisions SET created_at = week + 7")  # wadai had the week while it was news
    with writing() as db:
        announce_week(db, collections.find(db, "news"), datetime.fromisoformat(WEEKS[-1]).date(), "week.revised")
    emit("burst.started", headline=first["headline"])
    news.call("DELETE", f"~/articles/{first['headline']['id']}")
    deliver(news)
    week, burst = [call.event["data"] for call in site.calls]
    assert [story["headline"] for story in week["stories"][:2]] == [None, second["headline"]]
    assert burst["headline"] is None


def test_an_archive_sends_nothing(news, site):
    news.call("PUT", "/v1/collections/archive", {})
    news.call("POST", "/v1/collections/archive/webhooks", {"url": site.serve("/hook")})
    news.add(news.articles, "archive")
    news.work()
    assert news.items("/v1/collections/archive/bursts")
    assert not delivering.deliver_next()


def test_webhooks_are_for_their_collections_admin(news, site):
    webhook, _ = add_webhook(news, site.url("/hook"))
    calls = [("GET", "~/webhooks"), ("GET", f"{webhook}/deliveries"), ("POST", f"{webhook}/ping"), ("DELETE", webhook)]
    news.call("PUT", "/v1/collections/other", {})
    for method, path in calls:
        assert news.request(method, path, news.new_key("write")).status_code == 403
    for method, path in calls[1:]:
        assert news.request(method, path.replace("~", "/v1/collections/other")).status_code == 404
    news.call("DELETE", webhook)
    assert news.items("~/webhooks") == []
