"""A week as one document, ready to send."""

from typing import Literal

from sqlalchemy import Connection, select

from app.db.tables import topics
from app.services.collections import Collection
from app.services.desk.language import LanguageCode
from app.services.desk.overview import peaks
from app.services.desk.rendering import render
from app.services.paging import Paging
from app.services.results.bursts import Burst
from app.services.results.ranking import ranked_weeks
from app.services.results.stories import week_stories
from app.services.results.weeks import WeekName, find_revision, week_words
from app.services.schema import Period
from app.services.sections import EVERY_SECTION, Section
from app.services.settings import StoryOrder

ReportFormat = Literal["html", "markdown"]
STORIES, ALARMS, WORDS = 10, 10, 20


def fit_to_send(db: Connection, collection: Collection, alarms: list[Burst]) -> list[Burst]:
    """A story that an editor has hidden must not go out under its alarm's headline."""
    hidden: set[int] = set()
    for week in {collection.settings.week_of(alarm.day) for alarm in alarms}:
        if (told := find_revision(db, collection, week)) and told.edits:
            entries = ranked_weeks(db, collection, Period(week, week), "score").get(week, [])
            hidden.update(story_id for entry in entries if entry.hidden for story_id in (entry.id, *entry.merged))
    return [alarm for alarm in alarms if alarm.story_id not in hidden]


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
    alarms = peaks(db, collection, Period.week(week.week), ALARMS, section=section)
    named = select(topics.c.id).where(topics.c.collection_id == collection.id, topics.c.edited_label.is_not(None))
    words = [word.word for word in week_words(db, collection, week.week, Paging(WORDS), revision).items]
    words = [word for word in words if not any(word != other and word in other for other in words)]
    return render(
        "report.html" if form == "html" else "report.md",
        language,
        name=collection.name,
        section=section,
        week=week,
        alarms=[] if section.without_source else fit_to_send(db, collection, alarms),
        named_topics=set(db.scalars(named)),
        words=words if section == EVERY_SECTION else [],
    )
