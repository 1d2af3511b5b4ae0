"""The dashboard as a browser meets it, without the browser, and the Atom feed as a reader does."""

import feedparser
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser

from tests.support.service import ADMIN_KEY

HOME = "/collections/news"
MARKUP = "<img src=x onerror=alert(1)>\"'</title></text></a>]]>&amp; [x](https://x.example) *y* {{ 7*7 }} %(z)s"


class Visitor:
    """In a path, `~` stands for the pages of the collection `news`."""

    def __init__(self, service, key=ADMIN_KEY, language="en"):
        self.http = TestClient(service.http.app, headers={"Origin": "http://testserver", "Accept-Language": language})
        if key:
            assert self.post("/sign-in", key=key).status_code == 303

    def get(self, path, **options):
        return self.http.get(path.replace("~", HOME), **options)

    def post(self, path, headers=None, **fields):
        return self.http.post(path.replace("~", HOME), data=fields, headers=headers, follow_redirects=False)

    def page(self, path):
        reply = self.get(path)
        assert reply.status_code == 200, (path, reply.text)
        return LexborHTMLParser(reply.text)

    def texts(self, path, selector):
        return [node.text().strip() for node in self.page(path).css(selector)]


def mark_up_everything(service):
    """Put markup in every article, past the reader, which would clean some of it. Gives the last week's top story."""
    urls = ["javascript:alert(1)", "data:text/html,x", "//x.example", "https://news.example/a b(c)\"'><"]
    fields = "title = title || :text || chr(11), body = body || :text, source = source || :text, category = :text"
    service.sql(f"UPDATE articles SET {fields}, url = (:urls ::text[])[1 + key % 4]", text=MARKUP, urls=urls)
    [story] = service.get("~/weeks/latest/stories", limit=1)["items"]
    service.call("PATCH", f"~/topics/{story['topic_id']}", {"label": MARKUP})
    return service.call("PATCH", f"~/stories/{story['id']}", {"label": MARKUP})


def report(service, week="latest", **params):
    reply = service.request("GET", f"~/weeks/{week}/report", params=params)
    assert reply.status_code == 200, reply.text
    return reply.text


def atom_entries(service):
    parsed = feedparser.parse(service.request("GET", "~/feed.atom").content)
    assert (parsed.version, parsed.bozo) == ("atom10", False)
    return parsed.entries
