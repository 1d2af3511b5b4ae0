"""One article to a text file, as in the livedoor news corpus: URL, date, title, then the body."""

import re
from pathlib import PurePosixPath

from app.ingest.limits import MAX_LINE_BYTES
from app.ingest.streams import UNDECODABLE, TextFile
from app.ingest.types import Record

_START = re.compile(r"\s*+https?://[^\s,;]++[ \t]*+(?:\r\n?|\n)(?!https?://)[^\r\n]{0,20}\d")


def is_text_article(head: str) -> bool:
    return bool(_START.match(head))


def text_article(file: TextFile, path: str) -> Record:
    """The folder that holds the file names its outlet."""
    text = file.whole(MAX_LINE_BYTES, "a text file of one article")
    if UNDECODABLE in text:
        return 1, file.undecodable
    url, date, title, body, *_ = *re.sub(r"\r\n?", "\n", text).strip().split("\n", 3), "", "", ""
    source = PurePosixPath(path.replace("\\", "/")).parent.name or None
    return 1, {"url": url, "published_at": date, "title": title.strip(), "body": body.strip("\n"), "source": source}
