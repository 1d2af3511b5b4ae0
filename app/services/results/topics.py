"""Topics, and what each did on each day."""

from datetime import date
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Row, exists, func, select, update

from app.analysis.comparison.count_bursts import count_history
from app.db.bulk import among
from app.db.tables import alarms, day_counts, topic_days, topics
from app.errors import NotFound
from app.services import articles, collections
from app.services.articles import Article
from app.services.collections import Collection
from app.services.models import WeightedWord
from app.services.paging import Paging
from app.services.results.freshness import Freshness, Results, freshness
from app.services.results.words import calendar
from app.services.schema import ALL_DAYS, Input, Name, Period, View

DayOrder = Literal["score", "burst", "articles"]


class Topic(View):
    id: int
    label: str
    active: bool = Field(description="False once a retrain has dropped the topic. Its past days stay readable.")
    words: list[WeightedWord]
    articles: int


class TopicDetail(Topic, Freshness):
    day: date | None


class TopicEdit(Input):
    label: Name | None = Field(description="Null brings back wadai's own label.")


class TopicDay(View):
    day: date
    articles: int = 0
    burst: float = Field(0, description="The first paper's bz.")
    score: float = Field(0, description="wadai's own measure of a flare-up.")
    bursting: bool = False
    words: list[WeightedWord] = []


class HistoryDay(TopicDay):
    count_weight: float = Field(description="Kleinberg's burst weight of the topic's article count.")
    count_state: int = Field(description="1 where Kleinberg's automaton finds a burst in the article counts.")


class RankedTopic(TopicDay):
    rank: int
    topic_id: int
    label: str


label = func.coalesce(topics.c.edited_label, topics.c.label).label("label")
_size = func.cardinality(topic_days.c.article_keys)
_total = select(func.coalesce(func.sum(_size), 0)).where(topic_days.c.topic_id == topics.c.id).scalar_subquery()
_bursting = exists().where(
    *(alarms.c[name] == topic_days.c[name] for name in ("collection_id", "day", "topic_id")),
    ~alarms.c.withdrawn,
    ~alarms.c.hidden,
)
_topics = select(topics.c.id, label, topics.c.active, topics.c.words)
_days = select(*topic_days.c["day", "topic_id", "burst", "score"], _size.label("articles"), _bursting.label("bursting"))


def list_topics(db: Connection, collection: Collection, paging: Paging) -> Results[Topic]:
    query = _topics.add_columns(_total.label("articles")).where(
        topics.c.collection_id == collection.id, topics.c.active
    )
    rows = db.execute(query.order_by(topics.c.id)).all()
    page, cursor = paging.cut(rows, collection.model_id)
    return Results(items=[Topic.model_validate(row) for row in page], next_cursor=cursor, **freshness(db, collection))


def _find(db: Connection, collection: Collection, topic_id: int) -> Row[*tuple[Any, ...]]:
    row = db.execute(_topics.where(topics.c.id == topic_id, topics.c.collection_id == collection.id)).first()
    if row is None:
        raise NotFound(f"There is no topic {topic_id}.", code="topic_not_found")
    return row


def get_topic(db: Connection, collection: Collection, topic_id: int, day: date | None = None) -> TopicDetail:
    """On a day without articles, the words are those of the last day that had some."""
    topic, period = dict(_find(db, collection, topic_id)._mapping), Period.between(day, day)
    its_days = topic_days.c.topic_id == topic_id
    if day:
        latest = select(topic_days.c.words).where(its_days, topic_days.c.day <= day).order_by(topic_days.c.day.desc())
        topic["words"] = db.scalar(latest.limit(1)) or topic["words"]
    size = db.scalar(select(func.sum(_size)).where(its_days, period.holds(topic_days.c.day)))
    return TopicDetail(**topic, day=day, articles=size or 0, **freshness(db, collection, period))


def edit_topic(db: Connection, collection: Collection, topic_id: int, edit: TopicEdit) -> TopicDetail:
    collections.change(db, collection.id)
    _find(db, collection, topic_id)
    db.execute(update(topics).where(topics.c.id == topic_id).values(edited_label=edit.label))
    return get_topic(db, collection, topic_id)


def history(
    db: Connection, collection: Collection, topic_id: int, paging: Paging, period: Period = ALL_DAYS
) -> Results[HistoryDay]:
    _find(db, collection, topic_id)
    same_day = (day_counts.c.collection_id == topic_days.c.collection_id) & (day_counts.c.day == topic_days.c.day)
    query = _days.add_columns(func.greatest(day_counts.c.articles, _size).label("of")).join(day_counts, same_day)
    rows = db.execute(query.where(topic_days.c.topic_id == topic_id).order_by(topic_days.c.day)).all()

    # The automaton runs over the topic's whole life, so that a day's state does not depend on the period asked for.
    direct = count_history([row.articles for row in rows], [row.of for row in rows], collection.settings)
    known = {
        row.day: {**row._mapping, "count_weight": weight, "count_state": state}
        for row, weight, state in zip(rows, direct.weights, direct.states, strict=True)
    }

    fresh = freshness(db, collection, period)
    page, cursor = paging.cut(calendar(known, period), fresh["run_id"])
    shown = select(*topic_days.c["day", "words"]).where(
        topic_days.c.topic_id == topic_id, among(topic_days.c.day, page)
    )
    for day, words in db.execute(shown):
        known[day]["words"] = words
    items = [HistoryDay(**known.get(day) or {"day": day, "count_weight": 0, "count_state": 0}) for day in page]
    return Results(items=items, next_cursor=cursor, **fresh)


def topic_articles(
    db: Connection, collection: Collection, topic_id: int, paging: Paging, period: Period = ALL_DAYS
) -> Results[Article]:
    """The newest day first, and within a day the most typical article first."""
    _find(db, collection, topic_id)
    query = select(topic_days.c.article_keys).where(topic_days.c.topic_id == topic_id, period.holds(topic_days.c.day))
    keys = [key for its_keys in db.scalars(query.order_by(topic_days.c.day.desc())) for key in its_keys]
    return Results(**dict(articles.by_keys(db, collection, keys, paging)), **freshness(db, collection, period))


def day_topics(
    db: Connection, collection: Collection, day: date, paging: Paging, order: DayOrder = "score"
) -> Results[RankedTopic]:
    query = _days.add_columns(label, topic_days.c.words).join(topics, topics.c.id == topic_days.c.topic_id)
    query = query.where(topic_days.c.collection_id == collection.id, topic_days.c.day == day)
    rows = db.execute(query.order_by(_days.selected_columns[order].desc(), _size.desc(), topics.c.id))
    ranked = [RankedTopic(**row._mapping, rank=rank) for rank, row in enumerate(rows, 1)]
    fresh = freshness(db, collection, Period(day, day))
    page, cursor = paging.cut(ranked, (fresh["run_id"], order))
    return Results(items=list(page), next_cursor=cursor, **fresh)
