"""Asking for runs of the pipeline. Light to import: the API uses it."""

from datetime import timedelta
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, delete, exists, select

from app.db.tables import days, jobs
from app.errors import Invalid
from app.services.collections import Collection
from app.services.jobs import queue
from app.services.jobs.queue import Job, Priority
from app.services.keys import Caller, Scope
from app.services.schema import Day, Input, Period

# A live update has a lane of its own, so that no long run holds it up.
LIVE_LANE, MAIN_LANE = "live", "main"
COMPARE_LANE = "compare"  # it takes minutes, and changes none of wadai's own results
QUIET_TIME = timedelta(seconds=2)  # the uploads of one archive share one update
ARCHIVE_ARTICLES = 2000  # more new articles than this are an import, not the live stream


class JobRequest(Input):
    kind: Literal["analyze", "train", "bursts", "rank", "compare"]
    first: Day | None = Field(None, alias="from")
    last: Day | None = Field(None, alias="to")
    activate: bool = Field(True, description="For `train`: whether to switch to the new model and its results.")


def scope_for(kind: str) -> Scope:
    """What it takes to start or cancel a job."""
    return "write" if kind in ("analyze", "bursts", "rank", "compare") else "admin"


def cancel(db: Connection, caller: Caller, job_id: int) -> Job:
    caller.require(scope_for(queue.get_job(db, job_id, caller.collection).kind))
    return queue.cancel(db, job_id)


def start(db: Connection, collection: Collection, request: JobRequest) -> Job:
    Period.between(request.first, request.last)
    if not request.activate and request.kind != "train":
        raise Invalid("Only `train` takes `activate`.", field="activate")
    params = request.model_dump(mode="json", by_alias=True, exclude={"kind"}, exclude_defaults=True)
    ours = queue.unfinished & (jobs.c.collection_id == collection.id)
    if request.kind in ("analyze", "train") and not params:
        starts_at_once = not db.scalar(select(exists().where(ours, jobs.c.lane == MAIN_LANE)))
        if starts_at_once and collection.model_id is None:  # it does the waiting update's work, first fit included
            db.execute(delete(jobs).where(ours, jobs.c.kind == "update", jobs.c.state == "queued"))
    return queue.ask(db, collection.id, request.kind, params, COMPARE_LANE if request.kind == "compare" else MAIN_LANE)


def update_soon(db: Connection, collection_id: int) -> None:
    queue.enqueue(db, collection_id, "update", {}, Priority.LIVE, LIVE_LANE, QUIET_TIME)


def reanalyse(db: Connection, collection: Collection) -> None:
    if db.scalar(select(exists().where(days.c.collection_id == collection.id))):
        queue.enqueue(db, collection.id, "analyze", {}, Priority.ASKED, MAIN_LANE)


def retrain(db: Connection, collection_id: int) -> None:
    queue.enqueue(db, collection_id, "retrain", {}, Priority.BACKGROUND, MAIN_LANE)
