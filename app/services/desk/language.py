"""Japanese and English. Templates are written in English, and `ja.toml` holds each phrase's Japanese."""

import tomllib
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Literal, cast, get_args

LanguageCode = Literal["en", "ja"]
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = {"en": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"), "ja": tuple("月火水木金土日")}


@cache
def japanese() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("ja.toml").read_text("utf-8"))


def preferred_language(accept_language: str | None) -> LanguageCode:
    """The best of the languages that an Accept-Language header names, or else English."""
    offers = []
    for offer in (accept_language or "").lower().split(","):
        tag, _, weight = offer.replace(" ", "").partition(";q=")
        code, quality = tag.partition("-")[0], float(weight) if weight.replace(".", "", 1).isdecimal() else 1.0
        if code in get_args(LanguageCode) and quality:
            offers.append((quality, cast(LanguageCode, code)))
    return max(offers, key=lambda offer: offer[0])[1] if offers else "en"


@dataclass(frozen=True)
class Language:
    code: LanguageCode

    def gettext(self, phrase: str) -> str:
        return japanese().get(phrase, phrase) if self.code == "ja" else phrase

    def ngettext(self, one: str, many: str, number: int) -> str:
        return one if number == 1 and self.code == "en" else self.gettext(many)

    def weekday(self, day: date) -> str:
        return _WEEKDAYS[self.code][day.weekday()]

    def month(self, day: date) -> str:
        return f"{day.year}年{day.month}月" if self.code == "ja" else f"{_MONTHS[day.month - 1]} {day.year}"

    def short_month(self, day: date) -> str:
        return f"{day.month}月" if self.code == "ja" else _MONTHS[day.month - 1][:3]

    def short_day(self, day: date) -> str:
        return f"{day.month}月{day.day}日" if self.code == "ja" else f"{day.day} {self.short_month(day)}"

    def day(self, day: date) -> str:
        short, weekday = self.short_day(day), self.weekday(day)
        return f"{short}（{weekday}）" if self.code == "ja" else f"{weekday} {short}"

    def full_day(self, day: date) -> str:
        return f"{day.year}年{self.day(day)}" if self.code == "ja" else f"{self.day(day)} {day.year}"

    def moment(self, time: datetime) -> str:
        return f"{self.full_day(time)} {time:%H:%M}"

    def span(self, first: date, last: date) -> str:
        start, end, same_year = self.short_day(first), self.short_day(last), first.year == last.year
        if self.code == "ja":
            rest = "" if first == last else f"〜{end}" if same_year else f"〜{last.year}年{end}"
            return f"{first.year}年{start}{rest}"
        lead = "" if first == last else f"{start} – " if same_year else f"{start} {first.year} – "
        return f"{lead}{end} {last.year}"

    def week(self, first: date) -> str:
        return self.span(first, first + timedelta(6))
