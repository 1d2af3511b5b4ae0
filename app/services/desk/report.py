"""A week as one document, ready to send."""

from typing import Literal

from sqlalchemy import Connection

from app.services.collections import Collection
from app.services.desk.language import LanguageCode
from app.services.desk.overview import peaks
from app.services.desk.rendering import render
from app.services.paging import Paging
from app.services.results.stories import week_stories
from app.services.results.weeks import WeekName, week_words
from app.services.schema import Period
from app.services.sections import EVERY_SECTION, Section
from app.services.settings import StoryOrder

ReportFormat = Literal["html", "markdown"]
STORIES, ALARMS, WORDS = 10, 10, 15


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
    words = week_words(db, collection, week.week, Paging(WORDS), revision).items
    return render(
        "report.html" if form == "html" else "report.md",
        language,
        name=collection.name,
        section=section,
        week=week,
        alarms=[] if section.without_source else alarms,
        words=words if section == EVERY_SECTION else [],
    )
