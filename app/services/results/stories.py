"""Stories: a week's, a period's, a thread's, or one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Row, select

from app.db.bulk import among
from app.db.tables import stories
from app.errors import NotFound
from app.services import articles
from app.services.articles import Article, Facts, Headline
from app.services.collections import Collection
from app.services.paging import Paging
from app.services.results.freshness import Freshness, Results, freshness
from app.services.results.ranking import Entry, ranked_weeks
from app.services.results.weeks import Revision, WeekName, WeekResults, find_revision, resolve_week, week_fields
from app.services.schema import ALL_DAYS, Period, View
from app.services.sections import EVERY_SECTION, Section
from app.services.settings import StoryOrder

Stored = Row[*tuple[Any, ...]]


class Story(View):
    id: int
    rank: int | None = Field(description="Its place in this list. Null if it is hidden or merged into another.")
    label: str
    headline: Headline
    keywords: list[str]
    week: date
    revision: int
    article_count: int
    reprint_count: int = Field(description="Articles that copy another, and count once in `score`.")
    source_count: int
    sources: list[str] = Field(description="The outlet with the most articles first.")
    categories: list[str]
    daily_counts: dict[date, int]
    peak_day: date
    score: float
    score_parts: dict[str, float] = Field(description="Their product is `score`.")
    mf_ib: float
    two_tf_ib: float
    paper_score: float
    paper_word: str | None = Field(description="The word that gives `mf_ib`.")
    paper_pair: list[str] | None = Field(description="The pair that gives `two_tf_ib`.")
    tf_idf: float
    topic_id: int | None
    thread_id: int = Field(description="Shared with the same story in other weeks.")
    previous_rank: int | None = Field(description="Its thread's rank in the week before.")
    hidden: bool
    merged_into: int | None
    merged_ids: list[int] = Field(description="The stories that an editor merged into this one.")
    edited: list[str] = Field(description="What an editor has set: hidden, label, headline_id, merged_into.")


class StoryDetail(Story, Freshness):
    pass


def week_stories(
    db: Connection,
    collection: Collection,
    name: WeekName,
    paging: Paging,
    order: StoryOrder | None = None,
    section: Section = EVERY_SECTION,
    revision: int | None = None,
    include_hidden: bool = False,
) -> WeekResults[Story]:
    week = resolve_week(db, collection, name)
    told = find_revision(db, collection, week, revision)
    entries = _entries(db, collection, told, order, section) if told else []
    entries = [entry for entry in entries if entry.rank or include_hidden]
    page, cursor = paging.cut(entries, [(entry.id, entry.score, entry.articles) for entry in entries])
    items = describe(db, collection, page, section)
    return WeekResults(items=items, next_cursor=cursor, **week_fields(db, collection, week, told))


def top_stories(
    db: Connection,
    collection: Collection,
    paging: Paging,
    period: Period = ALL_DAYS,
    order: StoryOrder | None = None,
    section: Section = EVERY_SECTION,
    thread_id: int | None = None,
) -> Results[Story]:
    """A period's best stories, each thread by its best week; or one thread's weeks in order, with their own ranks."""
    order = order or collection.settings.story_order
    span = Period(collection.settings.week_of(period.first), period.last)
    if thread_id is not None:
        its_weeks = select(stories.c.week).where(stories.c.thread_id == thread_id, span.holds(stories.c.week))
        found = list(db.scalars(its_weeks.where(stories.c.collection_id == collection.id))) or [span.first]
        span = Period(min(found), max(found))
    weeks = ranked_weeks(db, collection, span, order, section, period)
    entries = [entry for week in weeks.values() for entry in week if entry.rank]
    if thread_id is None:
        if section.without_source:  # a thread that the outlet covered in any of these weeks is no gap
            theirs = ranked_weeks(db, collection, span, order, Section(source=section.without_source), period)
            covered = {entry.thread_id for week in theirs.values() for entry in week}
            entries = [entry for entry in entries if entry.thread_id not in covered]
        best: dict[int, Entry] = {}
        for entry in sorted(entries, key=lambda entry: -entry.weight(order)):
            best.setdefault(entry.thread_id, entry)
        entries = list(best.values())
        for rank, entry in enumerate(entries, 1):
            entry.rank = rank
    else:
        entries = [entry for entry in entries if entry.thread_id == thread_id]
    page, cursor = paging.cut(entries, [(entry.id, entry.score) for entry in entries])
    return Results(
        items=describe(db, collection, page, section), next_cursor=cursor, **freshness(db, collection, period)
    )


def revision_of(db: Connection, collection: Collection, story_id: int, revision: int | None = None) -> Revision:
    """The named revision of the story's week, or else the latest that has the story."""
    query = select(*stories.c["week", "revision"]).where(
        stories.c.id == story_id, stories.c.collection_id == collection.id
    )
    if revision is not None:
        query = query.where(stories.c.revision == revision)
    found = db.execute(query.order_by(stories.c.revision.desc()).limit(1)).first()
    is_shown = found and found.week == collection.settings.week_of(found.week)
    if found and is_shown and (told := find_revision(db, collection, found.week, found.revision)):
        return told
    raise NotFound(f"There is no story {story_id}.", code="story_not_found")


