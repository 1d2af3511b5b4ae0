import csv
import io
import re
from urllib.parse import quote, urlencode

import pytest

from tests.support.desk import HOME, MARKUP, Visitor, mark_up_everything
from tests.support.service import WEEKS


def crawl(visitor, *starts):
    """One page of each shape that links lead to, and each CSV file."""
    waiting, seen = list(starts), set()
    while waiting:
        path = waiting.pop(0).partition("#")[0]
        shape = re.sub(r"(?<=[/=])[\d-]+|(?<=q=)[^&]*|latest", "", path)
        if shape in seen or (path.count("=") > 2 and path not in starts):
            continue
        seen.add(shape)
        if "csv=" in path or "markdown" in path:
            assert visitor.get(path).headers["content-disposition"].startswith("attachment"), path
            continue
        page = visitor.page(path)
        yield path, page
        waiting += [url for node in page.css("a") if (url := node.attributes["href"]).startswith("/")]


def rows(visitor, path):
    content = visitor.get(path).content
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_every_link_leads_to_a_page_where_markup_stays_text(news):
    story = mark_up_everything(news)
    news.call("PATCH", "~", {"own_sources": [MARKUP]})
    news.call("POST", "~/dictionary", {"kind": "stop", "word": MARKUP})
    news.call("POST", "/v1/keys", {"name": MARKUP})
    starts = [f"{HOME}/stories/{story['id']}", f"{HOME}/topics/{story['topic_id']}?day={story['peak_day']}"]
    starts += [f"{HOME}/words?q={story['keywords'][0]}", f"{HOME}/weeks/latest?{urlencode({'category': MARKUP})}"]
    with_markup = 0
    for path, page in crawl(Visitor(news, language="ja"), *starts):
        assert page.css_first("html").attributes["lang"] == "ja"
        assert not page.css("img, [onerror], [style], script:not([src^='/static/'])"), path
        assert all(node.attributes["href"].startswith(("/", "#", "https://news.example/")) for node in page.css("a"))
        assert "None" not in page.body.text(), path
        assert "&lt;" not in page.body.text(), path
        with_markup += MARKUP in page.body.text()
    assert with_markup > 10
    assert any(MARKUP in label for label in Visitor(news).texts("~/topics", ".flag title"))
    assert Visitor(news).texts(f"~/words?q={quote(MARKUP)}", "h1") == [MARKUP]


@pytest.mark.parametrize("stage", ["empty", "stored", "analysed"])
def test_every_page_of_a_collection_with_next_to_nothing_is_drawn(service, stage):
    service.call("PUT", "~")
    if stage != "empty":
        service.add([{"published_at": "2024-03-01T09:00", "body": f"霧ヶ瀬市で新しい橋が開通 {n}"} for n in range(3)])
    if stage == "analysed":
        service.run("analyze")
    pages = dict(crawl(Visitor(service), "/", f"{HOME}/words?q=橋"))
    assert len(pages) > 15
    advice = {"empty": "Import a file", "stored": "not analysed yet", "analysed": "Up to date"}[stage]
    assert advice in pages["/"].body.text()


def test_the_first_visit_leads_from_no_collection_to_an_import(service):
    visitor = Visitor(service)
    assert "There is no collection yet" in visitor.page("/").body.text()
    assert visitor.post("/collections", name="../x").status_code == 422
    home = visitor.post("/collections", name="社会部").headers["location"]
    assert visitor.texts(home, "main .button") == ["Import a file", "Add a feed"]
    assert "Ask your admin" in Visitor(service, service.new_key("read")).page("/").body.text()


def test_pages_and_their_csv_files_say_what_the_api_says(news):
    visitor = Visitor(news)
    for page, api, table in [
        (f"~/weeks/{WEEKS[1]}?order=paper&category=&source=日報みなと", f"~/weeks/{WEEKS[1]}/stories", "stories"),
        ("~/stories?from=2024-02-01&to=2024-02-29", "~/stories", "stories"),
        ("~?without_source=", "~/rising", "rising"),
    ]:
        params = dict(re.findall(r"(\w+)=([^&]+)", page))
        labels = [story["label"] for story in news.items(api, **params)]
        shown = visitor.texts(page, ".story h3")
        assert shown
        assert shown == labels[: len(shown)]
        assert [row["label"] for row in rows(visitor, f"{page}&csv={table}")] == labels
    words = [word["word"] for word in news.items("~/weeks/latest/words", order="tf_idf")]
    assert visitor.texts("~/weeks/latest/words?by=tf_idf", "#words tbody th") == words[:20]
    compared = news.get("~/weeks/latest/comparison", limit=1)["items"][0]["ranks"]
    ranks = visitor.texts("~/weeks/latest/comparison", "#ranks tbody tr:first-child .cell")
    assert ranks == [str(rank) for name, rank in compared.items() if name != "bertopic"]


def test_a_story_shows_who_had_it_first(news):
    story = news.items("~/weeks/latest/stories")[0]
    members = sorted(news.items(f"~/stories/{story['id']}/articles"), key=lambda article: article["published_at"])
    in_order = list(dict.fromkeys(article["source"] for article in members))
    news.call("PATCH", "~", {"own_sources": [in_order[1]]})
    stray = "source = '夕凪新報', published_at = published_at - interval '9 days'"
    news.sql(f"UPDATE articles SET {stray} WHERE id = :id", id=members[-1]["id"])
    page = Visitor(news).page(f"~/stories/{story['id']}")
    assert [node.text(deep=False).strip() for node in page.css("#outlets tbody th")] == [*in_order, "夕凪新報"]
    assert page.css_first("#outlets .ours th").text(deep=False).strip() == in_order[1]
    assert sum(int(node.text() or 0) for node in page.css("#outlets td.cell")) == len(members)
    assert len(page.css("#articles li")) == len(members)


