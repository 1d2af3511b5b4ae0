"""Article ids: the client's own, or derived so that a repeat never doubles and two articles never merge."""

import re
import unicodedata
from datetime import datetime

from xxhash import xxh3_128_hexdigest

from app.ingest.limits import MAX_ID_CHARS
from app.ingest.types import BadRow

_URL = re.compile(r"(?:https?://|//|(?=[\w-]+\.[\w.-]+/))([^/?#\s]+)([^?#]*)(?:\?([^#]*))?(#.*)?", re.I | re.S)
_TRACKING = re.compile(r"utm_\w+=|(?:fbclid|gclid|yclid)=|(?:ref|source|from)=rss$")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def own_id(text: str) -> str:
    if len(text) > MAX_ID_CHARS:
        raise BadRow(f"the id is longer than the limit of {MAX_ID_CHARS} characters")
    if text in (".", "..") or (not text.isprintable() and _CONTROL.search(text)):
        raise BadRow(f"the id {text!r} cannot be part of a URL")
    return text


def id_from_url(url: str) -> str | None:
    """None when the URL does not name one page, as with a site's front page or a dash."""
    match = _URL.fullmatch(url)
    if not match:
        return None
    host, path, query, fragment = match.groups("")
    if query:
        query = "&".join(part for part in query.split("&") if not _TRACKING.match(part))
    path = path.rstrip("/")
    return _digest(f"{host.lower()}{path}?{query}{fragment}") if path or query or fragment else None


def id_from_content(published_at: datetime, title: str | None, body: str | None, source: str | None) -> str:
    content = f"{published_at.timestamp():.0f}\0{(title or '').strip()}\0{(body or '').strip()}\0{source or ''}"
    return _digest(unicodedata.normalize("NFC", content))


def id_from_guid(guid: str, link: str) -> str | None:
    """A feed's guid may be as plain as 123, which is unique only on its own site."""
    if guid.lower().startswith(("http://", "https://")):
        return id_from_url(guid)
    site = _URL.fullmatch(link)
    return _digest(f"{site[1].lower() if site else link}\0{guid}")


def _digest(text: str) -> str:
    return xxh3_128_hexdigest(text.encode())[:24]
