"""An editor's path and an admin's path, in a real browser against a real `wadai serve`."""

import csv
import io
import re
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.outside import mock_site, rss
from tests.support.programs import require_program
from tests.support.server import serving, wait_until
from tests.support.service import NEWS, WEEKS, Service

OFFLINE = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PATIENCE_MS = 60_000
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    program = require_program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*OFFLINE.split(), "--disable-sync"])


@pytest.fixture(scope="module")
def server(browser):
    with serving(allowed_networks="127.0.0.1") as server:
        server.http.post(f"{NEWS}/articles", json=Service.articles).raise_for_status()
        server.finish_job("news")
        yield server


@contextmanager
def signed_in(browser, server, key, **options):
    """A page, opened by the link that `wadai demo` prints. It may log no error, and load nothing from elsewhere."""
    faults = []
    with browser.new_context(base_url=server.url, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"/sign-in#key={key}")
        page.wait_for_url("**/collections**")
        yield page
    assert faults == []


def new_key(server, scope):
    return server.http.post("/v1/keys", json={"scope": scope, "collection": "news"}).json()["key"]


def follow(page, name, within="body"):
    with page.expect_navigation():
        page.locator(within).get_by_role("link", name=name, exact=True).first.click()


def press(page, name, within="body"):
    with page.expect_navigation():
        page.locator(within).get_by_role("button", name=name, exact=True).first.click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return Path(download.value.path()).read_text("utf-8-sig")


def test_an_editor_checks_the_evidence_mends_the_week_and_sends_it(browser, server):
    first, second, third, *_ = server.http.get(f"{NEWS}/weeks/latest/stories").json()["items"]
    with signed_in(browser, server, new_key(server, "write"), locale="ja-JP") as page:
        assert page.evaluate("document.cookie") == ""
        press(page, "非表示", "#alarms")
        expect(page.locator(".alarm.hidden")).to_have_count(1)
        press(page, "再表示", "#alarms")

        follow(page, "週間")
        follow(page, first["label"], ".story h3")
        page.get_by_label("表示名").fill("デスクの一押し")
        press(page, "変更")
        expect(page.locator("h1")).to_have_text("デスクの一押し")
        chosen = page.locator("#articles li:has(button) a").first.inner_text()
        press(page, "代表見出しにする")
        expect(page.locator("#headline a")).to_have_text(chosen)

        page.goto(f"/collections/news/stories/{second['id']}")
        page.get_by_label("統合先").select_option(str(first["id"]))
        press(page, "統合")
        page.goto(f"/collections/news/stories/{third['id']}")
        press(page, "この話題を非表示にする")
        follow(page, "週間")
        expect(page.locator(".lead")).to_contain_text(f"記事{first['article_count'] + second['article_count']}本")
        expect(page.locator("#set-aside li")).to_have_count(2)

        table = list(csv.DictReader(io.StringIO(downloaded(page, "CSV: トップニュース"))))
        assert (table[0]["label"], table[0]["headline.title"]) == ("デスクの一押し", chosen)
        assert "## 1. デスクの一押し" in downloaded(page, "Markdown")
        follow(page, "週報")
        expect(page.locator("header")).to_contain_text("確定・第5版")
        expect(page.locator(".rank").first).to_have_css("color", "rgb(163, 39, 31)")
        page.go_back()
        press(page, "再表示", "#set-aside")
        press(page, "統合を解除", "#set-aside")
        expect(page.locator("#set-aside")).to_have_count(0)

        page.get_by_label("未掲載の媒体").select_option(first["sources"][0])
        press(page, "表示")
        expect(page.locator(".story").first).not_to_contain_text("デスクの一押し")

        follow(page, "トピック")
        page.get_by_text("トピックを選ぶ").click()
        page.locator(".picker input:not(:checked)").first.check()
        press(page, "選んだトピックを表示")
        expect(page.locator(".legend a")).to_have_count(4)
        with page.expect_navigation():
            page.locator(".flag .label").first.click()
        word = page.locator(".weights .word").first.inner_text()
        follow(page, word, ".weights")
        expect(page.locator("h1")).to_have_text(word)
        expect(page.locator("#periods td a").first).to_be_visible()

        press(page, "ログアウト")
        page.goto("/collections/news")
        expect(page.locator("h1")).to_have_text("ログイン")


