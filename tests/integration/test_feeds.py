import gzip
from datetime import datetime, timedelta

import pytest

from app.services.outside import feeds, polling
from app.services.transactions import writing
from tests.support.outside import reachable_site, rss
from tests.support.service import Service

A, B, C, *_ = Service.articles


@pytest.fixture
def site(service):
    with reachable_site() as site:
        yield site


def add_feed(service, url, **fields):
    return f"~/feeds/{service.call('POST', '~/feeds', {'url': url, **fields})['id']}"


def poll(service, feed):
    service.call("POST", f"{feed}/poll")
    while polling.poll_next():
        pass
    return service.get(feed)


def wait_of(feed):
    return datetime.fromisoformat(feed["next_poll_at"]) - datetime.fromisoformat(feed["last_polled_at"])


def titles(service):
    return sorted(article["title"] for article in service.items("~/articles"))


@pytest.mark.parametrize("body", [rss([A, B]), rss([A, B], encoding="shift_jis"), gzip.compress(rss([A, B]))], ids=len)
def test_a_poll_stores_what_an_upload_would(service, site, body):
    feed = poll(service, add_feed(service, site.serve("/rss", body)))
    assert (feed["status"], feed["article_count"], wait_of(feed)) == ("ok", 2, timedelta(minutes=10))
    service.request("POST", "/v1/collections/uploaded/articles", content=rss([A, B]))
    assert service.items("~/articles") == service.items("/v1/collections/uploaded/articles")
    assert {article["source"] for article in service.items("~/articles")} == {"海風新聞"}
    assert not polling.poll_next()


def test_a_feed_can_name_its_source_and_category(service, site):
    poll(service, add_feed(service, site.serve("/rss", rss([A])), source="海風", category="経済"))
    assert [(item["source"], item["category"]) for item in service.items("~/articles")] == [("海風", "経済")]


def test_polls_are_conditional_and_share_one_import(service, site):
    modified = "Sat, 02 Mar 2024 00:00:00 GMT"
    feed = add_feed(service, site.serve("/rss", rss([A]), etag='"1"', last_modified=modified) + "?token=sesame")
    poll(service, feed)
    revision = service.sql("SELECT revision, version FROM collections")
    assert poll(service, feed)["status"] == "ok"
    assert (site.calls[1].headers["if-none-match"], site.calls[1].headers["if-modified-since"]) == ('"1"', modified)
    site.serve("/rss", rss([A]), etag='"2"')
    poll(service, feed)
    assert service.sql("SELECT revision, version FROM collections") == revision

    site.serve("/rss", rss([B, A | {"title": "訂正"}]))
    poll(service, feed)
    assert titles(service) == sorted([B["title"], "訂正"])
    [made] = service.items("~/imports")
    assert (made["created"], made["updated"]) == (2, 1)
    assert "sesame" not in made["filename"]
    assert [job["kind"] for job in service.items("/v1/jobs")] == ["update"]


def test_a_deleted_article_stays_deleted(service, site):
    feed = add_feed(service, site.serve("/rss", rss([A])))
    poll(service, feed)
    service.call("DELETE", f"~/articles/{service.items('~/articles')[0]['id']}")
    for items in ([B], [A, B], [A | {"title": "訂正"}, B]):
        site.serve("/rss", rss(items))
        assert poll(service, feed)["status"] == "ok"
    assert titles(service) == [B["title"]]


def test_a_summary_does_not_replace_a_full_text(service, site):
    def upload(article):
        service.add([{name: value for name, value in article.items() if name != "id"}])

    summaries = [article | {"body": "要約"} for article in (A, B, C)]
    upload(A)
    feed = add_feed(service, site.serve("/rss", rss(summaries[:2])))
    poll(service, feed)
    upload(B)
    site.serve("/rss", rss(summaries))
    poll(service, feed)
    assert sorted(body for (body,) in service.sql("SELECT body FROM articles")) == sorted(
        [A["body"], B["body"], "要約"]
    )


def test_undoing_a_feeds_import_removes_its_articles_and_another_begins(service, site):
    feed = add_feed(service, site.serve("/rss", rss([A])))
    service.call("DELETE", f"~/imports/{poll(service, feed)['import_id']}")
    site.serve("/rss", rss([A, B]))
    assert poll(service, feed)["article_count"] == 1
    assert titles(service) == [B["title"]]
    assert len(service.items("~/imports")) == 2


def test_failures_back_off_until_a_poll_succeeds(service, site):
    feed = add_feed(service, site.serve("/rss", status=500), interval_minutes=60)
    assert [wait_of(poll(service, feed)) / timedelta(hours=1) for _ in range(5)] == [1, 2, 4, 6, 6]
    shown = service.get(feed)
    assert (shown["status"], shown["failures"]) == ("failing", 5)
    assert "500" in shown["error"]
    site.serve("/rss", rss([]))
    shown = poll(service, feed)
    assert (shown["status"], shown["error"], wait_of(shown)) == ("ok", None, timedelta(hours=1))
    site.serve("/rss", status=429, retry_after="9000")
    assert wait_of(poll(service, feed)) == timedelta(seconds=9000)