def test_each_part_of_a_score_is_explained_in_japanese(news):
    story = news.items("~/weeks/latest/stories")[0]
    parts = Visitor(news, language="ja").page(f"~/stories/{story['id']}").css("#score th")[: len(story["score_parts"])]
    assert all(not part.text(deep=False).isascii() and part.css_first(".note").text() for part in parts)


def test_chosen_topics_are_drawn_with_their_peaks_and_a_peak_leads_to_its_evidence(news):
    visitor, alarm = Visitor(news), max(news.items("~/bursts"), key=lambda alarm: alarm["score"])
    other = next(topic["id"] for topic in news.items("~/topics") if topic["id"] != alarm["topic_id"])
    path = f"~/topics?topic={alarm['topic_id']}&topic={other}"
    page = visitor.page(path)
    assert len(page.css("polyline")) == 4
    [peak] = [node.attributes["href"] for node in page.css(".peaks a") if f"day={alarm['day']}" in node.html][:1]
    assert visitor.texts(peak, ".weights .word") == [word["word"] for word in alarm["words"]]
    assert len(visitor.page(peak).css(f"#alarm-{alarm['id']} .articles li")) == len(alarm["article_ids"])
    history = [float(row["burst"]) for row in rows(visitor, f"{path}&csv=history") if row["topic_id"] == str(other)]
    assert history == [day["burst"] for day in news.items(f"~/topics/{other}/history")]


def test_errors_on_pages_are_pages_and_those_of_the_api_stay_problems(news):
    visitor = Visitor(news, language="ja")
    for path, status in [
        ("/nowhere", 404),
        ("/collections/nothing", 404),
        ("~/stories/999999999", 404),
        ("~?csv=nothing", 404),
        ("~/weeks/someday", 422),
        ("~/weeks/latest?cursor=x", 422),
        ("~/topics?from=2024-03-02&to=2024-03-01", 422),
        ("~/words?q=%00", 422),
        ("/sign-out", 405),
    ]:
        reply = visitor.get(path)
        assert (reply.status_code, reply.headers["content-type"]) == (status, "text/html; charset=utf-8"), path
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert news.request("GET", "/v1/nowhere").json()["code"] == "not_found"
    assert not [path for path in news.get("/openapi.json")["paths"] if path.startswith(("/collections", "/sign"))]


def test_days_far_from_any_article_give_empty_pages(news):
    visitor, topic = Visitor(news), news.items("~/topics")[0]["id"]
    for day, end in (("1800-01-01", "to"), ("2999-12-31", "from")):
        for path in ("topics?day=", f"topics?{end}=", f"topics/{topic}?day=", f"stories?{end}=", "weeks/"):
            assert not visitor.page(f"~/{path}{day}").css(".story, #day table, #day li"), path


def test_the_settings_form_takes_lines_as_people_type_them(news):
    visitor = Visitor(news)
    fields = {
        "time_zone": "Asia/Tokyo",
        "week_start": "sunday",
        "story_order": "score",
        "own_sources": "甲\r\n\r\n 乙　",
    }
    assert visitor.post("~/admin/settings", **fields, source_aliases="甲デジタル ＝ 甲\r\n").status_code == 303
    saved = news.get("~")["settings"]
    assert (saved["own_sources"], saved["source_aliases"]) == (["甲", "乙"], {"甲デジタル": "甲"})
    refused = visitor.post("~/admin/settings", **fields, source_aliases="丙")
    assert (refused.status_code, "SPELLING = NAME" in refused.text) == (422, True)
    assert news.get("~")["settings"] == saved


def test_a_waiting_job_can_be_cancelled_by_whoever_may_start_it(news):
    admin, editor = Visitor(news), Visitor(news, news.new_key("write"))
    assert editor.post("~/admin/jobs", kind="train").status_code == 403
    admin.post("~/admin/jobs", kind="train")
    [cancel] = [form.attributes["action"] for form in admin.page("~/admin/jobs").css("#jobs form")]
    assert not editor.page("~/admin/jobs").css("#jobs form")
    assert editor.post(cancel).status_code == 403
    admin.post(cancel)
    assert admin.texts("~/admin/jobs", "#jobs .state")[0] == "Cancelled"


def test_the_comparison_page_starts_its_job_and_shows_how_it_goes(news):
    visitor, path = Visitor(news), f"~/weeks/{WEEKS[1]}/comparison"
    form = visitor.page(path).css_first("#methods form")
    fields = {field.attributes["name"]: field.attributes["value"] for field in form.css("input")}
    assert visitor.post(form.attributes["action"], **fields).status_code == 303
    assert [job["params"] for job in news.items("/v1/jobs", kind="compare")] == [{"from": WEEKS[1], "to": WEEKS[1]}]
    assert visitor.page(path).css("[data-refresh] progress")
    news.sql("UPDATE jobs SET state = 'failed', finished_at = now(), error = 'Install it.' WHERE kind = 'compare'")
    assert visitor.texts(path, "#methods .notice") == ["Install it."]
