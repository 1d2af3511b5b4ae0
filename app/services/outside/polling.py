"""Polling a feed: fetching it, reading it as an upload is read, and storing what is new."""

import io
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import httpx
import structlog
from sqlalchemy import Connection, Row, exists, func, insert, select, update

from app.db.bulk import among
from app.db.outside_tables import feeds
from app.db.tables import articles, imports
from app.errors import Invalid, NotFound, TooLarge, WadaiError
from app.ingest.reader import Reading
from app.ingest.types import Article, ReadOptions, Rejection
from app.services import collections, storing
from app.services.collections import Collection
from app.services.outside import calling
from app.services.outside.feeds import active
from app.services.schema import digest
from app.services.transactions import reading, writing

MAX_ITEMS, MAX_CHARACTERS = 10_000, 32_000_000
LONGEST_BACK_OFF = timedelta(hours=6)
ACCEPT = b"application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.8"
CONDITIONS = {"etag": "if-none-match", "last-modified": "if-modified-since"}

FeedRow = Row[*tuple[Any, ...]]
due = select(feeds.c.id).where(active, feeds.c.next_poll_at <= func.now())

log = structlog.get_logger()


@dataclass
class Items:
    articles: dict[str, Article] = field(default_factory=dict)
    rejected: list[Rejection] = field(default_factory=list)


def poll_next() -> bool:
    """Poll the feed that has waited longest. No connection or lock is held while it answers."""
    oldest = due.order_by(feeds.c.next_poll_at).limit(1).with_for_update(key_share=True, skip_locked=True)
    take = update(feeds).where(feeds.c.id == oldest.scalar_subquery()).values(next_poll_at=func.now() + calling.LEASE)
    with writing() as db:
        feed = db.execute(take.returning(feeds)).first()
    if feed is None:
        return False
    try:
        _poll(feed)
    except NotFound:
        log.info("feed_gone", feed=feed.id)
    except WadaiError as error:
        _record_failure(feed, error.message)
    except Exception:
        log.exception("poll_crashed", feed=feed.id)
        _record_failure(feed, "wadai failed on this feed. The worker's log has the cause.")
    return True


def _poll(feed: FeedRow) -> None:
    conditions = {name: value.encode("latin-1") for name, value in feed.validators.items()}
    reply = calling.get(feed.url, {"accept": ACCEPT} | conditions)
    if reply.status == 304 and conditions:
        with writing() as db:
            _record_success(db, feed, error=feeds.c.error if feed.rejected and not feed.failures else None)
    elif reply.status == 200:
        with reading() as db:
            collection = collections.load(db, feed.collection_id)
        items = _read(feed, collection, reply.body)
        with writing() as db:
            _store(db, feed, items, _validators(reply))
    else:
        _record_failure(feed, reply.refusal, reply.retry_after)


def _validators(reply: calling.Reply) -> dict[str, str]:
    sent = {name.decode().lower(): value.decode("latin-1") for name, value in reply.headers.raw}
    return {condition: sent[name] for name, condition in CONDITIONS.items() if name in sent}


def _read(feed: FeedRow, collection: Collection, body: bytes) -> Items:
    items, characters = Items(), 0
    for count, item in enumerate(Reading(io.BytesIO(body), ReadOptions(zone=collection.settings.zone)), 1):
        if isinstance(item, Rejection):
            items.rejected.append(item)
        else:
            characters += len(item.title or "") + len(item.body or "")
            labelled = item._replace(source=feed.source or item.source, category=feed.category or item.category)
            items.articles.setdefault(item.id, labelled)
        if count > MAX_ITEMS or characters > MAX_CHARACTERS:
            raise TooLarge(f"A poll takes at most {MAX_ITEMS:,} items and {MAX_CHARACTERS:,} characters. Import it.")
    return items


def _store(db: Connection, feed: FeedRow, items: Items, validators: dict[str, str]) -> None:
    """Only what changed in the feed is stored, so that a summary never undoes a correction or a full text."""
    seen = {article.id: digest(*article[2:]) for article in items.articles.values()}
    changed = [article for article in items.articles.values() if seen[article.id] != feed.seen.get(article.id)]
    if changed:
        refused = _store_articles(db, feed, changed)
        items.rejected += refused
        lines = {rejection.line for rejection in refused}
        seen = {id_: value for id_, value in seen.items() if items.articles[id_].line not in lines}
    first = min(items.rejected, default=None)
    error = f"Item {first.line}: {first.reason}." if first else None
    if error and not seen:
        raise Invalid(f"The feed has no usable item. {error}")
    news = {"last_new_item_at": func.now(), "stale_since": None} if seen.keys() - feed.seen.keys() else {}
    # A feed that is empty for a moment has not forgotten its items.
    _record_success(
        db, feed, seen=seen or feed.seen, validators=validators, error=error, rejected=len(items.rejected), **news
    )


def _store_articles(db: Connection, feed: FeedRow, changed: list[Article]) -> list[Rejection]:
    collection = collections.change(db, feed.collection_id, articles=True)
    if not db.scalar(select(exists().where(feeds.c.id == feed.id))):
        raise NotFound("The feed was deleted while it was polled.")
    first_seen = among(articles.c.id, (article.id for article in changed if article.id not in feed.seen))
    known = set(db.scalars(select(articles.c.id).where(articles.c.collection_id == collection.id, first_seen)))
    planned = storing.plan(db, collection.id, [item for item in changed if item.id not in known], restore_deleted=False)
    if planned.counts:
        import_id = _import_of(db, feed)
        storing.apply(db, collection, import_id, planned, restore_deleted=False)
        counts = {name: imports.c[name] + count for name, count in planned.counts.items()}
        db.execute(update(imports).where(imports.c.id == import_id).values(counts))
    return planned.rejected


def _import_of(db: Connection, feed: FeedRow) -> int:
    """The import that the feed's polls add to. Once that is undone, another begins."""
    ongoing = select(imports.c.id).select_from(feeds.join(imports)).where(feeds.c.id == feed.id)
    import_id: int | None = db.scalar(ongoing.where(imports.c.undone_at.is_(None)))
    if import_id is None:
        # Any reader sees this name, and the rest of the URL may hold a token.
        name = f"feed {feed.id} ({httpx.URL(feed.url).host})"
        created = insert(imports).values(collection_id=feed.collection_id, filename=name)
        import_id = db.execute(created.returning(imports.c.id)).scalar_one()
        db.execute(update(feeds).where(feeds.c.id == feed.id).values(import_id=import_id))
    return import_id


def _record(db: Connection, feed: FeedRow, wait: timedelta, **values: Any) -> None:
    polled = update(feeds).where(feeds.c.id == feed.id)
    db.execute(polled.values(last_polled_at=func.now(), next_poll_at=func.now() + wait, **values))


def _record_success(db: Connection, feed: FeedRow, **values: Any) -> None:
    _record(db, feed, timedelta(minutes=feed.interval_minutes), last_success_at=func.now(), failures=0, **values)


def _record_failure(feed: FeedRow, cause: str, asked_wait: timedelta = timedelta()) -> None:
    log.warning("poll_failed", feed=feed.id, error=cause)
    interval = timedelta(minutes=feed.interval_minutes)
    wait = max(interval, min(max(interval * 2 ** min(feed.failures, 10), asked_wait), LONGEST_BACK_OFF))
    with writing() as db:
        _record(db, feed, wait, failures=feed.failures + 1, error=cause)
