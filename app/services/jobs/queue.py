"""Queueing, showing and ending jobs."""

from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any, Literal

from sqlalchemy import Connection, delete, func, select, text, update
from sqlalchemy.dialects.postgresql import insert

from app.config import get_settings
from app.db.tables import collections, jobs, staged_results
from app.errors import Conflict, NotFound, TooMany
from app.services.jobs import bell
from app.services.paging import Page, Paging
from app.services.schema import View

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
LONGEST_DELAY = timedelta(seconds=15)

unfinished = jobs.c.finished_at.is_(None)
top_level = jobs.c.parent_id.is_(None)


class Priority(IntEnum):
    LIVE = 0
    ASKED = 2
    BACKGROUND = 4


class Job(View):
    id: int
    collection: str | None
    kind: str
    state: JobState
    stage: str | None
    progress: float
    error: str | None
    params: dict[str, Any]
    model_id: int | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


_shown = (
    select(jobs, collections.c.name.label("collection"), jobs.c.notes["model_id"].label("model_id"))
    .select_from(jobs.outerjoin(collections))
    .where(top_level)
)


def enqueue(
    db: Connection,
    collection_id: int,
    kind: str,
    params: dict[str, Any],
    priority: Priority,
    lane: str | None = None,
    delay: timedelta = timedelta(),
) -> int:
    """Queue a job, or join an equal one that still waits. Joining restarts the delay, up to `LONGEST_DELAY`."""
    start = func.clock_timestamp() + delay
    job_id: int = db.execute(
        insert(jobs)
        .values(collection_id=collection_id, kind=kind, params=params, priority=priority, lane=lane, not_before=start)
        .on_conflict_do_update(
            index_elements=["collection_id", "kind", "params"],
            index_where=text("state = 'queued' AND parent_id IS NULL"),
            set_={"not_before": func.least(start, jobs.c.created_at + LONGEST_DELAY)},
        )
        .returning(jobs.c.id)
    ).scalar_one()
    bell.owe(db, 0 if delay else 1)
    return job_id


def ask(db: Connection, collection_id: int, kind: str, params: dict[str, Any], lane: str | None = None) -> Job:
    """Queue a job for a user. Past the limit it raises, and the caller's transaction is rolled back."""
    job_id = enqueue(db, collection_id, kind, params, Priority.ASKED, lane)
    limit = get_settings().max_waiting_jobs
    waiting = select(func.count()).where(
        unfinished, top_level, jobs.c.state == "queued", jobs.c.priority == Priority.ASKED
    )
    if db.execute(waiting).scalar_one() > limit:
        raise TooMany(f"{limit} jobs are waiting, which is the limit (WADAI_MAX_WAITING_JOBS).", code="too_many_jobs")
    return get_job(db, job_id)


def get_job(db: Connection, job_id: int, collection: str | None = None) -> Job:
    row = db.execute(_shown.where(jobs.c.id == job_id)).first()
    if row is None or collection not in (None, row.collection):
        raise NotFound(f"There is no job {job_id}.", code="job_not_found")
    return Job.model_validate(row)


def list_jobs(
    db: Connection, paging: Paging, collection: str | None = None, kind: str | None = None, state: str | None = None
) -> Page[Job]:
    filters = ((collections.c.name, collection), (jobs.c.kind, kind), (jobs.c.state, state))
    query = _shown.where(*(column == value for column, value in filters if value is not None))
    rows, cursor = paging.newest_first(db, query, jobs)
    return Page(items=[Job.model_validate(row) for row in rows], next_cursor=cursor)


def cancel(db: Connection, job_id: int) -> Job:
    ended_now = finish(db, job_id, "cancelled")
    job = get_job(db, job_id)
    if not ended_now and job.state != "cancelled":
        raise Conflict(f"Job {job_id} has already {job.state}.", code="job_finished")
    return job


def finish(db: Connection, job_id: int, state: JobState, error: str | None = None) -> bool:
    """End a job, unless it has ended already, and drop its children and its unpublished work."""
    values = {"state": state, "error": error, "finished_at": func.clock_timestamp()}
    if state == "succeeded":
        values |= {"progress": 1.0, "stage": None}  # type: ignore[dict-item]
    if not db.execute(update(jobs).where(jobs.c.id == job_id, unfinished).values(values)).rowcount:
        return False
    db.execute(delete(jobs).where(jobs.c.parent_id == job_id))
    db.execute(delete(staged_results).where(staged_results.c.job_id == job_id))
    return True
