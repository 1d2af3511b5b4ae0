"""Runs confined: a feed in UTF-8, with no prolog, to its items."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import feedparser

from app.ingest.confined import serve
from app.ingest.identity import id_from_guid

_NOT_A_POST = re.compile(r"attachment|page|revision|nav_menu_item|custom_css|(?:wp|wpcf7|acf|mw)[_-].*")


def parse_feed(data: bytes, _folder: Path) -> dict[str, Any]:
    """An item that is not a public post is None."""
    feed = feedparser.parse(
        io.BytesIO(data),  # never bytes or a string, which feedparser would try as a URL or a file name
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    outlet = feed.feed.get("title")
    items = [_record(entry, outlet) if _is_published(entry) else None for entry in feed.entries]
    return {"items": items, "wordpress": "wp_wxr_version" in feed.feed, "well_formed": not feed.bozo}


def _is_published(entry: Any) -> bool:
    return (
        entry.get("wp_status", "publish") == "publish"
        and not entry.get("wp_post_password")
        and not _NOT_A_POST.fullmatch(str(entry.get("wp_post_type")))
    )


def _record(entry: Any, outlet: Any) -> dict[str, Any]:
    guid, link = _first(entry.get("id")), _first(entry.get("link"))
    source = entry.get("source")
    tags = [tag for tag in entry.get("tags", ()) if isinstance(tag, dict) and tag.get("scheme") != "post_tag"]
    contents = [content.get("value") for content in entry.get("content", ()) if isinstance(content, dict)]
    return {
        "id": guid and id_from_guid(guid, link or _first(outlet) or ""),
        # RSS 1.0's dc:date arrives as `updated`.
        "published_at": _first(entry.get("published"), dict.get(entry, "updated"), entry.get("wp_post_date")),
        "title": _first(entry.get("title")),
        "body": _first(max(_texts(contents), key=len, default=None), entry.get("summary")),
        "source": _first(source.get("title") if isinstance(source, dict) else None, outlet),
        "url": link,
        "category": _first(*(tag.get("label") or tag.get("term") for tag in tags)),
    }


def _texts(values: Any) -> Iterator[str]:
    return (value for value in values if isinstance(value, str) and value.strip())


def _first(*values: Any) -> str | None:
    return next(_texts(values), None)


if __name__ == "__main__":
    serve(parse_feed)