def test_what_cannot_be_used_is_named_at_every_poll(service, site):
    undated = {name: value for name, value in B.items() if name != "published_at"}
    feed = add_feed(service, site.url("/rss"))
    for body, status, cause in (
        (b"<!doctype html><html></html>", "failing", "web page"),
        (rss([undated]), "failing", "no usable item"),
        (rss([A, undated]), "ok", "Item 2"),
    ):
        site.serve("/rss", body, etag=f'"{len(body)}"')
        for _ in range(2):
            shown = poll(service, feed)
            assert shown["status"] == status
            assert cause in shown["error"]
    assert (shown["rejected"], titles(service)) == (1, [A["title"]])


def test_a_poll_has_a_limit_on_items(service, site, monkeypatch):
    monkeypatch.setattr(polling, "MAX_ITEMS", 2)
    assert "at most 2 items" in poll(service, add_feed(service, site.serve("/rss", rss([A, B, C]))))["error"]


def test_silence_is_announced_once_and_again_after_a_recovery(service, site):
    feed = add_feed(service, site.serve("/rss", rss([A])) + "?token=sesame")
    service.call("POST", "~/webhooks", {"url": site.url("/hook")})

    def pass_hours(hours):
        earlier = "watched_since = watched_since - :gap, last_new_item_at = last_new_item_at - :gap"
        service.sql(f"UPDATE feeds SET {earlier}", gap=timedelta(hours=hours))
        poll(service, feed)
        with writing() as db:
            feeds.announce_stale_feeds(db)
        return service.get(feed)["status"], len(service.sql("SELECT 1 FROM deliveries WHERE event = 'feed.stale'"))

    assert [pass_hours(hours) for hours in (0, 23, 2, 50)] == [("ok", 0), ("ok", 0), ("stale", 1), ("stale", 1)]
    site.serve("/rss", rss([A, B]))
    assert [pass_hours(hours) for hours in (1, 25)] == [("ok", 1), ("stale", 2)]
    assert "sesame" not in str(service.sql("SELECT payload FROM deliveries"))


def test_a_paused_feed_is_not_polled(service, site):
    feed = add_feed(service, site.serve("/rss", rss([A])))
    assert service.call("PATCH", feed, {"paused": True})["status"] == "paused"
    assert service.call("PATCH", feed, {"interval_minutes": 5})["paused"]
    assert not polling.poll_next()
    assert service.request("POST", f"{feed}/poll").status_code == 409
    service.call("PATCH", feed, {"paused": False})
    assert polling.poll_next()
    assert wait_of(service.get(feed)) == timedelta(minutes=5)


@pytest.mark.parametrize("whole_collection", [False, True])
def test_what_is_deleted_during_a_poll_stays_gone(service, site, whole_collection):
    feed = add_feed(service, site.serve("/rss", rss([A])))
    answer = site.pages["/rss"]
    site.pages["/rss"] = lambda *call: (service.call("DELETE", "~" if whole_collection else feed), answer(*call))
    assert polling.poll_next()
    assert service.sql("SELECT count(*) FROM articles UNION ALL SELECT count(*) FROM feeds") == [(0,), (0,)]
    assert len(service.items("/v1/collections")) == (not whole_collection)


def test_feeds_are_for_their_collections_admin(service, site):
    feed = add_feed(service, site.url("/rss"))
    assert service.request("POST", "~/feeds", json={"url": site.url("/rss")}).json()["code"] == "feed_exists"
    for key in (service.new_key("write"), service.new_key("admin", "other")):
        for method, path in (("POST", "~/feeds"), ("GET", "~/feeds"), ("PATCH", feed), ("DELETE", feed)):
            body = {"url": site.url("/other")} if method == "POST" else {}
            assert service.request(method, path, key, json=body).status_code == 403
    service.call("PUT", "/v1/collections/other", {})
    assert service.request("DELETE", feed.replace("~", "/v1/collections/other")).status_code == 404
    assert len(service.items("~/feeds")) == 1


@pytest.mark.parametrize("kind", ["feeds", "webhooks"])
def test_a_plainly_private_url_is_refused_at_once(service, kind):
    service.call("PUT", "~", {})
    for host in ("127.0.0.1", "localhost", "[::1]"):
        problem = service.request("POST", f"~/{kind}", json={"url": f"http://{host}/"}).json()
        assert (problem["status"], problem["code"], problem["field"]) == (422, "address_not_allowed", "url")
