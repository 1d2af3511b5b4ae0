"""The stories that grew fastest in the 24 hours up to the newest article."""

from collections import defaultdict
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Connection, func, select

from app.analysis.growth import growth
from app.db.tables import articles
from app.services.articles import Facts, Headline, facts, headlines
from app.services.collections import Collection
from app.services.paging import Paging
from app.services.results.freshness import Results, freshness
from app.services.results.ranking import Entry, ranked_weeks
from app.services.results.stories import Story, article_keys, describe
from app.services.schema import FIRST_DAY, Period
from app.services.sections import EVERY_SECTION, Section, in_section

RECENT, EARLIER = timedelta(hours=24), timedelta(hours=72)
FEWEST_ARTICLES = 2


class RisingStory(Story):
    recent_articles: int = Field(description="In the last 24 hours.")
    earlier_articles: int = Field(description="In the 72 hours before those.")
    growth: float = Field(description="How far the recent articles exceed its earlier share, in standard deviations.")
    latest_headline: Headline = Field(description="The most central of the recent articles.")


class Rising(Results[RisingStory]):
    until: datetime | None = Field(description="The end of the 24 hours.")


def rising(db: Connection, collection: Collection, paging: Paging, section: Section = EVERY_SECTION) -> Rising:
    settings, fresh = collection.settings, freshness(db, collection)
    # An article that is dated ahead must not move the window away from the news of now.
    until = freshness(db, collection, Period(FIRST_DAY, settings.today()))["data_through"]
    if until is None:
        return Rising(items=[], until=None, **fresh)
    since, start = until - RECENT, until - RECENT - EARLIER
    span = Period(settings.week_of(start.date()), until.date())
    threads = _threads(db, collection, span, section)

    time = articles.c.published_at
    totals = select(func.count().filter(time > since), func.count().filter(time <= since))
    totals = totals.where(
        articles.c.collection_id == collection.id, span.holds(articles.c.day), time > start, time <= until
    )
    recent_total, earlier_total = db.execute(totals.where(*in_section(settings, section))).one()

    found = []
    for entry, members in threads:
        recent = [article for article in members if since < article.published_at <= until]
        earlier = sum(start < article.published_at <= since for article in members)
        rate = growth(len(recent), earlier, recent_total, earlier_total)
        if len(recent) >= FEWEST_ARTICLES and rate > 0:
            latest = recent[0].key
            found.append((entry, latest, {"recent_articles": len(recent), "earlier_articles": earlier, "growth": rate}))
    found.sort(key=lambda item: (-item[2]["growth"], -item[0].score))
    for rank, (entry, _, _) in enumerate(found, 1):
        entry.rank = rank

    page, cursor = paging.cut(found, [(entry.id, figures) for entry, _, figures in found])
    stories = describe(db, collection, [entry for entry, _, _ in page], section)
    latest_headlines = headlines(db, collection, (latest for _, latest, _ in page))
    items = [
        RisingStory(**dict(story), **figures, latest_headline=latest_headlines[latest])
        for story, (_, latest, figures) in zip(stories, page, strict=True)
    ]
    return Rising(items=items, next_cursor=cursor, until=until, **fresh)


def _threads(db: Connection, collection: Collection, span: Period, section: Section) -> list[tuple[Entry, list[Facts]]]:
    """Each thread's newest story, with the thread's articles from both sides of the week's end."""
    in_view = Section(section.category, section.source)
    weeks = ranked_weeks(db, collection, span, "score", in_view)
    entries = [entry for week in weeks.values() for entry in week if entry.merged_into is None]
    keys = article_keys(db, entries)
    known = facts(db, collection, (key for its_keys in keys for key in its_keys))
    shown = facts(db, collection, known, in_view) if in_view != EVERY_SECTION else known
    rivals = collection.settings.spellings(section.without_source) if section.without_source else set()
    thread_keys: defaultdict[int, list[int]] = defaultdict(list)
    for entry, its_keys in zip(entries, keys, strict=True):
        thread_keys[entry.thread_id][:0] = its_keys  # the later week's first
    return [
        (entry, [shown[key] for key in thread_keys[thread] if key in shown])
        for thread, entry in {entry.thread_id: entry for entry in entries}.items()
        if not entry.hidden and not any(known[key].source in rivals for key in thread_keys[thread])
    ]
