"""HTML to text. Plain text passes unchanged."""

import html
import re
from html.entities import html5

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|h[1-6]|"
    "header|hr|html|li|main|nav|ol|p|pre|section|summary|table|td|th|tr|ul"
)
_INLINE = "a|b|big|cite|code|del|em|font|i|ins|mark|q|rb|rp|rt|ruby|s|small|span|strong|sub|sup|time|u"
_UNSEEN = "iframe|noscript|script|style|svg|template|title"

# An opening tag alone proves little: a<b and c>d is arithmetic.
_IS_HTML = re.compile(
    rf"</(?:{_BLOCKS}|{_INLINE}|{_UNSEEN})\s*+>|<(?:br|hr)\s*+/?>|^\s*+<(?:p|div)>|<!--\s|<!doctype html"
    rf"|<(?:{_BLOCKS}|{_INLINE}|{_UNSEEN}|img)\s++[a-z-]++=",
    re.I,
)
_ENTITY = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,30};)")

# One pass with no tree, as an HTML5 tree builder takes quadratic time on deeply nested tags.
_TAG_END = r"""(?:=\s*+"[^"]{0,2000}+"|=\s*+'[^']{0,2000}+'|[^<>])*+(?:>|\Z|(?=<))"""
_MARKUP = re.compile(
    r"<(?:!--.*?(?:-->|\Z)"
    rf"|({_UNSEEN})(?=[\s>]){_TAG_END}(?<!/>).*?(?:</\1\s*+>|\Z)"
    rf"|r[tp](?=[\s>]).*?(?=</r[tp]\s*+>|</ruby|<rb|\Z)"
    rf"|/?(?P<block>{_BLOCKS})(?=[\s/>]){_TAG_END}"
    rf"|!\[CDATA\[|[/!?]?(?a:[a-z][\w:-]*+)(?=[\s/>]|\Z){_TAG_END})",
    re.I | re.S,
)
_MARKDOWN = re.compile(r"!\[[^\[\]\n]*+\]\([^()\s]*+\)|\[([^\[\]\n]*+)\]\(https?://[^()\s]*+\)|^#{1,6} ", re.M)
_SPACES = re.compile(r"[ \t\r\f\xa0]{2,}|[\t\r\f\xa0]")


def to_text(text: str) -> str:
    """The text of what may be HTML, less scripts, styles, comments and ruby readings."""
    if "<" in text and _IS_HTML.search(text):
        text = _MARKUP.sub(lambda tag: "\n" if tag["block"] else "", text)
        # Scrapers wrap the HTML that they extract in Markdown headings and links.
        text = _SPACES.sub(" ", _decode_entities(_MARKDOWN.sub(r"\1", text)))
        return "\n".join(line.strip(" ") for line in text.split("\n") if line.strip())
    return _decode_entities(text)


def _decode_entities(text: str) -> str:
    # html.unescape alone would also turn the &copy of ?a=1&copy=2 into a sign.
    return _ENTITY.sub(lambda m: html.unescape(m[0]) if m[1][0] == "#" else html5.get(m[1], m[0]), text)
