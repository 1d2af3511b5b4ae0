"""Topics over time, and one topic with the evidence of a day."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api.lists import Days
from app.services.desk import overview
from app.services.desk.overview import Measure
from app.services.paging import EVERYTHING, Paging
from app.services.results import bursts, topics
from app.services.results.topics import TopicEdit
from app.services.schema import Day, Id, Period
from app.web.access import Reader, Writer
from app.web.forms import Fields
from app.web.pages import back, csv_download, page

router = APIRouter(prefix="/collections/{collection}/topics")

DAYS_SHOWN, PEAKS, MOST_CHOSEN, ARTICLES_SHOWN = 91, 8, 6, 200


@router.get("")
def show_topics(
    at: Reader,
    request: Request,
    asked: Days,
    topic: Annotated[list[Id] | None, Query()] = None,
    day: Day | None = None,
    measure: Measure = "burst",
) -> Response:
    period = overview.shown_period(at.db, at.collection, asked, DAYS_SHOWN)
    day = day or overview.newest_day(at.db, at.collection, period)
    listed = partial(topics.list_topics, at.db, at.collection)
    by_burst = partial(topics.day_topics, at.db, at.collection, day, order=measure)
    by_count = partial(topics.day_topics, at.db, at.collection, day, order="articles")
    every = listed(EVERYTHING)
    ids = list(dict.fromkeys(topic or overview.liveliest_topics(at.db, at.collection, period, every.items)))
    chosen = [topics.get_topic(at.db, at.collection, topic_id) for topic_id in ids[:MOST_CHOSEN]]
    histories = [topics.history(at.db, at.collection, one.id, EVERYTHING, period).items for one in chosen]
    return csv_download(
        request,
        topics=listed,
        by_burst=by_burst,
        by_count=by_count,
        history=lambda _: overview.side_by_side(chosen, histories),
    ) or page(
        request,
        "topics.html",
        period=period,
        day=day,
        measure=measure,
        every=every,
        chosen=chosen,
        most_chosen=MOST_CHOSEN,
        histories=histories,
        peaks=overview.peaks(at.db, at.collection, period, PEAKS, ids[:MOST_CHOSEN], measure=measure),
        by_burst=by_burst(Paging(5)).items,
        by_count=by_count(Paging(5)).items,
    )


@router.get("/{topic_id}")
def show_topic(
    at: Reader,
    request: Request,
    topic_id: Id,
    asked: Days,
    day: Day | None = None,
    measure: Measure = "burst",
    cursor: str | None = None,
) -> Response:
    period = overview.shown_period(at.db, at.collection, asked, DAYS_SHOWN, day)
    day = day or overview.newest_day(at.db, at.collection, period)
    history = partial(topics.history, at.db, at.collection, topic_id, period=period)
    members = partial(topics.topic_articles, at.db, at.collection, topic_id, period=Period(day, day))
    if download := csv_download(request, history=history, articles=members):
        return download
    days = history(EVERYTHING).items
    alarms = bursts.list_bursts(
        at.db, at.collection, EVERYTHING, Period(day, day), topic_id=topic_id, include_hidden=at.caller.may("write")
    ).items
    return page(
        request,
        "topic.html",
        period=period,
        day=day,
        measure=measure,
        topic=topics.get_topic(at.db, at.collection, topic_id, day),
        history=days,
        peaks=overview.peaks(at.db, at.collection, period, PEAKS, [topic_id], measure=measure),
        weeks=overview.words_by_week(at.collection, days),
        alarms=[(alarm, overview.evidence(at.db, at.collection, alarm)) for alarm in alarms],
        articles=members(Paging(ARTICLES_SHOWN, cursor)),
    )


@router.post("/{topic_id}")
def edit_topic(fields: Fields, at: Writer, request: Request, topic_id: Id) -> Response:
    topics.edit_topic(at.db, at.collection, topic_id, fields.to(TopicEdit))
    return back(request)
