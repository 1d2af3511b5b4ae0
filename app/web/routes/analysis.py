"""Admin: jobs and models."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.services import models
from app.services.jobs import queue
from app.services.paging import EVERYTHING, Paging
from app.services.pipeline import requests
from app.services.pipeline.requests import JobRequest
from app.services.schema import Id
from app.web.access import Admin, Reader, Writer
from app.web.forms import Fields
from app.web.pages import back, csv_download, home_of, page, see

router = APIRouter(prefix="/collections/{collection}/admin")


@router.get("/jobs")
def show_jobs(at: Reader, request: Request, cursor: str | None = None) -> Response:
    jobs = partial(queue.list_jobs, at.db, collection=at.collection.name)
    return csv_download(request, jobs=jobs) or page(request, "admin/jobs.html", jobs=jobs(Paging(30, cursor)))


@router.post("/jobs")
def start_job(fields: Fields, at: Writer, request: Request) -> Response:
    asked = fields.to(JobRequest)
    at.caller.require(requests.scope_for(asked.kind))
    requests.start(at.db, at.collection, asked)
    return back(request)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(at: Writer, request: Request, job_id: Id) -> Response:
    requests.cancel(at.db, at.caller, job_id)
    return back(request)


@router.get("/models")
def show_models(at: Reader, request: Request, compare: Id | None = None) -> Response:
    versions = partial(models.list_models, at.db, at.collection)
    side_by_side = dict.fromkeys(filter(None, (at.collection.model_id, compare))) if compare else {}
    return csv_download(request, models=versions) or page(
        request,
        "admin/models.html",
        models=versions(EVERYTHING).items,
        compared=[models.get_model(at.db, at.collection, model_id) for model_id in side_by_side],
        jobs=queue.list_jobs(at.db, Paging(10), at.collection.name).items,
    )


@router.post("/models/{model_id}/activate")
def activate_model(at: Admin, model_id: Id) -> Response:
    models.activate(at.db, at.collection, model_id)
    return see(f"{home_of(at.collection.name)}/admin/models")
