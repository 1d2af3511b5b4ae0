"""Feeds: the URLs that wadai polls for articles, and their health."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

import httpx
from pydantic import Field
from sqlalchemy import ColumnElement, Connection, case, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from app.db.outside_tables import feeds
from app.db.tables import imports
from app.errors import Conflict, NotFound, TooLarge
from app.services import collections, events
from app.services.collections import Collection
from app.services.outside.addresses import WebUrl, refuse_if_plainly_private
from app.services.paging import Page, Paging
from app.services.schema import Input, Name, View

MAX_FEEDS = 1000

FeedStatus = Literal["new", "ok", "failing", "stale", "paused"]
Interval = Annotated[int, Field(ge=1, le=1440, description="The minutes between polls.")]
StaleAfter = Annotated[float, Field(gt=0, le=8760, description="The hours with no new item that make it stale.")]


class NewFeed(Input):
    url: WebUrl = Field(description="RSS or Atom, or any other file that can be uploaded.")
    source: Name | None = Field(None, description="Its articles' source. By default, the feed's title.")
    category: Name | None = Field(None, description="Its articles' category. By default, each item's own.")
    interval_minutes: Interval = 10
    stale_after_hours: StaleAfter = 24


class FeedEdit(Input):
    """A field that is left out stays as it is."""

    paused: bool = False
    interval_minutes: Interval = 10
    stale_after_hours: StaleAfter = 24


class Feed(View):
    id: int
    url: str
    source: str | None
    category: str | None
    interval_minutes: int
    stale_after_hours: float
    paused: bool
    status: FeedStatus
    error: str | None = Field(description="Why the last poll failed, or why it rejected an item.")
    failures: int = Field(description="Failed polls since the last good one.")
    rejected: int = Field(description="Items of the last good poll that could not be used.")
    article_count: int = Field(description="The articles that its import has created.")
    import_id: int | None = Field(description="The one import that all its polls add to.")
    last_polled_at: datetime | None
    last_success_at: datetime | None
    last_new_item_at: datetime | None
    next_poll_at: datetime | None
    created_at: datetime


active = feeds.c.paused_at.is_(None)
status = case(
    (~active, "paused"),
    (feeds.c.stale_since.is_not(None), "stale"),
    (feeds.c.failures > 0, "failing"),
    (feeds.c.last_polled_at.is_(None), "new"),
    else_="ok",
)
_shown = select(
    *(column for column in feeds.c if column.name in Feed.model_fields.keys() - {"next_poll_at"}),
    case((active, feeds.c.next_poll_at)).label("next_poll_at"),
    (~active).label("paused"),
    status.label("status"),
    func.coalesce(imports.c.created, 0).label("article_count"),
).select_from(feeds.outerjoin(imports, (imports.c.id == feeds.c.import_id) & imports.c.undone_at.is_(None)))


def _one(collection: Collection, feed_id: int) -> ColumnElement[bool]:
    return (feeds.c.collection_id == collection.id) & (feeds.c.id == feed_id)


def create_feed(db: Connection, collection: Collection, new: NewFeed) -> Feed:
    refuse_if_plainly_private(new.url)
    collections.change(db, collection.id)
    if db.execute(select(func.count()).where(feeds.c.collection_id == collection.id)).scalar_one() >= MAX_FEEDS:
        raise TooLarge(f"A collection has at most {MAX_FEEDS:,} feeds.")
    created = insert(feeds).values(collection_id=collection.id, **new.model_dump()).on_conflict_do_nothing()
    if (feed_id := db.scalar(created.returning(feeds.c.id))) is None:
        raise Conflict("The collection already has this feed.", code="feed_exists", field="url")
    return get_feed(db, collection, feed_id)


def get_feed(db: Connection, collection: Collection, feed_id: int) -> Feed:
    if (row := db.execute(_shown.where(_one(collection, feed_id))).first()) is None:
        raise NotFound(f"There is no feed {feed_id}.", code="feed_not_found")
    return Feed.model_validate(row)


def list_feeds(db: Connection, collection: Collection, paging: Paging) -> Page[Feed]:
    rows, cursor = paging.newest_first(db, _shown.where(feeds.c.collection_id == collection.id), feeds)
    return Page(items=[Feed.model_validate(row) for row in rows], next_cursor=cursor)


def edit_feed(db: Connection, collection: Collection, feed_id: int, edit: FeedEdit) -> Feed:
    collections.change(db, collection.id)
    feed = get_feed(db, collection, feed_id)
    values: dict[str, Any] = edit.model_dump(exclude_unset=True)
    if "interval_minutes" in values:
        values["next_poll_at"] = func.least(feeds.c.next_poll_at, func.now() + timedelta(minutes=edit.interval_minutes))
    if edit.stale_after_hours > feed.stale_after_hours and "stale_after_hours" in values:
        values["stale_since"] = None
    paused = values.pop("paused", feed.paused)
    if paused and not feed.paused:
        values["paused_at"] = func.now()
    elif feed.paused and not paused:
        values |= {"paused_at": None, "stale_since": None, "watched_since": func.now(), "next_poll_at": func.now()}
    if values:
        db.execute(update(feeds).where(feeds.c.id == feed_id).values(values))
    return get_feed(db, collection, feed_id)


def poll_soon(db: Connection, collection: Collection, feed_id: int) -> Feed:
    if get_feed(db, collection, feed_id).paused:
        raise Conflict(f"Feed {feed_id} is paused. Resume it first.", code="paused")
    db.execute(update(feeds).where(feeds.c.id == feed_id).values(next_poll_at=func.now()))
    return get_feed(db, collection, feed_id)


def delete_feed(db: Connection, collection: Collection, feed_id: int) -> None:
    """Its articles stay. Undoing its import removes them."""
    collections.change(db, collection.id)
    get_feed(db, collection, feed_id)
    db.execute(delete(feeds).where(feeds.c.id == feed_id))


def announce_stale_feeds(db: Connection) -> None:
    """Once for each silence. A feed is polled first, so that wadai's own downtime is not blamed on it."""
    quiet_since = func.greatest(feeds.c.watched_since, feeds.c.last_new_item_at)
    silent = func.extract("epoch", feeds.c.last_polled_at - quiet_since) > feeds.c.stale_after_hours * 3600
    marked = update(feeds).where(active, silent, feeds.c.stale_since.is_(None)).values(stale_since=func.now())
    for feed_id, collection_id in db.execute(marked.returning(feeds.c.id, feeds.c.collection_id)).all():
        data = get_feed(db, collections.load(db, collection_id), feed_id).model_dump(mode="json")
        data["host"] = httpx.URL(data.pop("url")).host  # the rest may hold the feed's token
        events.emit(db, collection_id, "feed.stale", data)
