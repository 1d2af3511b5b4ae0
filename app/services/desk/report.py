"""A week as one document, ready to send."""

from typing import Literal

from sqlalchemy import Connection

from app.services.collections import Collection
from app.services.desk.language import LanguageCode
from app.services.desk.rendering import render
from app.services.paging import EVERYTHING, Paging
from app.services.results.bursts import Burst, list_bursts
from app.services.results.stories import week_stories
from app.services.results.weeks import WeekName, week_words
from app.services.schema import Period
from app.services.sections import EVERY_SECTION, Section
from app.services.settings import StoryOrder

ReportFormat = Literal["html", "markdown"]
STORIES, ALARMS, WORDS = 10, 10, 15


def strongest_alarms(alarms: list[Burst], count: int) -> list[Burst]:
    """Each flare-up by its strongest day, in order of time."""
    by_episode: dict[int, Burst] = {}
    for alarm in sorted(alarms, key=lambda alarm: -alarm.score):
        by_episode.setdefault(alarm.episode_id, alarm)
    return sorted(list(by_episode.values())[:count], key=lambda alarm: alarm.day)


def week_report(
    db: Connection,
    collection: Collection,
    name: WeekName,
    form: ReportFormat,
    language: LanguageCode,
    section: Section = EVERY_SECTION,
    order: StoryOrder | None = None,
    revision: int | None = None,
    limit: int = STORIES,
) -> str:
    week = week_stories(db, collection, name, Paging(limit), order, section, revision)
    # Alarms know nothing of an outlet's gaps, and words nothing of sections: they would mislead in such a report.
    alarms = list_bursts(db, collection, EVERYTHING, Period.week(week.week), section).items
    words = week_words(db, collection, week.week, Paging(WORDS), revision).items
    return render(
        "report.html" if form == "html" else "report.md",
        language,
        name=collection.name,
        section=section,
        week=week,
        alarms=[] if section.without_source else strongest_alarms(alarms, ALARMS),
        words=words if section == EVERY_SECTION else [],
    )
