"""Which changes of results are news to tell webhooks about. Those of an archive are not."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

from sqlalchemy import Connection, select

from app.db.bulk import among
from app.db.tables import alarms, week_revisions
from app.services import events
from app.services.collections import Collection
from app.services.paging import Paging
from app.services.results.bursts import bursts_by_id
from app.services.results.stories import week_stories

ALARM_IS_NEWS_FOR = timedelta(1)
WEEK_IS_NEWS_FOR = timedelta(7)
STORIES_SENT = 10


def announce_alarms(db: Connection, collection: Collection, new_ids: Sequence[int]) -> None:
    if not new_ids:
        return
    recent = alarms.c.day >= collection.settings.today() - ALARM_IS_NEWS_FOR
    starts = select(alarms.c.id).where(among(alarms.c.id, new_ids), alarms.c.episode_id == alarms.c.id, recent)
    if ids := list(db.scalars(starts.order_by(alarms.c.id))):
        for burst in bursts_by_id(db, collection, ids):
            events.emit(db, collection.id, "burst.started", burst.model_dump(mode="json"))


def announce_week(db: Connection, collection: Collection, week: date, event: str) -> None:
    """A revision is announced if the week is recent, or if wadai already had it while it was."""
    stale_from = collection.settings.closing_time(week) + WEEK_IS_NEWS_FOR
    first_told = select(week_revisions.c.created_at).filter_by(collection_id=collection.id, week=week, revision=1)
    told_at = db.execute(first_told).scalar_one() if event == "week.revised" else datetime.now(UTC)
    if told_at < stale_from:
        top = week_stories(db, collection, week, Paging(limit=STORIES_SENT))
        data = top.model_dump(mode="json", include={"week", "state", "revision", "items"})
        data["stories"] = data.pop("items")
        events.emit(db, collection.id, event, data)
