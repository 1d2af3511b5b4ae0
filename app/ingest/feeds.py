"""RSS, Atom and WordPress exports."""

import re

from app.errors import Invalid
from app.ingest import limits
from app.ingest.confined import parsed
from app.ingest.records import Report
from app.ingest.streams import UNDECODABLE, TextFile
from app.ingest.types import Record

_PROLOG = re.compile(r"(?:[^<]++|<!--.*?(?:-->|\Z)|<[!?])*+", re.S)
_ROOT = re.compile(r"<((?:\w+:)?(?:rss|feed|RDF))[\s>]")
_ITEM_END = re.compile(r"</(?:item|entry)\s*+>")
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:#(\d++);|#[xX]([0-9a-fA-F]++);|\w++;)?", re.S)
_ADVICE = "Check that it is well-formed XML, or export fewer items at a time."


def feed_records(file: TextFile, report: Report) -> list[Record]:
    text = file.whole(limits.MAX_FEED_BYTES, "a feed")
    document, root = _from_root(text)
    data = _CDATA_OR_AMPERSAND.sub(_mend_ampersand, document.replace(UNDECODABLE, "\ufffd")).encode()
    with parsed("app.ingest.feed_parser", data, "feed", _ADVICE) as (feed, _):
        items = feed["items"]
    report.format = "wordpress" if feed["wordpress"] else "atom" if "feed" in root else "rss"
    has_bad_bytes = UNDECODABLE in document
    records: list[Record] = [
        (number, file.undecodable if has_bad_bytes and "\ufffd" in "".join(filter(None, item.values())) else item)
        for number, item in enumerate(items, 1)
        if item
    ]
    if skipped := len(items) - len(records):
        report.note(
            f"Items that are not public posts, such as drafts, pages and attachments, were left out: {skipped}."
        )
    if feed["well_formed"]:
        return records
    whole = len(_ITEM_END.findall(document))
    if f"</{root}" not in document:
        records = [record for record in records if record[0] <= whole]
        records.append((whole + 1, "the feed is cut short, so nothing from here on was read"))
    elif len(items) < whole:
        records.append((len(items) + 1, f"the XML is not well-formed, and {whole - len(items)} of its items were lost"))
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
    return text[start:], root[1]


def _mend_ampersand(match: re.Match[str]) -> str:
    """feedparser reads a bare Q&A as Q&A; and fails on an emoji that is written as two surrogates."""
    if match[0] == "&":
        return "&amp;"
    code = int((match[1] or match[2] or "0")[:12], 16 if match[2] else 10)
    return "" if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF else match[0]
