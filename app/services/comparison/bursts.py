"""A week's bursts under every measure, day by day."""

from collections import defaultdict
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by

from app.analysis.comparison.methods import BURST_MEASURES, OWN
from app.analysis.comparison.types import TopicLife
from app.db.bulk import among, fetch_binary
from app.db.tables import day_counts, topic_days, topics
from app.services.collections import Collection
from app.services.comparison.views import BurstDay, BurstingTopic, ComparedMeasure
from app.services.results.topics import label
from app.services.schema import Period

_size = func.cardinality(topic_days.c.article_keys)


def compare_bursts(db: Connection, collection: Collection, week: date) -> tuple[list[ComparedMeasure], list[BurstDay]]:
    query = select(*topic_days.c["topic_id", "day", "score", "burst"], _size.label("articles"), label)
    query = query.join(topics, topics.c.id == topic_days.c.topic_id).order_by(*topic_days.c["day", "topic_id"])
    rows = db.execute(
        query.where(topic_days.c.collection_id == collection.id, Period.week(week).holds(topic_days.c.day))
    )
    by_topic = defaultdict(list)
    named: dict[date, list[BurstingTopic]] = {}
    for row in rows:
        by_topic[row.topic_id].append(row)
        named[row.day] = []

    for topic_id, earlier_days, counts, totals in _lives(db, list(by_topic), week):
        its_days = by_topic[topic_id]
        stored = {"score": [row.score for row in its_days], "burst": [row.burst for row in its_days]}
        life = TopicLife(counts, totals, slice(earlier_days, earlier_days + len(its_days)), stored)
        measured = {name: kind.measure(life, collection.settings) for name, kind in BURST_MEASURES.items()}
        for place, row in enumerate(its_days):
            if bursting := [name for name, days in measured.items() if days[place][1]]:
                figures = {name: days[place][0] for name, days in measured.items()}
                named[row.day].append(BurstingTopic(**row._mapping, bursting=bursting, figures=figures))

    verdicts = [topic.bursting for found in named.values() for topic in found]
    measures = [
        ComparedMeasure(
            name=name,
            description=kind.description,
            bursts=sum(name in names for names in verdicts),
            shared=sum(name in names and OWN in names for names in verdicts),
        )
        for name, kind in BURST_MEASURES.items()
    ]
    return measures, [_day(day, found) for day, found in named.items()]


def _day(day: date, found: list[BurstingTopic]) -> BurstDay:
    return BurstDay(
        day=day,
        agree=all(len(topic.bursting) == len(BURST_MEASURES) for topic in found),
        topics=sorted(found, key=lambda topic: (-len(topic.bursting), -topic.figures[OWN], topic.topic_id)),
    )


def _lives(db: Connection, topic_ids: list[int], week: date) -> list[tuple[int, int, list[int], list[int]]]:
    """For each topic: its days before the week, and on each of all its days its own articles and the day's."""

    def daily(figure: ColumnElement[Any]) -> ColumnElement[Any]:
        return func.array_agg(aggregate_order_by(figure, topic_days.c.day))

    same_day = (day_counts.c.collection_id == topic_days.c.collection_id) & (day_counts.c.day == topic_days.c.day)
    earlier = func.count().filter(topic_days.c.day < week)
    query = select(topic_days.c.topic_id, earlier, daily(_size), daily(func.greatest(day_counts.c.articles, _size)))
    query = query.join(day_counts, same_day).where(among(topic_days.c.topic_id, topic_ids))
    return fetch_binary(db, query.group_by(topic_days.c.topic_id))
