"""A fictional stream of Japanese news: everyday stories, with a few big events planted among them."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import cache
from importlib import resources
from random import Random
from typing import Any

JAPAN = timezone(timedelta(hours=9))
DAYS = 70
OUTLETS = ("あけぼの新聞", "日報みなと", "やまなみ通信", "テレビ若潮", "東雲タイムス", "ニュースこもれび")
# Most everyday stories run in one outlet, and a few are wire copy that several reprint.
OUTLET_COUNTS, OUTLET_COUNT_WEIGHTS = (1, 2, 3), (95, 4, 1)
WEEKEND_SHARE = 0.75

Events = list[tuple[str, dict[str, Any]]]  # each with the prefix of its articles' ids


@dataclass(frozen=True)
class PlantedEvent:
    """Its articles' ids start with `id_prefix`, and each one's body holds `keyword`."""

    name: str
    keyword: str
    id_prefix: str
    first_day: date
    peak_day: date
    last_day: date


def planted_events(last_day: date, days: int = DAYS) -> list[PlantedEvent]:
    """The big events that begin within those days, oldest first."""
    events = []
    for prefix, event in _events("events", "event"):
        if event["days_ago"] < days:
            first = last_day - timedelta(event["days_ago"])
            counts = [coverage["articles"] for coverage in event["days"]]
            peak, last = first + timedelta(counts.index(max(counts))), first + timedelta(len(counts) - 1)
            events.append(PlantedEvent(event["name"], event["keyword"], prefix, first, peak, last))
    return events


def demo_articles(
    last_day: date, days: int = DAYS, per_day: int = 60, seed: int = 0, *, full: bool = False
) -> list[dict[str, str]]:
    """Articles as the API takes them, oldest first: `per_day` everyday ones on a weekday, plus the events'.

    `full` adds minor events and more kinds of everyday news, for people to read.
    """
    files = ("background", "minor") if full else ("background",)
    stories = [(name, story) for file in files for name, group in _material(file)["stories"].items() for story in group]
    events = _events("events", "event") + (_events("minor", "minor") if full else [])
    events = [(prefix, event) for prefix, event in events if event["days_ago"] < days]
    articles = []
    for days_ago in range(days):
        day = last_day - timedelta(days_ago)
        random = Random(f"{seed} {days_ago}")
        count = round(per_day * (WEEKEND_SHARE if day.weekday() >= 5 else 1))
        drafts = [*_event_news(random, events, days_ago), *_everyday_news(random, stories, count)]
        for number, (prefix, article) in enumerate(drafts):
            name = f"{prefix}{day:%Y%m%d}-{number:03}"
            moment = datetime.combine(day, time(random.randrange(5, 24), random.randrange(60)), JAPAN)
            url = f"https://news.example/{name}"
            articles.append({"id": name, "published_at": moment.isoformat(), **article, "url": url})
    return sorted(articles, key=lambda article: (article["published_at"], article["id"]))


def _event_news(random: Random, events: Events, days_ago: int) -> Iterator[tuple[str, dict[str, str]]]:
    for prefix, event in events:
        age = event["days_ago"] - days_ago
        if 0 <= age < len(event["days"]):
            coverage = event["days"][age]
            titles = sorted({title for headline in coverage["headlines"] for title in _wordings(headline)})
            outlets = random.sample(OUTLETS, len(OUTLETS))
            for number, title in enumerate(random.sample(titles, coverage["articles"])):
                body = _reword(random, "".join(coverage["lead"]))
                source = outlets[number % len(outlets)]
                yield prefix, {"title": title, "body": body, "source": source, "category": event["category"]}


def _everyday_news(
    random: Random, stories: list[tuple[str, list[str]]], count: int
) -> list[tuple[str, dict[str, str]]]:
    articles: list[tuple[str, dict[str, str]]] = []
    while len(articles) < count:
        category, story = random.choice(stories)
        headline, *lead = _fill_in(random, story)
        article = {"title": _reword(random, headline), "body": _reword(random, "".join(lead)), "category": category}
        for source in random.sample(OUTLETS, random.choices(OUTLET_COUNTS, OUTLET_COUNT_WEIGHTS)[0]):
            articles.append(("news-", article | {"source": source}))
    return articles[:count]


def _fill_in(random: Random, story: list[str]) -> list[str]:
    names = {slot: random.choice(words.split()) for slot, words in _material("background")["words"].items()}

    def value(slot: re.Match[str]) -> str:
        return names.get(slot[1]) or str(random.randint(*map(int, slot[1].split("-"))))

    return [re.sub(r"\{(.+?)\}", value, line) for line in story]


def _wordings(template: str) -> list[str]:
    choice = re.search(r"\[(.+?)\]", template)
    if not choice:
        return [template]
    endings = _wordings(template[choice.end() :])
    return [template[: choice.start()] + option + ending for option in choice[1].split("|") for ending in endings]


def _reword(random: Random, template: str) -> str:
    return random.choice(_wordings(template))


def _events(file: str, prefix: str) -> Events:
    return [(f"{prefix}{number:02}-", event) for number, event in enumerate(_material(file)["events"], 1)]


@cache
def _material(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files("app.cli").joinpath(f"demo_{name}.toml").read_text("utf-8"))
