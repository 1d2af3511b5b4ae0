"""Taking a waiting job and running it to exactly one result."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from datetime import timedelta

import structlog
from sqlalchemy import Connection, delete, exists, func, insert, or_, select, text, update
from sqlalchemy.exc import DBAPIError, IntegrityError, SQLAlchemyError

from app.config import get_settings
from app.db import locks
from app.db.engine import get_engine
from app.db.locks import Lock
from app.db.tables import jobs
from app.errors import WadaiError
from app.services import events, transactions
from app.services.jobs import bell, queue
from app.services.jobs.attempt import Attempt, FanOut, Handler, Superseded

MAX_ATTEMPTS = 4
REST_AFTER_FAILURE = timedelta(minutes=10)

log = structlog.get_logger()

_other = jobs.alias("other")
_lane_is_free = ~exists().where(
    _other.c.collection_id == jobs.c.collection_id, _other.c.lane == jobs.c.lane, _other.c.state == "running"
)
_ready = (
    queue.unfinished
    & (jobs.c.children_left == 0)
    & (jobs.c.not_before <= func.now())
    & or_(jobs.c.state == "running", _lane_is_free)
)
_HOLDERS = text(
    """
    SELECT (classid::bigint << 32 | objid::bigint) - :base AS job_id, pid FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND classid::bigint >> 24 = :kind
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    """
).bindparams(base=Lock.JOB.key(), kind=int(Lock.JOB))


def run_next(handlers: Mapping[str, Handler]) -> bool:
    """Run the most urgent job that no one else has, whichever one the broker's message was sent for."""
    with get_engine().connect() as db:
        try:
            if attempt := _claim(db):
                _run(attempt, handlers)
            return attempt is not None
        finally:
            db.rollback()
            locks.release(db)
            db.commit()


def sweep(db: Connection) -> None:
    """Cut off workers whose heartbeat is overdue, and ring if a job waits that no one holds."""
    holders = {row.job_id: row.pid for row in db.execute(_HOLDERS)}
    last_heard = func.coalesce(jobs.c.heartbeat_at, jobs.c.not_before)
    overdue = last_heard < func.now() - timedelta(seconds=get_settings().job_timeout_seconds)
    for job_id in db.scalars(select(jobs.c.id).where(jobs.c.id.in_(holders), overdue)):
        # Ending the connection frees all its locks, and leaves the worker no way to commit if it wakes.
        log.warning("job_overdue", job=job_id)
        db.execute(select(func.pg_terminate_backend(holders.pop(job_id))))
    # Once, as the next tick rings again: while all workers are busy, a ring for each job would flood the broker.
    if db.scalar(select(exists().where(_ready, jobs.c.id.not_in(holders)))):
        bell.owe(db)


def _claim(db: Connection) -> Attempt | None:
    held = list(db.scalars(_HOLDERS))
    candidates = select(jobs.c.id).where(_ready, jobs.c.id.not_in(held)).order_by(jobs.c.priority, jobs.c.id)
    for job_id in db.scalars(candidates.limit(bell.MOST_RINGS)).all():
        if not locks.try_keep(db, Lock.JOB, job_id):
            continue
        take = update(jobs).where(jobs.c.id == job_id, _ready)
        take = take.values(
            state="running",
            attempts=jobs.c.attempts + 1,
            backend_pid=func.pg_backend_pid(),
            heartbeat_at=func.now(),
            started_at=func.coalesce(jobs.c.started_at, func.now()),
        )
        with suppress(IntegrityError):  # another worker has just entered the same lane
            row = db.execute(take.returning(*(jobs.c[f.name] for f in fields(Attempt) if f.name in jobs.c))).first()
            db.commit()
            if row:
                return Attempt(db, **row._mapping)
        db.rollback()
        locks.release(db)
    return None


def _run(attempt: Attempt, handlers: Mapping[str, Handler]) -> None:
    db, began = attempt.db, time.monotonic()
    job_log = log.bind(job=attempt.run_id, kind=attempt.kind, attempt=attempt.attempts)
    try:
        if attempt.attempts > MAX_ATTEMPTS:
            raise WadaiError(f"The job's worker stopped {MAX_ATTEMPTS} times. It may have run out of memory.")
        with attempt.beating():
            fan_out = handlers[attempt.kind](attempt)
            if fan_out:
                _queue_children(attempt, fan_out)
            elif attempt.parent_id:
                _report_to_parent(attempt)
            else:
                attempt.save()
                queue.finish(db, attempt.id, "succeeded")
                job_log.info("job_succeeded", seconds=round(time.monotonic() - began, 2))
            transactions.commit(db)
    except Superseded:
        job_log.info("job_superseded")
    except Exception as error:
        job_log.warning("job_attempt_failed", error=_cause(error), exc_info=not isinstance(error, WadaiError))
        # If even this cannot be written, the lock goes and the sweep finds the job.
        with suppress(Superseded, SQLAlchemyError):
            db.rollback()
            _record_failure(attempt, error)
            transactions.commit(db)


def _queue_children(attempt: Attempt, fan_out: FanOut) -> None:
    count = len(fan_out.params)
    share = max(0, fan_out.progress_when_done - attempt.progress) / count
    attempt.save(children_left=count, progress_per_child=share, attempts=0, backend_pid=None)
    child = {"parent_id": attempt.id, "collection_id": attempt.collection_id, "kind": fan_out.kind}
    # Children give way to other jobs of their parent's urgency, which are then not stuck behind hundreds of them.
    child["priority"] = attempt.priority + 1
    attempt.db.execute(insert(jobs), [child | {"params": params} for params in fan_out.params])
    bell.owe(attempt.db, count)


def _lock_parent(attempt: Attempt) -> None:
    """A parent's row is locked before its child's, as in cancelling."""
    attempt.db.execute(select(jobs.c.id).where(jobs.c.id == attempt.run_id).with_for_update(key_share=True))


def _report_to_parent(attempt: Attempt) -> None:
    _lock_parent(attempt)
    attempt.save()
    attempt.db.execute(delete(jobs).where(jobs.c.id == attempt.id))
    attempt.db.execute(
        update(jobs)
        .where(jobs.c.id == attempt.parent_id)
        .values(children_left=jobs.c.children_left - 1, progress=jobs.c.progress + jobs.c.progress_per_child)
    )


def _record_failure(attempt: Attempt, error: Exception) -> None:
    db, cause = attempt.db, _cause(error)
    _lock_parent(attempt)
    # The notes go back to their last checkpoint, along with the work that they describe.
    retry_at = func.now() + timedelta(seconds=2 ** (attempt.attempts - 1))
    attempt.save(notes=jobs.c.notes, error=cause, not_before=retry_at)
    final = isinstance(error, WadaiError) or attempt.attempts >= MAX_ATTEMPTS
    # While a fault lasts, each upload's update fails in the same way. One event says so.
    told = (jobs.c.collection_id == attempt.collection_id) & (jobs.c.state == "failed") & (jobs.c.error == cause)
    is_news = not db.scalar(
        select(exists().where(told, jobs.c.kind == "update", jobs.c.finished_at > func.now() - REST_AFTER_FAILURE))
    )
    if final and queue.finish(db, attempt.run_id, "failed", cause) and is_news:
        job = queue.get_job(db, attempt.run_id)
        events.emit(db, attempt.collection_id, "job.failed", job.model_dump(mode="json"))


def _cause(error: BaseException) -> str:
    if isinstance(error, WadaiError):
        return error.message
    if isinstance(error, DBAPIError) and error.orig:
        error = error.orig
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"[:1000]
