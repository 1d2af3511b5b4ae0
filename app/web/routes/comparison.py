"""A week's stories and bursts under each method."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.api.routes.weeks import WeekInPath
from app.services.comparison.week import compare_week
from app.services.jobs import queue
from app.services.paging import Paging
from app.web.access import Reader
from app.web.pages import csv_download
from app.web.routes.weeks import STORIES_SHOWN, week_page

router = APIRouter(prefix="/collections/{collection}/weeks")


@router.get("/{day}/comparison")
def show_comparison(at: Reader, request: Request, day: WeekInPath) -> Response:
    compared = partial(compare_week, at.db, at.collection, day)
    return csv_download(request, stories=compared) or week_page(
        at,
        request,
        "comparison.html",
        week=compared(Paging(STORIES_SHOWN)),
        last_jobs=queue.list_jobs(at.db, Paging(1), at.collection.name, "compare").items,
    )
