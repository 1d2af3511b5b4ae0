"""A real server that is pointed at a feed and a receiver, and then left alone."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from app.cli.demo_news import demo_articles
from tests.support.outside import mock_site, rss
from tests.support.server import serving, wait_until
from tests.support.service import NEWS

ARTICLES = demo_articles(datetime.now(ZoneInfo("Asia/Tokyo")).date() - timedelta(1), days=21, per_day=15)


@pytest.fixture(scope="module")
def site():
    with mock_site() as site:
        yield site


@pytest.fixture(scope="module")
def server(site):
    with serving(allowed_networks="127.0.0.1", log_level="debug") as server:
        server.http.put(NEWS, json={}).raise_for_status()
        yield server


def post(server, path, **body):
    return server.http.post(path.replace("~", NEWS), json=body).raise_for_status().json()


def test_a_feed_becomes_results_and_a_signed_webhook(server, site):
    secret = post(server, "~/webhooks", url=site.serve("/hook"), events=["week.closed"])["secret"]
    post(server, "~/feeds", url=site.trickle("/stuck"))
    post(server, "~/feeds", url=site.serve("/rss", rss(ARTICLES)))

    event = wait_until(lambda: site.calls_to("/hook"), 240)[0].verified(secret)
    assert (event["type"], event["collection"]) == ("week.closed", "news")
    top = server.http.get(f"{NEWS}/weeks/{event['data']['week']}/stories").json()["items"][0]
    assert top["id"] == event["data"]["stories"][0]["id"]
    assert top["headline"]["title"] in {article["title"] for article in ARTICLES}
    assert top["sources"] == ["海風新聞"]
    assert server.http.get(NEWS).json()["article_count"] == len(ARTICLES)
    assert 'wadai_feeds{collection="news",status="ok"} 1.0' in server.http.get("/metrics").text


def test_logs_are_json_and_hold_no_secret(server, site):
    key = post(server, "/v1/keys", scope="read")["key"]
    token = post(server, "~/feed-tokens")["token"]
    webhook = post(server, "~/webhooks", url=site.serve("/path-secret", status=500))
    post(server, f"~/webhooks/{webhook['id']}/ping")
    post(server, "~/feeds", url=site.url("/path-secret?sig=query-secret", "desk:password-secret@127.0.0.1"))
    for sent in (key, "mistyped-secret"):
        server.http.get(NEWS, headers={"Authorization": f"Bearer {sent}"})
    assert server.http.get(f"{NEWS}/feed.atom", params={"token": token}).is_success
    wait_until(lambda: all(text in server.log for text in ("poll_failed", "delivery_failed", "feed.atom")))

    log = server.log
    records = [json.loads(line) for line in log.split("\n")[:-1]]
    assert all(record.keys() >= {"timestamp", "level", "event"} for record in records)
    assert any(record.items() >= {"event": "request", "path": NEWS, "status": 401}.items() for record in records)
    for secret in (server.key, key, token, webhook["secret"], "-secret"):
        assert secret not in log
