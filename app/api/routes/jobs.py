from fastapi import APIRouter, Response

from app.api.access import ServerReader, ServerWriter, Writer
from app.api.lists import CSV_REPLY, Listing, Text
from app.services.jobs import queue
from app.services.jobs.queue import Job, JobState
from app.services.paging import Page
from app.services.pipeline import requests
from app.services.pipeline.requests import JobRequest
from app.services.schema import Id

router = APIRouter(tags=["jobs"])


def accepted(response: Response, job: Job) -> None:
    response.headers["Location"] = f"/v1/jobs/{job.id}"


@router.post("/collections/{collection}/jobs", status_code=202)
def start_job(at: Writer, request: JobRequest, response: Response) -> Job:
    """`analyze` brings all results up to date. `train` fits a new model, and needs an admin key."""
    at.caller.require(requests.scope_for(request.kind))
    job = requests.start(at.db, at.collection, request)
    accepted(response, job)
    return job


@router.get("/jobs", responses=CSV_REPLY)
def list_jobs(
    at: ServerReader, listing: Listing, collection: Text = None, kind: Text = None, state: JobState | None = None
) -> Page[Job]:
    """The newest first."""
    at.caller.require("read", collection)
    return listing.reply(lambda paging: queue.list_jobs(at.db, paging, at.caller.collection or collection, kind, state))


@router.get("/jobs/{job_id}")
def get_job(at: ServerReader, job_id: Id) -> Job:
    return queue.get_job(at.db, job_id, at.caller.collection)


@router.delete("/jobs/{job_id}")
def cancel_job(at: ServerWriter, job_id: Id) -> Job:
    """Stop the job. Nothing of it is published, but for the weeks that a `compare` job has finished."""
    return requests.cancel(at.db, at.caller, job_id)