def test_an_admin_sets_up_a_collection_retrains_rolls_back_and_hands_out_keys(browser, server):
    file = io.StringIO()
    rows = [[article[name] for name in ("published_at", "title", "source")] for article in Service.articles[:300]]
    csv.writer(file).writerows([["日時", "見出し", "媒体"], ["いつか", "日付のない記事", ""], *rows])
    with signed_in(browser, server, server.key, locale="en-GB") as page, mock_site() as site:
        page.goto("/collections")
        page.get_by_label("New collection").fill("地域")
        press(page, "Create")
        follow(page, "Import a file")
        dropped = page.evaluate_handle(
            "text => { const data = new DataTransfer(); data.items.add(new File([text], '記事.csv')); return data }",
            file.getvalue(),
        )
        page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
        expect(page.locator("#rejected tbody td")).to_contain_text(["2", "いつか"])
        expect(page.locator("#sample")).to_contain_text(rows[0][1])
        page.get_by_text("If it is read wrongly").click()
        page.get_by_label("Column: Section").fill("媒体")
        page.get_by_role("button", name="Check", exact=True).click()
        expect(page.locator("#outcome")).to_contain_text("媒体 → category")
        assert server.http.get("/v1/collections/地域").json()["article_count"] == 0
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.locator("#live tbody td")).to_contain_text(["記事.csv", "300"])

        follow(page, "Dictionary")
        page.get_by_label("Word", exact=True).fill("発表")
        page.get_by_label("Rule").select_option("stop")
        press(page, "Add")
        expect(page.locator("tbody tr")).to_contain_text("発表")
        follow(page, "Jobs")
        expect(page.locator("#jobs tr", has_text="Analyse").locator(".state")).to_have_text("Succeeded")

        follow(page, "Models")
        versions = page.locator("#models tbody tr")
        expect(page.locator("#jobs")).to_have_count(0)
        before = versions.count()
        press(page, "Retrain and switch")
        expect(versions).to_have_count(before + 1)
        expect(versions.first).to_contain_text("In use")
        follow(page, "Compare")
        expect(page.locator("#compared section")).to_have_count(2)
        press(page, "Roll back")
        expect(page.locator("main")).to_contain_text("Automatic retraining is off")
        expect(versions.nth(1)).to_contain_text("In use")

        follow(page, "Feeds")
        for url in (site.serve("/good", rss(Service.articles[300:305])), site.serve("/bad", status=500)):
            page.get_by_label("URL of an RSS or Atom feed").fill(url)
            press(page, "Add a feed")
        expect(page.locator("tbody .state")).to_have_text(["Failing", "Healthy"])
        press(page, "Delete")
        press(page, "Pause")
        expect(page.locator("tbody .state")).to_have_text(["Paused"])

        follow(page, "Webhooks")
        page.get_by_label("URL to call").fill(site.serve("/hook"))
        press(page, "Add a webhook")
        secret = page.locator("#secret").inner_text()
        follow(page, "Done")
        press(page, "Send a test")
        assert wait_until(lambda: site.calls_to("/hook"))[0].verified(secret)
        press(page, "Delete")

        follow(page, "Keys")
        page.get_by_label("Who reads it").fill("政治部")
        press(page, "Create an address")
        address = page.locator("#secret").inner_text()
        assert httpx.get(address, trust_env=False).text.startswith("<?xml")
        assert re.search("token=([^&]+)", address)[1] not in server.log
        follow(page, "Done")
        page.get_by_label("Name", exact=True).fill("新人")
        press(page, "Create a key")
        with signed_in(browser, server, page.locator("#secret").inner_text(), locale="en-GB") as reader:
            expect(reader.get_by_role("link", name="Admin")).to_have_count(0)
            follow(page, "Done")
            press(page, "Revoke", "tr:has-text('新人')")
            reader.reload()
            expect(reader.locator("h1")).to_have_text("Sign in")

        follow(page, "Import")
        press(page, "Undo", "tr:has-text('記事.csv')")
        assert server.http.get("/v1/collections/地域").json()["article_count"] == 5


@pytest.mark.parametrize("locale", ["ja-JP", "en-US"])
def test_every_page_fits_a_phone_and_names_its_controls(browser, server, locale):
    story, week = server.http.get(f"{NEWS}/weeks/{WEEKS[2]}/stories").json()["items"][0], f"weeks/{WEEKS[2]}"
    paths = ["", week, f"{week}/words", f"{week}/comparison", f"{week}/report", "stories", f"stories/{story['id']}"]
    paths += ["topics", f"topics/{story['topic_id']}?day={story['peak_day']}", f"words?q={story['keywords'][0]}"]
    paths += [f"admin/{tab}" for tab in ("import", "feeds", "dictionary", "jobs", "models", "settings", "keys")]
    unnamed = "fields => fields.filter(field => !field.labels.length && !field.ariaLabel).length"
    with signed_in(browser, server, server.key, locale=locale, viewport=PHONE) as page:
        for path in paths:
            assert page.goto(f"/collections/news/{path}".removesuffix("/")).ok
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
            assert not page.locator(":is(input, select, textarea):visible").evaluate_all(unnamed), path


def test_the_keyboard_alone_searches_for_a_word(browser, server):
    word = Service.events[-1].keyword
    with signed_in(browser, server, new_key(server, "read"), locale="en-US") as page:
        with page.expect_navigation():
            for key in ["Tab"] * 7 + ["Enter"]:
                page.keyboard.press(key)
        for key in ("Tab", "Enter", "Tab"):  # the skip link, then the first field
            page.keyboard.press(key)
        page.keyboard.insert_text(word)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(word)
