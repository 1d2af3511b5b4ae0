from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families


def value(service, name, **labels):
    families = text_string_to_metric_families(service.request("GET", "/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == f"wadai_{name}"]
    return next((sample.value for sample in samples if sample.labels.items() >= labels.items()), None)


def test_gauges_follow_the_articles_and_the_queue(news):
    now = datetime.now(UTC)
    analysed_age = (now - datetime.fromisoformat(news.get("~")["data_through"])).total_seconds()
    assert (value(news, "jobs_queued"), value(news, "pending_articles")) == (0, 0)
    news.add([{"published_at": str(now + timedelta(days)), "title": "速報"} for days in (-2, 30)])
    assert (value(news, "jobs_queued"), value(news, "pending_articles")) == (1, 2)
    assert value(news, "articles", collection="news") == len(news.articles) + 2
    assert value(news, "newest_article_age_seconds") == pytest.approx(2 * 86400, abs=3600)
    assert value(news, "newest_result_age_seconds") == pytest.approx(analysed_age, abs=3600)

    news.sql("UPDATE jobs SET not_before = now() - interval '1 day', started_at = finished_at - interval '90 s'")
    assert value(news, "queue_wait_seconds") == pytest.approx(86400, abs=3600)
    assert value(news, "job_last_duration_seconds", kind="analyze") == 90
    assert value(news, "job_longest_duration_seconds", kind="analyze") == 90
    assert value(news, "jobs_ended_last_hour", kind="analyze", state="succeeded") == 1


def test_gauges_show_feeds_and_webhooks(service):
    service.call("POST", "~/feeds", {"url": "https://news.example/rss"})
    webhook = service.call("POST", "~/webhooks", {"url": "https://desk.example/hook"})
    service.call("POST", f"~/webhooks/{webhook['id']}/ping")
    service.sql("UPDATE feeds SET failures = 1, next_poll_at = now() - interval '1 day'")
    assert (value(service, "feeds", status="failing"), value(service, "deliveries_pending")) == (1, 1)
    assert value(service, "poll_delay_seconds") == pytest.approx(86400, abs=3600)


def test_requests_are_counted_by_route_whether_cached_or_not(news):
    labels = {"method": "GET", "route": "list_topics", "status": "200"}
    before = value(news, "http_request_duration_seconds_count", **labels) or 0
    for _ in range(3):
        news.get("~/topics")
    news.request("BREW", "/no-such-page")
    assert value(news, "http_request_duration_seconds_count", **labels) == before + 3
    assert value(news, "http_request_duration_seconds_count", method="other")
    assert "no-such-page" not in news.request("GET", "/metrics").text


def test_metrics_need_a_key_and_show_a_bound_key_its_own_collection(service):
    for name in ("news", "private"):
        service.add(service.articles[:2], name)
    service.work()
    assert service.request("GET", "/metrics", "unknown").status_code == 401
    assert 'collection="private"' in service.request("GET", "/metrics", service.new_key("read")).text
    own = service.request("GET", "/metrics", service.new_key("read", "news")).text
    assert 'collection="news"' in own
    assert "private" not in own
