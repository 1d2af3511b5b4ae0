"""When a reply may be given again from memory."""

from types import SimpleNamespace

import pytest

from app.api import reply_cache

FERRY = {"id": "a", "published_at": "2024-03-01T10:00", "title": "渡船"}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(reply_cache, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def cached(service, clock):
    """The article's reply is in the cache, and its title has since changed behind the service's back."""
    service.add([FERRY])
    assert title(service) == "渡船"
    service.sql("UPDATE articles SET title = '朝市'")
    assert title(service) == "渡船"
    return service


def title(service, **options):
    return service.request("GET", "~/articles/a", **options).json()["title"]


def test_a_reply_is_kept_for_a_while_only(cached, clock):
    clock.now += reply_cache.LIFE_SECONDS + 1
    assert title(cached) == "朝市"


def test_each_language_has_its_own_reply(cached):
    assert title(cached, headers={"Accept-Language": "ja"}) == "朝市"


def test_a_new_collection_of_the_same_name_gets_none_of_the_old_ones_replies(cached):
    cached.call("DELETE", "~")
    cached.add([FERRY | {"title": "灯台"}])
    assert title(cached) == "灯台"


def test_the_oldest_reply_makes_room(cached, monkeypatch):
    monkeypatch.setattr(reply_cache, "CAPACITY_BYTES", 2 * reply_cache.ENTRY_BYTES)
    cached.get("~/articles")
    assert title(cached) == "朝市"


@pytest.mark.parametrize("replaced", [False, True])
def test_a_revoked_key_gets_no_cached_reply_whatever_other_keys_there_are(cached, replaced):
    revoked = cached.call("POST", "/v1/keys", {"scope": "read"})
    cached.new_key("read")
    assert title(cached, key=revoked["key"]) == "朝市"
    cached.call("DELETE", f"/v1/keys/{revoked['id']}")
    if replaced:
        cached.new_key("read")
    assert cached.request("GET", "~/articles/a", revoked["key"]).status_code == 401


def test_one_keys_reply_is_given_to_no_other(service, clock):
    service.add([FERRY])
    stranger = service.new_key("admin", "other")
    assert title(service) == "渡船"
    for header, status in ((f"Bearer {stranger}", 403), ("Bearer wrong", 401), ("", 401)):
        assert service.request("GET", "~/articles/a", headers={"Authorization": header}).status_code == status
