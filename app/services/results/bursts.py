"""Alarms: a topic's flare-up on a day, with its evidence."""

from collections.abc import Sequence
from datetime import date, datetime

from pydantic import Field
from sqlalchemy import Connection, select, update

from app.db.bulk import among
from app.db.tables import alarms, topics
from app.errors import NotFound
from app.services import articles, collections
from app.services.articles import Headline
from app.services.collections import Collection
from app.services.paging import Paging
from app.services.results.freshness import Results, freshness
from app.services.results.topics import label
from app.services.schema import ALL_DAYS, Input, Period, View
from app.services.sections import EVERY_SECTION, Section, count_of, in_section


class BurstWord(View):
    word: str
    contribution: float


class Burst(View):
    id: int
    topic_id: int
    topic_label: str
    day: date
    score: float = Field(description="wadai's own measure of the flare-up.")
    burst: float = Field(description="The first paper's bz.")
    words: list[BurstWord]
    headline: Headline
    article_ids: list[str] = Field(description="The evidence: the articles on this event.")
    story_id: int | None
    episode_id: int = Field(description="Shared by the alarms of one flare-up: the id of its first.")
    detected_at: datetime
    hidden: bool


class BurstEdit(Input):
    hidden: bool


def list_bursts(
    db: Connection,
    collection: Collection,
    paging: Paging,
    period: Period = ALL_DAYS,
    section: Section = EVERY_SECTION,
    topic_id: int | None = None,
    include_hidden: bool = False,
) -> Results[Burst]:
    """The newest day first, and within a day the strongest first."""
    query = select(alarms.c.id).where(alarms.c.collection_id == collection.id, ~alarms.c.withdrawn)
    query = query.where(period.holds(alarms.c.day)).order_by(alarms.c.day.desc(), alarms.c.score.desc(), alarms.c.id)
    if not include_hidden:
        query = query.where(~alarms.c.hidden)
    if topic_id is not None:
        query = query.where(alarms.c.topic_id == topic_id)
    if conditions := in_section(collection.settings, section):
        query = query.where(count_of(alarms.c.article_keys, *conditions) > 0)
    ids = list(db.scalars(query))
    page, cursor = paging.cut(ids, ids)
    items = bursts_by_id(db, collection, page, section)
    return Results(items=items, next_cursor=cursor, **freshness(db, collection, period))


def bursts_by_id(
    db: Connection, collection: Collection, ids: Sequence[int], section: Section = EVERY_SECTION
) -> list[Burst]:
    query = select(alarms, label.label("topic_label")).join(topics, topics.c.id == alarms.c.topic_id)
    query = query.where(alarms.c.collection_id == collection.id, ~alarms.c.withdrawn, among(alarms.c.id, ids))
    rows = {row.id: row for row in db.execute(query)}
    facts = articles.facts(db, collection, {key for row in rows.values() for key in row.article_keys}, section)
    evidence = {row.id: [key for key in row.article_keys if key in facts] for row in rows.values()}
    headlines = articles.headlines(db, collection, (keys[0] for keys in evidence.values()))
    return [
        Burst(
            **rows[alarm_id]._mapping,
            headline=headlines[evidence[alarm_id][0]],
            article_ids=[facts[key].id for key in evidence[alarm_id]],
        )
        for alarm_id in ids
        if alarm_id in rows
    ]


def get_burst(db: Connection, collection: Collection, burst_id: int) -> Burst:
    for burst in bursts_by_id(db, collection, [burst_id]):
        return burst
    raise NotFound(f"There is no burst {burst_id}.", code="burst_not_found")


def edit_burst(db: Connection, collection: Collection, burst_id: int, edit: BurstEdit) -> Burst:
    collections.change(db, collection.id)
    ours = (alarms.c.id == burst_id) & (alarms.c.collection_id == collection.id)
    db.execute(update(alarms).where(ours).values(hidden=edit.hidden))
    return get_burst(db, collection, burst_id)
