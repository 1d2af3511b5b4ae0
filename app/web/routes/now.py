"""What is rising, and the latest alarms."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.api.lists import InSectionOrGaps
from app.services import collections
from app.services.desk import coverage, overview
from app.services.paging import Paging
from app.services.results import bursts, rising, stories
from app.services.results.bursts import BurstEdit
from app.services.schema import ALL_DAYS, Id
from app.web.access import Reader, Writer
from app.web.forms import Fields
from app.web.pages import back, csv_download, page

router = APIRouter(prefix="/collections/{collection}")

ALARM_DAYS = 3


@router.get("")
def show_now(at: Reader, request: Request, section: InSectionOrGaps) -> Response:
    period = overview.shown_period(at.db, at.collection, ALL_DAYS, ALARM_DAYS)
    growing = partial(rising.rising, at.db, at.collection, section=section)
    alarms = partial(bursts.list_bursts, at.db, at.collection, period=period, section=section)
    return csv_download(request, rising=growing, alarms=alarms) or page(
        request,
        "now.html",
        about=collections.describe(at.db, at.collection),
        period=period,
        rising=growing(Paging(10)),
        alarms=alarms(Paging(), include_hidden=at.caller.may("write")),
        week=stories.week_stories(at.db, at.collection, period.last, Paging(5), section=section),
        choices=coverage.section_choices(at.db, at.collection, ALL_DAYS),
    )


@router.post("/bursts/{burst_id}")
def edit_alarm(fields: Fields, at: Writer, request: Request, burst_id: Id) -> Response:
    bursts.edit_burst(at.db, at.collection, burst_id, fields.to(BurstEdit))
    return back(request, f"alarm-{burst_id}")
