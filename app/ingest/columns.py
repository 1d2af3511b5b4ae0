"""Which column holds which field, told from its name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

_WHEN = "(?:at|on|date|time|datetime|timestamp|dt|day|日|日時|日付|年月日|時刻|時間)"
_PUBLISHED = (
    "(?:first|web)?(?:pub|publish|published|publication|post|posted|release|released|issue|issued|"
    "初回公開|公開|配信|掲載|投稿|発行|発表|放送|出稿|リリース)"
)
_COLLECTED = "(?:scrp|scraped?|crawl|crawled|fetch|fetched|collected|retrieved|indexed|取得|収集)"

# For each role, patterns for the whole of a plain name, best first.
_NAMES = {
    "id": ("id", "guid|uuid|(?:entry|story)id"),
    "published_at": (
        "publishedat",
        f"{_PUBLISHED}(?:at|on|date|datetime|timestamp|dt|日|日時|日付|年月日)|datepublished|dateposted",
        "published|posted|issued|pub|公開|配信|掲載",
        "datetime|日時|日付時刻|日付時間",
        "date|dcdate|日付|日付け|年月日|日にち|dateoriginal|originaldate",
        "timestamp|ts|dt|epoch|unixtime|タイムスタンプ|seendate",
        f"(?:created?|作成){_WHEN}?|datecreated",
    ),
    "time": (f"{_PUBLISHED}(?:time|時刻|時間)", "time|時刻|時間|時分"),
    "title": (
        "title|タイトル",
        "headline|見出し?|主見出し?",
        "head|heading|webtitle|dctitle|titletext|題名|表題|標題|件名|題|記事名",
    ),
    "body": (
        "body|本文",
        "content|contents|contentencoded|contenttext|contenthtml|fulltext|bodytext|bodyhtml|maintext|全文|内容",
        "text|テキスト|article|story|html|記事|原稿|コンテンツ",
        "description|summary|abstract|lead|excerpt|snippet|概要|要約|要旨|サマリー?|リード文?|前文|説明|抜粋",
    ),
    "source": (
        "source|sourcename|媒体名?",
        "(?:media|outlet|publisher|publication|provider|newspaper|site)(?:name|jp|ja)?|"
        "メディア名?|配信元|配信社|提供元?|出典|出所|ソース|情報源|発行元|掲載[紙誌元]|掲載媒体|新聞[名社]?|紙名|サイト名?",
        "domain|sourcedomain|ドメイン",
    ),
    "url": ("url", "link|permalink|リンク先?(?:url)?", "(?:web|canonical|page|source)url|href|uri|アドレス"),
    "category": (
        "category|カテゴリー?名?",
        "(?:category|genre|section)(?:name|jp|ja)?|categories|ジャンル|分類|分野|セクション",
        "(?:category|genre)en|cat|面名?|掲載面",
    ),
    "updated": (f"(?:last|最終)?(?:updated?|modified|更新){_WHEN}?|date(?:modified|updated)|lastmod",),
    "collected": (f"{_COLLECTED}(?:at|on|date|datetime|日|日時|日付)?", f"{_COLLECTED}{_WHEN}"),
    "year": ("year|年",),
    "month": ("month|月",),
    "day": ("day|日",),
}
_PATTERNS = [(role, rank, re.compile(name)) for role, names in _NAMES.items() for rank, name in enumerate(names)]
_BRACKETS = re.compile(r"[(\[【][^()\[\]【】]*[)\]】]")
_ZONE_SUFFIX = re.compile(r"(?:utc|gmt|jst|iso)$")
_PREFIX = re.compile(r"article|news|post|item|記事の?|ニュース")
_LONGEST_NAME = 100

Columns = dict[str, list[str]]


def fold(name: str) -> str:
    """A name less its case, width and stray spaces."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_in_utc(name: str) -> bool:
    return bool(re.search(r"(?:utc|gmt)\W*$", fold(name[-_LONGEST_NAME:])))


def role_of(name: str) -> tuple[str, int] | None:
    """The role that a name suggests, and its rank among the names for that role."""
    # NULs between the letters mean UTF-16 read as something else.
    return _role_of(name) if len(name) <= _LONGEST_NAME and "\0" not in name else None


@lru_cache(maxsize=4096)
def _role_of(name: str) -> tuple[str, int] | None:
    folded = fold(name)
    plain = _ZONE_SUFFIX.sub("", re.sub(r"[\W_]", "", _BRACKETS.sub("", folded) or folded))
    prefix = _PREFIX.match(plain)
    for candidate in (plain, plain[prefix.end() :]) if prefix else (plain,):
        for role, rank, pattern in _PATTERNS:
            if pattern.fullmatch(candidate):
                return role, rank
    return None


def find_columns(names: Iterable[str], named: Mapping[str, str]) -> Columns:
    """For each role, the columns that could fill it, best first. What the user has `named` wins."""
    wanted = {field: fold(name) for field, name in named.items()}
    ranked: dict[str, list[tuple[int, str]]] = {}
    for name in names:
        fields = [field for field, folded in wanted.items() if folded == fold(name)]
        for field in fields:
            ranked.setdefault(field, []).append((0, name))
        if not fields and (role := role_of(name)) and role[0] not in wanted:
            ranked.setdefault(role[0], []).append((role[1], name))
    columns = {role: [name for _, name in sorted(found, key=lambda pair: pair[0])] for role, found in ranked.items()}
    if "published_at" not in columns and "published_at" not in wanted and not has_split_date(columns):
        for stand_in in ("day", "time"):
            if stand_in in columns:
                columns["published_at"] = columns.pop(stand_in)
                break
    return columns


def has_split_date(columns: Columns) -> bool:
    return "year" in columns and "month" in columns and "day" in columns


def has_date(columns: Columns) -> bool:
    return "published_at" in columns or has_split_date(columns)


def has_text(columns: Columns) -> bool:
    return "title" in columns or "body" in columns
