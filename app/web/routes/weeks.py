"""A week: its stories, its words and pairs, and its report."""

from functools import partial
from typing import Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from app.api.access import CollectionAccess
from app.api.lists import InSectionOrGaps
from app.api.routes.reports import REPORT_TYPES
from app.api.routes.weeks import RevisionNumber, WeekInPath
from app.services.desk import coverage, overview, report
from app.services.desk.report import ReportFormat
from app.services.paging import EVERYTHING, Paging
from app.services.results import stories, weeks
from app.services.schema import Day, Period
from app.services.settings import StoryOrder
from app.web.access import Reader
from app.web.pages import csv_download, home_of, language_of, link, page, see

router = APIRouter(prefix="/collections/{collection}/weeks")

REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
STORIES_SHOWN, WORDS_SHOWN = 20, 60


def week_page(at: CollectionAccess, request: Request, template: str, **values: Any) -> Response:
    return page(request, template, weeks=weeks.list_weeks(at.db, at.collection, EVERYTHING).items, **values)


@router.get("")
def choose_week(at: Reader, request: Request, day: Day, view: Literal["", "/words", "/comparison"] = "") -> Response:
    kept = {name: value for name, value in request.query_params.items() if name not in ("day", "view")}
    return see(link(f"{home_of(at.collection.name)}/weeks/{day}{view}", **kept))


@router.get("/{day}")
def show_week(
    at: Reader,
    request: Request,
    day: WeekInPath,
    section: InSectionOrGaps,
    order: StoryOrder | None = None,
    revision: RevisionNumber = None,
    cursor: str | None = None,
) -> Response:
    ranked = partial(stories.week_stories, at.db, at.collection, day, order=order, section=section, revision=revision)
    if download := csv_download(request, stories=ranked):
        return download
    week = ranked(Paging(STORIES_SHOWN, cursor))
    return week_page(
        at,
        request,
        "week.html",
        week=week,
        set_aside=overview.set_aside(at.db, at.collection, week.week) if at.caller.may("write") else [],
        choices=coverage.section_choices(at.db, at.collection, Period.week(week.week)),
    )


@router.get("/{day}/words")
def show_week_words(
    at: Reader,
    request: Request,
    day: WeekInPath,
    revision: RevisionNumber = None,
    by: Literal["mf_ib", "mf", "tf_idf"] = "mf_ib",
) -> Response:
    words = partial(weeks.week_words, at.db, at.collection, day, revision=revision, order=by)
    pairs = partial(weeks.week_pairs, at.db, at.collection, day, revision=revision)
    return csv_download(request, words=words, pairs=pairs) or week_page(
        at, request, "week_words.html", week=words(Paging(WORDS_SHOWN)), pairs=pairs(Paging(STORIES_SHOWN)), by=by
    )


@router.get("/{day}/report")
def show_report(
    at: Reader,
    request: Request,
    day: WeekInPath,
    section: InSectionOrGaps,
    format: ReportFormat = "html",
    order: StoryOrder | None = None,
    revision: RevisionNumber = None,
) -> Response:
    week = weeks.resolve_week(at.db, at.collection, day)
    text = report.week_report(at.db, at.collection, week, format, language_of(request), section, order, revision)
    shown, suffix = ("inline", "html") if format == "html" else ("attachment", "md")
    disposition = f"{shown}; filename*=UTF-8''{quote(at.collection.name)}-{week}.{suffix}"
    headers = {"Content-Security-Policy": REPORT_POLICY, "Content-Disposition": disposition}
    return Response(text, headers=headers, media_type=REPORT_TYPES[format])
