import re

import pytest

from app.web.application import PAGES
from tests.support.desk import HOME, Visitor
from tests.support.service import ADMIN_KEY, use_settings

ROUTES = [
    (method, re.sub(r"{\w+_id}", "1", route.path.replace("{collection}", "news").replace("{day}", "latest")))
    for module in PAGES
    for route in module.router.routes
    for method in route.methods
    if not route.path.startswith("/sign")
]
ADMIN_ONLY = re.compile("/admin/(keys|feed|webhooks|models/)")


def statuses(visitor, routes, **options):
    return {route: visitor.http.request(*route, follow_redirects=False, **options).status_code for route in routes}


def is_signed_in(visitor):
    return visitor.get("/collections", follow_redirects=False).status_code == 200


def test_the_cookie_is_guarded_holds_no_key_and_does_not_open_the_api(service):
    visitor = Visitor(service, key=None)
    assert visitor.post("/sign-in", key="wrong").status_code == visitor.post("/sign-in").status_code == 403
    assert not visitor.http.cookies
    cookie = visitor.post("/sign-in", key=f" {ADMIN_KEY}\n").headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, "Secure" in cookie) == (True, True, False)
    token = visitor.http.cookies["wadai_session"]
    assert ADMIN_KEY not in cookie
    assert token not in str(service.sql("SELECT * FROM sessions"))
    assert is_signed_in(visitor)
    assert visitor.get("/v1/collections").status_code == visitor.post("/v1/keys").status_code == 401
    assert service.request("GET", "/v1/collections", key=token).status_code == 401
    behind_proxy = {"Origin": "https://desk.example", "Sec-Fetch-Site": "same-origin"}
    assert "Secure" in visitor.post("/sign-in", behind_proxy, key=ADMIN_KEY).headers["set-cookie"]


def test_a_session_ends_with_its_key_its_time_or_signing_out(service):
    created = service.call("POST", "/v1/keys", {})
    revoked, left, admin = Visitor(service, created["key"]), Visitor(service), Visitor(service)
    assert all(map(is_signed_in, (revoked, left, admin)))
    service.call("DELETE", f"/v1/keys/{created['id']}")
    kept = dict(left.http.cookies)
    left.post("/sign-out")
    left.http.cookies = kept
    assert list(map(is_signed_in, (revoked, left, admin))) == [False, False, True]
    with use_settings(admin_key="another-fictional-admin-key"):
        assert not is_signed_in(admin)
    service.sql("UPDATE sessions SET expires_at = now()")
    assert not is_signed_in(admin)


def test_every_page_asks_a_stranger_to_sign_in_and_then_returns_to_it(service):
    service.call("PUT", "~")
    stranger = Visitor(service, key=None)
    for route in ROUTES:
        assert stranger.http.request(*route, follow_redirects=False).headers["location"].startswith("/sign-in"), route
    form = str(stranger.get("~/words?q=a%26b").url)
    assert stranger.post(form, key=ADMIN_KEY).headers["location"] == f"{HOME}/words?q=a%26b"
    for elsewhere in ("//x.example", "/%5Cx.example", "https://x.example", "/%09/x.example"):
        assert stranger.post(f"/sign-in?next={elsewhere}", key=ADMIN_KEY).headers["location"] == "/"


def test_scopes_and_a_keys_collection_hold_on_every_page(service):
    service.call("PUT", "~")
    ours = [route for route in ROUTES if route[1].startswith(HOME)]

    def refused(scope, collection=None):
        found = statuses(Visitor(service, service.new_key(scope, collection)), ours)
        return {route for route, status in found.items() if status == 403}

    for_admin = {route for route in ours if ADMIN_ONLY.search(route[1])}
    assert refused("admin", "other") == set(ours)
    assert refused("read") == for_admin | {route for route in ours if route[0] == "POST"}
    assert refused("write", "news") == for_admin
    assert refused("admin", "news") == set()

    outsider = Visitor(service, service.new_key("admin", "other"))
    assert outsider.texts("/collections", "tbody th") == []
    assert outsider.post("/collections", name="third").status_code == 403
    outsider.post("/collections", name="other")
    assert outsider.post("/collections/other/admin/keys", name="x", scope="read", collection="news").status_code == 403


def test_a_reader_is_offered_no_control(news):
    reader, story = Visitor(news, news.new_key("read")), news.items("~/weeks/latest/stories")[0]
    for path in ("~", f"~/stories/{story['id']}", f"~/topics/{story['topic_id']}?day={story['peak_day']}"):
        assert not reader.page(path).css("main form[method=post]")
        assert Visitor(news).page(path).css("main form[method=post]")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://x.example"},
        {"Origin": "http://testserver:81"},
        {"Origin": "null"},
        {"Origin": ""},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_form_from_anywhere_else_is_refused(service, headers):
    service.call("PUT", "~")
    visitor = Visitor(service)
    forms = [route for route in ROUTES if route[0] == "POST"] + [("POST", "/sign-in"), ("POST", "/sign-out")]
    assert set(statuses(visitor, forms, headers=headers, data={"key": ADMIN_KEY}).values()) == {403}
    assert is_signed_in(visitor)
