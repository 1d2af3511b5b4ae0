"""What wadai does by the clock. Each duty is safe to run at any time, and from any worker."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import structlog
from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, text, update

from app.config import get_settings
from app.db import locks
from app.db.outside_tables import feeds as feeds_table
from app.db.tables import collections as collections_table
from app.db.tables import days, imports, jobs, models, weeks
from app.services import collections
from app.services.collections import Collection
from app.services.jobs import runner
from app.services.jobs.queue import Priority, unfinished
from app.services.models import UNSEEN_SHARE, unseen_articles
from app.services.outside import callers, delivering, feeds
from app.services.pipeline import requests
from app.services.results.announcing import announce_week
from app.services.schema import Period
from app.services.transactions import writing

JOBS_KEPT, ROUTINE_JOBS_KEPT = timedelta(30), timedelta(hours=6)

log = structlog.get_logger()


def _all_collections(db: Connection, *conditions: ColumnElement[bool]) -> list[Collection]:
    query = select(collections_table).where(*conditions).order_by(collections_table.c.id)
    return [Collection.of(row) for row in db.execute(query)]


def _at_rest(*lanes: str) -> ColumnElement[bool]:
    """No run is under way in these lanes, and none has just failed or been cancelled, which would only happen again."""
    return ~exists().where(
        jobs.c.collection_id == collections_table.c.id,
        jobs.c.lane.in_(lanes),
        unfinished | ((jobs.c.state != "succeeded") & (jobs.c.finished_at > func.now() - runner.REST_AFTER_FAILURE)),
    )


def resume_updates(db: Connection) -> None:
    """An import queues its own update. This is for articles whose update failed or stood aside."""
    behind = exists().where(days.c.collection_id == collections_table.c.id, days.c.revision > days.c.analysed_revision)
    for collection in _all_collections(db, behind, _at_rest(requests.LIVE_LANE, requests.MAIN_LANE)):
        requests.update_soon(db, collection.id)


def close_weeks(db: Connection) -> None:
    """A week that still has articles to analyse is closed by the run that publishes them."""
    for collection_id, week in db.execute(select(*weeks.c["collection_id", "week"]).where(~weeks.c.closed)).all():
        settings = collections.load(db, collection_id).settings
        if datetime.now(UTC) < settings.closing_time(week) or week != settings.week_of(week):
            continue
        collection = collections.change(db, collection_id)
        behind = exists().where(
            days.c.collection_id == collection_id,
            Period.week(week).holds(days.c.day),
            days.c.revision > days.c.analysed_revision,
        )
        closing = update(weeks).filter_by(collection_id=collection_id, week=week, closed=False).where(~behind)
        if db.execute(closing.values(closed=True)).rowcount:
            announce_week(db, collection, week, "week.closed")


def retrain_models(db: Connection) -> None:
    """A busy collection always has an update under way, so only one that is taking in an archive is waited for."""
    pending = select(func.sum(days.c.pending)).where(days.c.collection_id == collections_table.c.id).scalar_subquery()
    settled = (pending <= requests.ARCHIVE_ARTICLES) & _at_rest(requests.MAIN_LANE)
    for collection in _all_collections(db, collections_table.c.model_id.is_not(None), settled):
        fitted_at = db.execute(select(models.c.created_at).where(models.c.id == collection.model_id)).scalar_one()
        is_old = datetime.now(UTC) - fitted_at > timedelta(collection.settings.retrain_days)
        unseen = unseen_articles(db, collection)[0] if collection.settings.auto_retrain else 0
        if unseen and (is_old or unseen > UNSEEN_SHARE * collections.describe(db, collection).article_count):
            requests.retrain(db, collection.id)


def forget_old_records(db: Connection) -> None:
    routine = (jobs.c.state == "succeeded") & (jobs.c.priority == Priority.LIVE)
    age = func.now() - jobs.c.finished_at
    db.execute(delete(jobs).where((age > JOBS_KEPT) | (routine & (age > ROUTINE_JOBS_KEPT))))
    nothing_to_undo = (imports.c.created == 0) & ~exists().where(feeds_table.c.import_id == imports.c.id)
    db.execute(delete(imports).where(nothing_to_undo, func.now() - imports.c.created_at > JOBS_KEPT))
    if db.scalar(select(func.to_regclass("kombu_message"))):  # the database is the broker
        db.execute(text("DELETE FROM kombu_message WHERE NOT visible"))


# Each duty, with the number of ticks between its runs.
DUTIES: dict[Callable[[Connection], None], int] = {
    runner.sweep: 1,
    callers.deliver_webhooks: 1,
    callers.poll_feeds: 2,
    resume_updates: 5,
    close_weeks: 10,
    feeds.announce_stale_feeds: 10,
    retrain_models: 30,
    forget_old_records: 60,
    delivering.expire_deliveries: 60,
}
_last_run: dict[Callable[[Connection], None], float] = {}


def tick() -> None:
    for duty, ticks in DUTIES.items():
        if time.monotonic() - _last_run.get(duty, float("-inf")) < (ticks - 0.5) * get_settings().tick_seconds:
            continue
        _last_run[duty] = time.monotonic()
        try:
            with writing() as db:
                # A duty must not wait for a lock that a frozen worker holds: the sweep comes after it.
                db.execute(text("SET LOCAL lock_timeout = '2s'"))
                if duty is runner.sweep or locks.try_hold(db, locks.Lock.TICK):
                    duty(db)
        except Exception:
            log.exception("duty_failed", duty=duty.__name__)
