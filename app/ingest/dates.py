"""Dates as people write them. Nothing is guessed: a value with two readings is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from app.ingest.limits import EARLIEST_YEAR, MAX_DAYS_AHEAD
from app.ingest.types import DateOrder

_LONGEST_DATE = 100
_WIDEST_OFFSET = timedelta(hours=15)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_YEAR_BEFORE_ERA = {"令": 2018, "r": 2018, "平": 1988, "h": 1988, "昭": 1925, "s": 1925, "大": 1911, "t": 1911}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = "月火水木金土日"
# CST and IST are left out: each names several zones.
_ZONE_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "jst": 9, "kst": 9, "日本時間": 9, "cet": 1, "cest": 2}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

_DASHES = str.maketrans("‐‑–—―−ー", "-------")
_KANJI_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_KANJI_NUMBER = re.compile("[〇一二三四五六七八九十]+")
_WEEKDAY = re.compile(r"\(([月火水木金土日])(?:曜日?)?(?:・祝)?\)|([月火水木金土日])曜日?")
_NOISE = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|\bat\b|(?<=\d)(?:st|nd|rd|th)\b|西暦|^'|,"
    r"|(?:配信|公開|掲載|投稿|更新)(?:日時?)?(?: ?:)?|頃|ごろ|付け?|[朝夕]刊"
)
_CLOCK = re.compile(
    r"t?(?P<before>午前|午後|am|pm)? ?(?<!\d)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:\.(?P<fraction>\d+))?)?"
    r"|時 ?(?:(?P<fun>\d\d?)分? ?(?:(?P<byou>\d\d?)秒)?|(?P<half>半))?|(?= ?[ap]\.?m\b))"
    r" ?(?P<after>午前|午後|[ap]\.?m\b\.?)?"
)
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?: ?[(\[].*[)\]]| [a-z]+)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[t _-]?(\d\d)(\d\d)(\d\d)?(z|[+-]\d{4})?)?(?:\.0)?")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_ERA = re.compile(r"(令和?|平成?|昭和?|大正?|[rhst])\.? ?(元|\d\d?)(?!\d)")
_MONTH_DAY = r"(\d\d?) ?[-/.月 ] ?(\d\d?) ?[日.]?"
_YEAR_FIRST = re.compile(r"(\d{4}) ?(?:年? ?\([^()]*\) ?年?|[-/.年 ]) ?" + _MONTH_DAY)
_YEARLESS = re.compile(_MONTH_DAY)
_ANY_ORDER = re.compile(r"(\d\d?)[-/.年](\d\d?)[-/.月](\d{4}|\d\d?)日?")
_DAY_MONTH_NAME = re.compile(r"(?P<day>\d\d?)\.?[- /]?(?P<month>[a-z]{3})[a-z]*\.?[- /]?(?P<year>\d{4}|\d\d)")
_MONTH_NAME_DAY = re.compile(r"(?P<month>[a-z]{3})[a-z]*\.?[- /]?(?P<day>\d\d?)[- /](?P<year>\d{4}|\d\d)")


class BadDate(ValueError):
    """The message completes a sentence that begins with the value."""

    def __init__(self, reason: str = "is not a date; write it as 2024-02-04 or 2024-02-04T09:30:00+09:00") -> None:
        super().__init__(reason)


class AmbiguousDate(BadDate):
    def __init__(self) -> None:
        super().__init__(
            "can be read in more than one way, as day and month cannot be told apart; give their order "
            "with `date_order` (--date-order): dmy, mdy or ymd"
        )


class _Parts(NamedTuple):
    day: str
    weekday: int | None
    clock: timedelta | None
    zone: tzinfo | None


class DateReader:
    """Reads the dates of one file."""

    def __init__(self, order: DateOrder | None) -> None:
        self.order = order
        self._latest = datetime.now(UTC) + timedelta(days=MAX_DAYS_AHEAD)
        self._safe_years = range(EARLIEST_YEAR, self._latest.year - 1)

    def read(self, text: str, collected: str | None = None) -> datetime:
        """Naive if the text names no zone. `collected`, when the row was gathered, supplies a missing year."""
        try:
            # fromisoformat would also take some epoch times, as dates in the 1700s.
            return datetime.fromisoformat(text) if text[4:5] == "-" else self._read_written(text, collected)
        except BadDate:
            raise
        except ValueError:
            return self._read_written(text, collected)

    def check(self, moment: datetime) -> None:
        if (offset := moment.utcoffset()) and abs(offset) > _WIDEST_OFFSET:
            raise BadDate("has an offset that no time zone has")
        if moment.year in self._safe_years:
            return
        if moment.year < EARLIEST_YEAR:
            raise BadDate(f"is before {EARLIEST_YEAR}")
        if moment > self._latest:
            raise BadDate(f"is more than {MAX_DAYS_AHEAD} days in the future")

    def _read_written(self, text: str, collected: str | None) -> datetime:
        text = _tidy(text)
        try:
            if match := _COMPACT.fullmatch(text):
                year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
                return datetime(year, month, day, hour, minute, second, tzinfo=_zone(match[7] or ""))
            if _NUMBER.fullmatch(text) and not _YEARLESS.fullmatch(text):
                return _from_number(float(text))
            parts = _split(text)
            if match := _YEARLESS.fullmatch(parts.day):
                midnight = self._supply_year(int(match[1]), int(match[2]), parts.weekday, collected)
            else:
                midnight = _day(parts.day, self.order)
            return (midnight + (parts.clock or timedelta())).replace(tzinfo=parts.zone)
        except BadDate:
            raise
        except (ValueError, OverflowError):
            raise BadDate("is not a real date") from None

    def _supply_year(self, month: int, day: int, weekday: int | None, collected: str | None) -> datetime:
        if collected:
            # A day's grace, as the collector's clock may be in another zone.
            latest = self.read(collected).date() + timedelta(days=1)
            found = datetime(latest.year - ((month, day) > (latest.month, latest.day)), month, day)
            if weekday in (None, found.weekday()):
                return found
        raise BadDate("has no year; add the year to the column")


def with_time(day: datetime, text: str) -> datetime | None:
    """`day` at the time in a cell of its own, or None if the cell holds no time."""
    with suppress(ValueError, OverflowError):
        text = _tidy(text)
        if re.fullmatch(r"0\.\d+", text):  # Excel's fraction of a day
            return day + timedelta(seconds=round(float(text) * 86400))
        if match := re.fullmatch(r"(\d\d?)(\d\d)(\d\d)?", text) if len(text) != 5 else None:
            text = ":".join(match.groups("0"))
        parts = _split(text)
        if parts.clock is not None:
            return (day + parts.clock).replace(tzinfo=parts.zone or day.tzinfo)
    return None


def looks_like_date(text: str) -> bool:
    with suppress(BadDate):
        return bool(possible_orders(text) or DateReader(None).read(text))
    return False


def possible_orders(text: str) -> set[DateOrder]:
    """The orders in which a date such as 03/04/2024 makes sense. Empty for dates of other shapes."""
    try:
        return set(_readings(_split(_tidy(text)).day))
    except ValueError:
        return set()


def _tidy(text: str) -> str:
    if len(text) > _LONGEST_DATE:
        raise BadDate
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_DASHES).replace("正午", " 12:00")
        text = _KANJI_NUMBER.sub(_arabic, text)
    return " ".join(text.lower().split())


def _arabic(number: re.Match[str]) -> str:
    tens, ten, units = number[0].translate(_KANJI_DIGITS).partition("十")
    return (tens or "1") + (units or "0") if ten else tens


def _split(text: str) -> _Parts:
    weekday = None
    if match := _WEEKDAY.search(text):
        weekday = _WEEKDAYS.index(match[1] or match[2])
        text = text.replace(match[0], " ")
    text = " ".join(_NOISE.sub(" ", text).split())
    match = _CLOCK.search(text)
    if not match:
        return _Parts(text, weekday, None, None)
    day, rest = text[: match.start()].strip(" -_"), text[match.end() :].strip()
    if year := re.search(r"(?:^| )((?:19|20)\d\d)$", rest):  # Sun Feb 4 00:30:00 JST 2024
        day, rest = f"{day} {year[1]}", rest[: year.start()]
    elif not day and len(rest) >= 8 and rest[0].isdigit():  # 9:30 2024/2/4
        day, rest = rest, ""
    return _Parts(day, weekday, _clock(match), _zone(rest))


def _clock(match: re.Match[str]) -> timedelta:
    hour = int(match["hour"])
    minute = 30 if match["half"] else int(match["minute"] or match["fun"] or 0)
    second = int(match["second"] or match["byou"] or 0)
    # Broadcasters count the small hours on from the evening: 25:30 is 1:30 the next day.
    if hour > 29 or minute > 59 or second > 60:
        raise BadDate("has an impossible time of day")
    half_day = match["before"] or match["after"]
    if half_day and hour <= 12:
        hour = hour % 12 + (12 if half_day == "午後" or half_day[0] == "p" else 0)
    return timedelta(0, hour * 3600 + minute * 60 + second, int((match["fraction"] or "").ljust(6, "0")[:6]))


@lru_cache(maxsize=64)
def _zone(text: str) -> tzinfo | None:
    if not text:
        return None
    if (name := text.strip("()[] ")) in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    if name == "asia/tokyo":
        return ZoneInfo("Asia/Tokyo")
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    raise BadDate(f"ends in {text!r}, which is not a known time zone; write an offset such as +09:00")


def _from_number(number: float) -> datetime:
    if 20_000 <= number < 80_000:  # Excel's count of days, from 1954
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 <= number / per_second < 10**10:  # from 1973
            return datetime.fromtimestamp(number / per_second, UTC)
    raise BadDate


@lru_cache(maxsize=4096)
def _day(text: str, order: DateOrder | None) -> datetime:
    if match := _ERA.match(text):
        text = f"{_YEAR_BEFORE_ERA[match[1][0]] + int(match[2].replace('元', '1'))}{text[match.end() :]}"
    if match := _YEAR_FIRST.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return datetime(int(match[1]), int(match[2]), int(match[3]))
    if (match := _DAY_MONTH_NAME.fullmatch(text) or _MONTH_NAME_DAY.fullmatch(text)) and match["month"] in _MONTHS:
        return datetime(_full_year(match["year"]), _MONTHS.index(match["month"]) + 1, int(match["day"]))
    readings = _readings(text)
    if order in readings:
        return readings[order]
    if not readings:
        raise BadDate
    if order:
        raise BadDate(f"is not a date in the order {order}")
    if len(set(readings.values())) > 1:
        raise AmbiguousDate
    return next(iter(readings.values()))


def _readings(text: str) -> dict[DateOrder, datetime]:
    match = _ANY_ORDER.fullmatch(text)
    if not match:
        return {}
    first, middle, last = match.groups()
    orders: dict[DateOrder, tuple[str, str, str]] = {}
    if len(last) > 1 and "年" not in text:
        orders = {"dmy": (last, middle, first), "mdy": (last, first, middle)}
    # A single digit would be a year of some era.
    if len(first) == 2 and len(last) < 4:
        orders["ymd"] = (first, middle, last)
    readings = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError):
            readings[order] = datetime(_full_year(year), int(month), int(day))
    return readings


def _full_year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    year = 2000 + int(digits)
    return year if year <= date.today().year + 1 else year - 100
