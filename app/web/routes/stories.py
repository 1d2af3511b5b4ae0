"""A month's or a year's top stories, and one story with the editor's controls."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.api.lists import Days, InSectionOrGaps
from app.api.routes.weeks import RevisionNumber
from app.services.desk import coverage, overview
from app.services.paging import EVERYTHING, Paging
from app.services.results import editing, stories
from app.services.results.editing import StoryEdit
from app.services.schema import ALL_DAYS, Id
from app.services.settings import StoryOrder
from app.web.access import Reader, Writer
from app.web.forms import Fields
from app.web.pages import back, csv_download, page

router = APIRouter(prefix="/collections/{collection}/stories")

MERGE_CHOICES = 100


@router.get("")
def show_top_stories(
    at: Reader, request: Request, asked: Days, section: InSectionOrGaps, order: StoryOrder | None = None
) -> Response:
    period = overview.month_of(overview.newest_day(at.db, at.collection)) if asked == ALL_DAYS else asked
    period = overview.shown_period(at.db, at.collection, period, 31)
    top = partial(stories.top_stories, at.db, at.collection, period=period, order=order, section=section)
    return csv_download(request, stories=top) or page(
        request,
        "top.html",
        period=period,
        top=top(Paging(10)),
        months=overview.months_with_articles(at.db, at.collection),
        choices=coverage.section_choices(at.db, at.collection, period),
    )


@router.get("/{story_id}")
def show_story(at: Reader, request: Request, story_id: Id, revision: RevisionNumber = None) -> Response:
    members = partial(stories.story_articles, at.db, at.collection, story_id, revision=revision)
    if download := csv_download(request, articles=members):
        return download
    story, articles = stories.get_story(at.db, at.collection, story_id, revision), members(EVERYTHING).items
    week = stories.week_stories(
        at.db, at.collection, story.week, Paging(MERGE_CHOICES if at.caller.may("write") else 1)
    )
    return page(
        request,
        "story.html",
        story=story,
        articles=articles,
        outlets=coverage.by_outlet(at.collection, articles),
        thread=stories.top_stories(at.db, at.collection, EVERYTHING, thread_id=story.thread_id).items,
        merged=[stories.get_story(at.db, at.collection, part, story.revision) for part in story.merged_ids],
        week=week,
    )


@router.post("/{story_id}")
def edit_story(fields: Fields, at: Writer, request: Request, story_id: Id) -> Response:
    editing.edit_story(at.db, at.collection, story_id, fields.to(StoryEdit))
    return back(request)