def get_story(db: Connection, collection: Collection, story_id: int, revision: int | None = None) -> StoryDetail:
    told = revision_of(db, collection, story_id, revision)
    [story] = describe(db, collection, [entry for entry in _entries(db, collection, told) if entry.id == story_id])
    return StoryDetail(**dict(story) | week_fields(db, collection, told.week, told))


def story_articles(
    db: Connection, collection: Collection, story_id: int, paging: Paging, revision: int | None = None
) -> Results[Article]:
    """The headline first, then the most central."""
    told = revision_of(db, collection, story_id, revision)
    [keys] = article_keys(db, [entry for entry in _entries(db, collection, told) if entry.id == story_id])
    page = articles.by_keys(db, collection, keys, paging)
    return Results(**dict(page), **week_fields(db, collection, told.week, told))


def _entries(
    db: Connection,
    collection: Collection,
    told: Revision,
    order: StoryOrder | None = None,
    section: Section = EVERY_SECTION,
) -> list[Entry]:
    order = order or collection.settings.story_order
    return ranked_weeks(db, collection, Period(told.week, told.week), order, section, pinned=told).get(told.week, [])


def _stored(db: Connection, entries: Sequence[Entry]) -> list[list[Stored]]:
    """For each entry its own row, then those that were merged into it."""
    ids = among(stories.c.id, (story_id for entry in entries for story_id in (entry.id, *entry.merged)))
    query = select(*(column for column in stories.c if column is not stories.c.signature))
    query = query.where(ids, among(stories.c.revision, {entry.revision for entry in entries}))
    rows = {(row.id, row.revision): row for row in db.execute(query)}
    return [[rows[story_id, entry.revision] for story_id in (entry.id, *entry.merged)] for entry in entries]


def _keys(entry: Entry, rows: Sequence[Stored]) -> list[int]:
    keys = [key for row in rows for key in row.article_keys]
    return (
        sorted(dict.fromkeys(keys), key=lambda key: key != entry.edit.get("headline_id"))
        if entry.edit or entry.merged
        else keys
    )


def article_keys(db: Connection, entries: Sequence[Entry]) -> list[list[int]]:
    return [_keys(entry, rows) for entry, rows in zip(entries, _stored(db, entries), strict=True)]


def describe(
    db: Connection, collection: Collection, entries: Sequence[Entry], section: Section = EVERY_SECTION
) -> list[Story]:
    """In a section, the counts and the headline are of the section's articles."""
    stored = _stored(db, entries)
    keys = [_keys(entry, rows) for entry, rows in zip(entries, stored, strict=True)]
    facts = articles.facts(db, collection, (key for its_keys in keys for key in its_keys), section)
    members = [[facts[key] for key in its_keys if key in facts] for its_keys in keys]
    headlines = articles.headlines(db, collection, (its[0].key for its in members))
    return [
        _story(collection, entry, rows, its, headlines)
        for entry, rows, its in zip(entries, stored, members, strict=True)
    ]


def _story(
    collection: Collection, entry: Entry, rows: list[Stored], members: list[Facts], headlines: Mapping[int, Headline]
) -> Story:
    own, by_paper = rows[0], max(rows, key=lambda row: row.paper_score)
    by_day = Counter(article.day for article in members)
    sources = articles.outlets(collection, members)
    reprints = {key for row in rows for key in row.reprint_keys}
    return Story(
        **{name: getattr(own, name) for name in ("id", "week", "revision", "keywords", "topic_id", "thread_id")},
        **{name: getattr(by_paper, name) for name in ("mf_ib", "two_tf_ib", "paper_score", "paper_word", "paper_pair")},
        **{name: getattr(entry, name) for name in ("rank", "previous_rank", "score", "hidden", "merged_into")},
        label=entry.edit.get("label") or own.label,
        headline=headlines[members[0].key],
        article_count=len(members),
        reprint_count=sum(article.key in reprints for article in members),
        source_count=len(sources),
        sources=sources,
        categories=[name for name, _ in Counter(a.category for a in members if a.category).most_common()],
        daily_counts={day: by_day[day] for day in Period.week(entry.week)},
        peak_day=max(sorted(by_day), key=by_day.__getitem__),
        score_parts=own.parts | ({"merged": entry.score / own.score} if entry.merged and own.score else {}),
        tf_idf=max(row.tf_idf for row in rows),
        merged_ids=entry.merged,
        edited=[name for name in entry.edit if name != "article_keys"],
    )
