"""Putting stories in order as a reader sees them: with the editor's choices applied, and narrowed to a section."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, literal, select

from app.db.bulk import fetch_binary
from app.db.tables import articles, stories, week_revisions, weeks
from app.services.collections import Collection
from app.services.results.weeks import Revision, current, same_week
from app.services.schema import ALL_DAYS, Period
from app.services.sections import EVERY_SECTION, Section, count_of, from_outlet, in_section
from app.services.settings import StoryOrder


@dataclass(slots=True)
class Entry:
    """The little of a story that ranking needs."""

    week: date
    revision: int
    id: int
    thread_id: int
    score: float
    paper_score: float
    articles: int
    in_view: int
    covered: int  # articles by the outlet whose gaps are asked for
    edit: Mapping[str, Any] = field(default_factory=dict)
    merged: list[int] = field(default_factory=list)
    merged_into: int | None = None
    rank: int | None = None
    previous_rank: int | None = None

    @property
    def hidden(self) -> bool:
        return bool(self.edit.get("hidden"))

    def weight(self, order: StoryOrder) -> float:
        """In a section, a story counts by the share of its articles that are there."""
        return (self.paper_score if order == "paper" else self.score) * (self.in_view / self.articles)


def merge_target(edits: Mapping[str, Any], story_id: int, present: Mapping[int, Any]) -> int:
    """The story that this one ends up in. A merge into a story that no longer exists is void."""
    seen = {story_id}
    while (target := edits.get(str(story_id), {}).get("merged_into")) in present and target not in seen:
        seen.add(story_id := target)
    return story_id


def ranked_weeks(
    db: Connection,
    collection: Collection,
    span: Period,
    order: StoryOrder,
    section: Section = EVERY_SECTION,
    only_days: Period = ALL_DAYS,
    pinned: Revision | None = None,
) -> dict[date, list[Entry]]:
    """The stories of the weeks that begin in `span`, best first. Hidden and merged ones are there, with no rank."""
    with_week_before = Period(span.first - timedelta(7), span.last)
    wanted = (weeks.c.collection_id == collection.id) & with_week_before.holds(weeks.c.week)
    revision = (
        case((weeks.c.week == pinned.week, pinned.revision), else_=weeks.c.revision) if pinned else weeks.c.revision
    )
    query = select(*stories.c["week", "revision", "id", "thread_id", "score", "paper_score"])
    query = query.add_columns(*_counts(collection, section, only_days, span)).where(wanted).order_by(stories.c.position)
    by_week: defaultdict[date, dict[int, Entry]] = defaultdict(dict)
    for row in fetch_binary(db, query.join_from(weeks, stories, same_week(stories) & (stories.c.revision == revision))):
        by_week[row[0]][row[2]] = Entry(*row)

    edited = select(weeks.c.week, week_revisions.c.edits).join_from(weeks, week_revisions, current(week_revisions))
    edits = dict(db.execute(edited.where(wanted)).all())
    if pinned:
        edits[pinned.week] = pinned.edits

    # Weeks from before a change of the week's first day are kept, and not shown.
    shown = sorted(week for week in by_week if week == collection.settings.week_of(week))
    ranked = {week: _rank(by_week[week], edits[week], order) for week in shown}
    for week, entries in ranked.items():
        _note_previous_ranks(entries, ranked.get(week - timedelta(7), []))
    return {week: entries for week, entries in ranked.items() if week in span}


def _counts(collection: Collection, section: Section, only_days: Period, span: Period) -> list[ColumnElement[int]]:
    keys, settings = stories.c.article_keys, collection.settings
    size = func.cardinality(keys)
    conditions = in_section(settings, section)
    in_view = count_of(keys, *conditions) if conditions else size
    if only_days != ALL_DAYS:
        cut_short = span.holds(stories.c.week) & ~(
            only_days.holds(stories.c.week) & only_days.holds(stories.c.week + 6)
        )
        in_view = case((cut_short, count_of(keys, *conditions, only_days.holds(articles.c.day))), else_=in_view)
    rival = section.without_source
    return [size, in_view, count_of(keys, from_outlet(settings, rival)) if rival else literal(0)]


def _rank(entries: dict[int, Entry], edits: Mapping[str, Any], order: StoryOrder) -> list[Entry]:
    for story_id, edit in edits.items():
        if entry := entries.get(int(story_id)):
            entry.edit = edit
            if (target := entries[merge_target(edits, entry.id, entries)]) is not entry:
                entry.merged_into = target.id
                target.merged.append(entry.id)
                target.paper_score = max(target.paper_score, entry.paper_score)
                for total in ("score", "articles", "in_view", "covered"):
                    setattr(target, total, getattr(target, total) + getattr(entry, total))
    in_view = [entry for entry in entries.values() if entry.in_view and not entry.covered]
    in_view.sort(key=lambda entry: -entry.weight(order))
    for rank, entry in enumerate((e for e in in_view if not e.hidden and e.merged_into is None), 1):
        entry.rank = rank
    return in_view


def _note_previous_ranks(entries: Sequence[Entry], previous: Sequence[Entry]) -> None:
    ranks = {entry.id: entry.rank for entry in previous}
    by_thread = {entry.thread_id: ranks.get(entry.merged_into or entry.id) for entry in reversed(previous)}
    for entry in entries:
        entry.previous_rank = by_thread.get(entry.thread_id)
