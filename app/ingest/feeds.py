"""RSS, Atom and WordPress exports."""

import io
import re
from collections.abc import Iterator
from typing import Any

import feedparser

from app.errors import Invalid, TooLarge
from app.ingest import limits
from app.ingest.identity import id_from_guid
from app.ingest.records import Report
from app.ingest.streams import UNDECODABLE, TextFile
from app.ingest.types import Record

_PROLOG = re.compile(r"(?:[^<]++|<!--.*?-->|<[!?])*+", re.S)
_ROOT = re.compile(r"<((?:\w+:)?(?:rss|feed|RDF))[\s>]")
_REFERENCE = re.compile(r"&#(?:(\d++)|[xX]([0-9a-fA-F]++));?")
_NOT_A_POST = re.compile(r"attachment|page|revision|nav_menu_item|custom_css|(?:wp|wpcf7|acf|mw)[_-].*")


def feed_records(file: TextFile, report: Report) -> list[Record]:
    text = file.whole(limits.MAX_FEED_BYTES, "a feed")
    document, root = _from_root(text)
    feed = _parse(document.replace(UNDECODABLE, "\ufffd"))
    report.format = "wordpress" if "wp_wxr_version" in feed.feed else "atom" if "feed" in root else "rss"
    has_bad_bytes = UNDECODABLE in document
    records: list[Record] = []
    for number, entry in enumerate(feed.entries, 1):
        if _is_published(entry):
            record = _record(entry, feed.feed.get("title"))
            damaged = has_bad_bytes and "\ufffd" in "".join(filter(None, record.values()))
            records.append((number, file.undecodable if damaged else record))
    if skipped := len(feed.entries) - len(records):
        report.note(
            f"Items that are not public posts, such as drafts, pages and attachments, were left out: {skipped}."
        )
    if feed.bozo and f"</{root}" not in document:
        whole = document.count("</item>") + document.count("</entry>")
        records = [record for record in records if record[0] <= whole]
        records.append((whole + 1, "the feed is cut short, so nothing from here on was read"))
    return records


def _from_root(text: str) -> tuple[str, str]:
    """The document less its prolog, and the root's name. With no DTD there is no entity to expand or fetch."""
    prolog = _PROLOG.match(text)
    start = prolog.end() if prolog else 0
    if text.find("<!ENTITY", 0, start) >= 0:
        raise Invalid("The XML declares entities, which are never expanded. Remove its DOCTYPE.", code="xml_entities")
    root = _ROOT.match(text, start)
    if not root:
        raise Invalid(
            "The file is a web page or other XML, not RSS, Atom or a WordPress export. Send the site's feed instead.",
            code="not_a_feed",
        )
    if text.count("<") > limits.MAX_FEED_TAGS:
        raise TooLarge(f"The feed has more tags than the limit of {limits.MAX_FEED_TAGS:,}.", code="document_too_large")
    return text[start:], root[1]


def _parse(document: str) -> Any:
    # A stream, never a string, which feedparser would try as a URL or a file name.
    stream = io.BytesIO(_REFERENCE.sub(_drop_if_no_character, document).encode())
    try:
        return feedparser.parse(
            stream,
            response_headers={"content-type": "application/xml; charset=utf-8"},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except Exception as error:  # its fallback for ill-formed XML fails in many ways
        raise Invalid("The feed is not well-formed XML.", code="damaged_file") from error


def _drop_if_no_character(reference: re.Match[str]) -> str:
    """Some feeds write an emoji as two surrogates, on which feedparser fails."""
    code = int((reference[1] or reference[2])[:12], 10 if reference[1] else 16)
    return "" if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF else reference[0]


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
