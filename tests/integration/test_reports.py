from datetime import datetime
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from app.logs import hide_secrets
from tests.support.desk import MARKUP, Visitor, atom_entries, mark_up_everything, report
from tests.support.service import WEEKS

ATOM = "{http://www.w3.org/2005/Atom}"


def as_html(markdown):
    return LexborHTMLParser(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def test_the_report_is_the_weeks_top_stories_in_one_file(news):
    stories = news.get("~/weeks/latest/stories", limit=10)["items"]
    reply = news.request("GET", "~/weeks/latest/report")
    page = LexborHTMLParser(reply.text)
    assert reply.headers["content-type"] == "text/html; charset=utf-8"
    assert [node.text() for node in page.css("h3")] == [story["label"] for story in stories]
    assert [node.attributes["href"] for node in page.css("ol a")] == [story["headline"]["url"] for story in stories]
    assert "Closed, revision 1" in page.css_first("header").text()
    assert not page.css("script, [src], link:not([href^='data:'])")

    headings = [node.text() for node in as_html(report(news, format="markdown", limit=3)).css("h1, h2")]
    assert headings[:4] == ["Top stories, 25 Feb – 2 Mar 2024", *(f"{s['rank']}. {s['label']}" for s in stories[:3])]
    assert headings[4:] == ["What flared up", "Words of the week"]


def test_the_report_speaks_the_language_asked_for(news):
    def first_line(accepted, **params):
        params["format"] = "markdown"
        reply = news.request("GET", "~/weeks/latest/report", params=params, headers={"Accept-Language": accepted})
        return reply.text.splitlines()[0]

    assert first_line("ja,en;q=0.8") == first_line("en", lang="ja") == "# 週間トップニュース 2024年2月25日〜3月2日"
    assert first_line("fr") == first_line("ja", lang="en") == "# Top stories, 25 Feb – 2 Mar 2024"


def test_a_report_with_nothing_in_it_says_why(service):
    service.add(service.articles[:5])
    for form in ("html", "markdown"):
        assert "not analysed yet" in report(service, format=form)
        assert "no articles in this period" in report(service, "2020-01-01", format=form)
    assert atom_entries(service) == []


def test_markup_in_articles_stays_text_in_the_report_and_the_feed(news):
    title = mark_up_everything(news)["headline"]["title"].strip()
    feed = ElementTree.fromstring(news.request("GET", "~/feed.atom").content)
    assert title in "".join(feed.itertext())
    assert {node.tag.partition("}")[2] for node in feed.iter()}.isdisjoint(["img", "script"])
    links = {node.attrib["href"] for node in feed.iter() if node.tag.endswith("}a")}
    html, markdown = (report(news, format=form, category=MARKUP) for form in ("html", "markdown"))
    for page in (LexborHTMLParser(html), as_html(markdown)):
        assert title in page.body.text()
        assert f"Section: {MARKUP}" in page.body.text()
        assert not page.css("img, em, script")
        assert {node.attributes["href"] for node in page.css("a")} == links
    assert links == {"https://news.example/a%20b%28c%29%22%27%3E%3C"}


def test_the_feed_has_what_atom_requires(news):
    reply = news.request("GET", "~/feed.atom")
    assert reply.headers["content-type"].startswith("application/atom+xml")
    feed = ElementTree.fromstring(reply.content)
    entries = feed.findall(f"{ATOM}entry")
    assert feed.findtext(f"{ATOM}author/{ATOM}name")
    assert feed.find(f"{ATOM}link[@rel='self']").attrib["href"] == str(reply.url)
    for node in (feed, *entries):
        assert [len(node.findall(ATOM + name)) for name in ("id", "title", "updated")] == [1, 1, 1]
        assert datetime.fromisoformat(node.findtext(f"{ATOM}updated")).tzinfo
    assert len({node.findtext(f"{ATOM}id") for node in entries}) == len(WEEKS) + len(news.items("~/bursts"))
    visitor = Visitor(news)
    for entry in atom_entries(news)[:4]:
        assert visitor.get(entry.link).status_code == 200


def test_a_revised_week_keeps_its_entry(news):
    news.sql("UPDATE week_revisions SET created_at = created_at - interval '1 hour'")
    before = {entry.id: entry.updated for entry in atom_entries(news)}
    news.call("PATCH", f"~/stories/{news.items('~/weeks/latest/stories')[0]['id']}", {"label": "新しい名前"})
    [revised] = [entry for entry in atom_entries(news) if entry.updated != before[entry.id]]
    assert revised.updated > before[revised.id]
    assert "新しい名前" in revised.content[0].value


def test_a_token_opens_its_feed_alone_until_it_is_revoked(news):
    news.call("PUT", "/v1/collections/other")
    created = news.call("POST", "~/feed-tokens", {"name": "政治部"})
    token, reader = created["token"], Visitor(news, key=None)

    def status(path, **options):
        return reader.get(f"/v1/collections/{path}", **options).status_code

    assert status(f"news/feed.atom?token={token}") == 200
    assert status(f"other/feed.atom?token={token}") == 403
    assert status("news/feed.atom") == status(f"news/feed.atom?token={news.new_key('read')}") == 401
    assert status(f"news/weeks/latest/report?token={token}") == 401
    assert status("news/articles", headers={"Authorization": f"Bearer {token}"}) == 401
    assert reader.post("/sign-in", key=token).status_code == 403

    assert token not in str(news.sql("SELECT * FROM atom_tokens")) + str(news.items("~/feed-tokens"))
    assert token not in hide_secrets(f"GET feed.atom?token={token} or {token}")
    assert news.request("DELETE", f"/v1/collections/other/feed-tokens/{created['id']}").status_code == 404
    news.call("DELETE", f"~/feed-tokens/{created['id']}")
    assert status(f"news/feed.atom?token={token}") == 401
