"""Every route, walked with no key and with the wrong one."""

import re

import pytest

from app.config import get_settings

OPEN = {"/healthz", "/readyz"}
BY_TOKEN = "/v1/collections/{collection}/feed.atom"
ADMIN_ONLY = re.compile(r"/keys|/feeds|/webhooks|/activate|token")


def routes(service):
    paths = service.get("/openapi.json")["paths"]
    return [(method.upper(), path) for path in paths.keys() - OPEN for method in paths[path]]


def filled(path, **values):
    values = {"collection": "news", "day": "2024-02-20"} | values
    return re.sub(r"{(\w+)}", lambda name: str(values.get(name[1], 1)), path)


def test_every_route_needs_a_key(news):
    revoked = news.call("POST", "/v1/keys", {"scope": "admin"})
    news.call("GET", "~/weeks")
    assert news.request("GET", "~/weeks", revoked["key"]).status_code == 200
    news.call("DELETE", f"/v1/keys/{revoked['id']}")
    assert len(routes(news)) > 40
    for method, path in routes(news):
        for header in ("", "Bearer wrong", f"Bearer {revoked['key']}"):
            reply = news.request(method, filled(path), headers={"Authorization": header})
            assert reply.status_code == 401, (method, path)


def test_a_scope_reaches_no_higher_one(news):
    read, write = news.new_key("read"), news.new_key("write")
    for method, path in routes(news):
        admin_only = ADMIN_ONLY.search(path) or (method, path) == ("DELETE", "/v1/collections/{collection}")
        if path != BY_TOKEN:
            assert (news.request(method, filled(path), read).status_code == 403) == bool(
                admin_only or method != "GET"
            ), path
            assert (news.request(method, filled(path), write).status_code == 403) == bool(admin_only), path
    assert news.request("POST", "~/jobs", write, json={"kind": "train"}).status_code == 403
    training = news.call("POST", "~/jobs", {"kind": "train"})
    assert news.request("DELETE", f"/v1/jobs/{training['id']}", write).status_code == 403


def test_a_collections_key_reaches_no_other_by_path_or_by_id(news):
    news.add(news.articles[:5], "other")
    key = news.new_key("admin", "other")
    alarm, job = news.items("~/bursts")[0], news.call("POST", "~/jobs", {"kind": "rank"})
    theirs = {
        "story_id": alarm["story_id"],
        "burst_id": alarm["id"],
        "topic_id": alarm["topic_id"],
        "job_id": job["id"],
        "model_id": news.get("~")["model_id"],
        "import_id": news.items("~/imports")[0]["id"],
        "article_id": news.articles[-1]["id"],
        "entry_id": news.call("POST", "~/dictionary", {"kind": "stop", "word": "橋"})["id"],
        "key_id": news.call("POST", "/v1/keys", {"collection": "news"})["id"],
    }
    for method, path in routes(news):
        body = {"label": "x"} if "topic" in path else {"hidden": True}
        if "{collection}" in path and path != BY_TOKEN:
            assert news.request(method, filled(path, **theirs), key).status_code == 403, path
        if any(f"{{{name}}}" in path for name in theirs):
            reply = news.request(method, filled(path, collection="other", **theirs), key, json=body)
            assert reply.status_code == 404, (method, path)
    for path in ("/v1/collections", "/v1/jobs", "/v1/keys", "/metrics"):
        assert '"news"' not in news.request("GET", path, key).text
    assert (
        news.request("GET", f"/v1/collections/other/stories?thread_id={alarm['story_id']}", key).json()["items"] == []
    )
    assert news.request("POST", "/v1/keys", key, json={"collection": "news"}).status_code == 403
    assert news.request("POST", "/v1/keys", key, json={"scope": "admin"}).json()["collection"] == "other"


def test_keys_are_stored_hashed(service):
    key = service.new_key("read")
    assert key[6:] not in str(service.sql("SELECT * FROM api_keys")) + service.request("GET", "/v1/keys").text


@pytest.mark.parametrize("path", ["~/weeks", "/v1/jobs"])
def test_a_key_past_its_rate_is_refused_and_others_are_not(news, monkeypatch, path):
    busy, quiet = news.new_key("read"), news.new_key("read")
    monkeypatch.setenv("WADAI_REQUESTS_PER_SECOND", "3")
    monkeypatch.setattr("app.api.access.monotonic", lambda: 1.0)
    get_settings.cache_clear()
    replies = [news.request("GET", path, busy) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert "3 requests a second" in replies[-1].json()["detail"]
    assert news.request("GET", path, quiet).status_code == 200
    monkeypatch.setattr("app.api.access.monotonic", lambda: 2.0)
    assert news.request("GET", path, busy).status_code == 200
