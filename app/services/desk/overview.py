"""The reads that only pages need, such as which period, topics and peaks to show when the reader names none."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Literal

from sqlalchemy import Connection, func, select

from app.db.bulk import among
from app.db.tables import alarms, days
from app.services.articles import Article, by_keys
from app.services.collections import Collection
from app.services.paging import EVERYTHING, Page
from app.services.results.bursts import Burst, bursts_by_id
from app.services.results.ranking import ranked_weeks
from app.services.results.stories import Story, describe
from app.services.results.topics import HistoryDay, Topic
from app.services.schema import ALL_DAYS, FIRST_DAY, LAST_DAY, Period
from app.services.sections import EVERY_SECTION, Section, count_of, in_section

Measure = Literal["burst", "score"]
WORDS_A_WEEK, TOPICS_SHOWN = 8, 3


@dataclass(frozen=True)
class WeekOfWords:
    week: date
    articles: int
    words: list[str]
    new: set[str]


class LabelledDay(HistoryDay):
    topic_id: int
    label: str


def newest_day(db: Connection, collection: Collection, period: Period = ALL_DAYS) -> date:
    """The period's last day with articles. An article that is dated ahead does not count while there are others."""
    today, day = collection.settings.today(), days.c.day
    newest = func.coalesce(func.max(day).filter(day <= today), func.min(day))
    found = db.scalar(
        select(newest).where(days.c.collection_id == collection.id, days.c.articles > 0, period.holds(day))
    )
    return found or min(max(today, period.first), period.last)


def shown_period(
    db: Connection, collection: Collection, asked: Period, length: int, focus: date | None = None
) -> Period:
    """Open ends are closed at the newest day and `length` days before it, or else around `focus`."""
    last = newest_day(db, collection, asked) if asked.last == LAST_DAY else asked.last
    if focus and asked == ALL_DAYS and (last - focus).days >= length:
        last = focus + timedelta(length // 2)
    return Period(max(FIRST_DAY, last - timedelta(length - 1)) if asked.first == FIRST_DAY else asked.first, last)


def peaks(
    db: Connection,
    collection: Collection,
    period: Period,
    count: int,
    topic_ids: Sequence[int] | None = None,
    section: Section = EVERY_SECTION,
    measure: Measure = "score",
) -> list[Burst]:
    """The strongest flare-ups, each by its strongest day, in order of time."""
    query = select(*alarms.c["id", "episode_id"]).order_by(alarms.c[measure].desc(), alarms.c.id)
    query = query.where(alarms.c.collection_id == collection.id, period.holds(alarms.c.day))
    if topic_ids is not None:
        query = query.where(among(alarms.c.topic_id, topic_ids))
    if conditions := in_section(collection.settings, section):
        query = query.where(count_of(alarms.c.article_keys, *conditions) > 0)
    by_episode: dict[int, int] = {}
    for alarm_id, episode_id in db.execute(query.where(~alarms.c.withdrawn, ~alarms.c.hidden)):
        by_episode.setdefault(episode_id, alarm_id)
    strongest = bursts_by_id(db, collection, list(by_episode.values())[:count], section)
    return sorted(strongest, key=lambda alarm: alarm.day)


def words_by_week(collection: Collection, history: Sequence[HistoryDay]) -> list[WeekOfWords]:
    """A topic's top words in each week, the newest first, with those that the week before did not have."""
    found: list[WeekOfWords] = []
    for week, its_days in groupby(history, lambda day: collection.settings.week_of(day.day)):
        weights: dict[str, float] = defaultdict(float)
        articles = 0
        for day in its_days:
            articles += day.articles
            for word in day.words:
                weights[word.word] += word.weight
        if words := sorted(weights, key=lambda word: -weights[word])[:WORDS_A_WEEK]:
            found.append(WeekOfWords(week, articles, words, set(words) - set(found[-1].words if found else words)))
    return found[::-1]


def set_aside(db: Connection, collection: Collection, week: date) -> list[Story]:
    """The week's hidden and merged stories, which an editor may want back."""
    entries = ranked_weeks(db, collection, Period(week, week), "score").get(week, [])
    return describe(db, collection, [entry for entry in entries if not entry.rank])


def month_of(day: date) -> Period:
    return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def months_with_articles(db: Connection, collection: Collection) -> list[Period]:
    query = select(days.c.day).where(days.c.collection_id == collection.id, days.c.articles > 0)
    return list(dict.fromkeys(map(month_of, db.scalars(query.order_by(days.c.day)))))


def liveliest_topics(db: Connection, collection: Collection, period: Period, active: Sequence[Topic]) -> list[int]:
    """Those of the period's strongest flare-ups, or in a quiet period the largest."""
    strongest = sorted(peaks(db, collection, period, 4 * TOPICS_SHOWN), key=lambda alarm: -alarm.score)
    largest = sorted(active, key=lambda topic: -topic.articles)
    return list(dict.fromkeys([*(alarm.topic_id for alarm in strongest), *(one.id for one in largest)]))[:TOPICS_SHOWN]


def evidence(db: Connection, collection: Collection, alarm: Burst) -> list[Article]:
    keys = db.execute(select(alarms.c.article_keys).where(alarms.c.id == alarm.id)).scalar_one()
    return by_keys(db, collection, keys, EVERYTHING).items


def side_by_side(chosen: Sequence[Topic], histories: Sequence[Sequence[HistoryDay]]) -> Page[LabelledDay]:
    pairs = zip(chosen, histories, strict=True)
    return Page(items=[LabelledDay(**dict(day), topic_id=one.id, label=one.label) for one, its in pairs for day in its])
