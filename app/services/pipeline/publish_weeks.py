"""Writing a week's stories. A closed week whose ranking has changed gets a new revision beside the old one."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, case, delete, update

from app.analysis.overlap import same_groups
from app.analysis.stories.threads import link
from app.db.bulk import copy_records, new_ids, upsert
from app.db.tables import stories, week_revisions, weeks
from app.services.collections import Collection
from app.services.pipeline.staging import Record, WeekResult
from app.services.results.weeks import current_stories, find_revision

THREAD_CANDIDATES = 100  # of last week's stories, best first


def publish_week(db: Connection, collection: Collection, run_id: int, result: WeekResult) -> str | None:
    """Returns the event that this is, if any."""
    week = result.day
    told = find_revision(db, collection, week, with_words=True)
    this_week = {"collection_id": collection.id, "week": week}
    old = [dict(row._mapping) for row in db.execute(current_stories(collection, week, stories))]
    edits = told.edits if told else {}

    event, revision = None, told.revision if told else 1
    if told and told.closed:
        if _differs(old, result.stories) or (told.words, told.pairs) != (result.words, result.pairs):
            event, revision = "week.revised", revision + 1
    elif datetime.now(UTC) >= collection.settings.closing_time(week):
        event = "week.closed"
    closed = bool(event or (told and told.closed))

    rows = _identified(db, collection, week, result.stories, old, edits)
    this_revision = this_week | {"revision": revision}
    db.execute(delete(stories).filter_by(**this_revision))
    copy_records(db, stories, [row | this_revision for row in rows])
    content = result.model_dump(include={"data_through", "words", "pairs", "fit"})
    upsert(db, week_revisions, [this_revision | content | {"run_id": run_id, "edits": edits}])
    upsert(db, weeks, [this_revision | {"closed": closed, "analysed_revision": result.revision, "basis": result.basis}])
    return event


def _differs(old: Sequence[Record], new: Sequence[Record]) -> bool:
    return len(old) != len(new) or any(
        before[name] != value for before, now in zip(old, new, strict=True) for name, value in now.items()
    )


def _identified(
    db: Connection,
    collection: Collection,
    week: date,
    found: Sequence[Record],
    old: Sequence[Record],
    edits: Mapping[str, Any],
) -> list[Record]:
    """Give each story its id and its thread."""
    # An edited story that a run had dropped is recognised when it comes back.
    known = {int(story_id): edit["article_keys"] for story_id, edit in edits.items()}
    known |= {story["id"]: story["article_keys"] for story in old}
    matches = same_groups(known, [story["article_keys"] for story in found])
    unused = iter(new_ids(db, matches.count(None)))
    ids = [old_id or next(unused) for old_id in matches]

    last_week = current_stories(collection, week - timedelta(7), *stories.c["thread_id", "signature"])
    previous = db.execute(last_week.limit(THREAD_CANDIDATES)).all()
    links = link([story.signature for story in previous], [story["signature"] for story in found])
    threads = [
        story_id if place is None else previous[place].thread_id for story_id, place in zip(ids, links, strict=True)
    ]

    # Later weeks are not analysed again, so they follow a story that has joined or left a thread.
    old_threads = {story["id"]: story["thread_id"] for story in old}
    if moved := {old_threads[i]: new for i, new in zip(ids, threads, strict=True) if old_threads.get(i, new) != new}:
        later = update(stories).where(stories.c.week > week, stories.c.thread_id.in_(moved))
        db.execute(later.values(thread_id=case(moved, value=stories.c.thread_id)))
    return [story | {"id": i, "thread_id": thread} for story, i, thread in zip(found, ids, threads, strict=True)]
