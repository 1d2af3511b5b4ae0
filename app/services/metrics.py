"""Prometheus metrics. Request times are this process's own; the rest is read from the database when it is asked for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from prometheus_client import Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import ColumnElement, Connection, Select, Table, func, select, true

from app.db.outside_tables import deliveries, feeds, webhooks
from app.db.tables import articles, collections, days, jobs
from app.services.jobs.queue import top_level, unfinished
from app.services.keys import Caller
from app.services.outside import feeds as feed_service
from app.services.outside import webhooks as webhook_service

request_seconds = Histogram(
    "wadai_http_request_duration_seconds",
    "The time from a request's start to its reply's end.",
    ["method", "route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=None,
)

Query = Select[*tuple[Any, ...]]


def _seconds(start: ColumnElement[Any], end: ColumnElement[Any] | None = None) -> ColumnElement[Any]:
    return func.extract("epoch", (func.now() if end is None else end) - start)


def _each_collection(value: ColumnElement[Any], table: Table, *conditions: ColumnElement[bool]) -> Query:
    its_own = select(value).where(table.c.collection_id == collections.c.id, *conditions)
    return select(collections.c.name.label("collection"), its_own.scalar_subquery())


def _grouped(value: ColumnElement[Any], table: Table, *labels: ColumnElement[Any]) -> Query:
    labels = (collections.c.name.label("collection"), *labels)
    return select(*labels, value).select_from(table.join(collections)).group_by(*labels)


def _gauges() -> Iterator[tuple[str, str, Query]]:
    """Each gauge's name, its help, and a query for its labels and then its value."""
    total, queued = func.count(), unfinished & (jobs.c.state == "queued")
    yield "jobs_queued", "Jobs, and parts of jobs, that wait for a worker.", _each_collection(total, jobs, queued)
    running = unfinished & top_level & (jobs.c.state == "running")
    yield "jobs_running", "Jobs that have started and not ended.", _each_collection(total, jobs, running)
    waited = func.greatest(_seconds(func.min(jobs.c.not_before)), 0)
    yield "queue_wait_seconds", "How long the oldest waiting job has been due.", _each_collection(waited, jobs, queued)

    recent = jobs.c.finished_at > func.now() - timedelta(hours=1)
    ended = _grouped(total, jobs, jobs.c.kind, jobs.c.state).where(recent)
    yield "jobs_ended_last_hour", "Jobs that ended in the last hour.", ended
    took, succeeded = _seconds(jobs.c.started_at, jobs.c.finished_at), jobs.c.state == "succeeded"
    latest = select(func.max(jobs.c.id)).where(succeeded).group_by(jobs.c.collection_id, jobs.c.kind).correlate(None)
    last = _grouped(func.max(took), jobs, jobs.c.kind).where(jobs.c.id.in_(latest))
    yield "job_last_duration_seconds", "How long the latest successful job took.", last
    longest = _grouped(func.max(took), jobs, jobs.c.kind).where(succeeded, recent)
    yield "job_longest_duration_seconds", "The longest of the last hour's successful jobs.", longest

    for name, meaning, column in (
        ("articles", "Stored articles.", days.c.articles),
        ("pending_articles", "Articles that the results do not reflect yet.", days.c.pending),
    ):
        yield name, meaning, _each_collection(func.coalesce(func.sum(column), 0), days)
    # One article dated in the future must not hide a stream that has stopped.
    newest = (
        select(articles.c.published_at)
        .where(articles.c.collection_id == collections.c.id, articles.c.published_at <= func.now())
        .order_by(articles.c.day.desc(), articles.c.published_at.desc())
        .limit(1)
        .lateral()
    )
    age = select(collections.c.name.label("collection"), _seconds(newest.c.published_at))
    yield "newest_article_age_seconds", "Since the newest article's time.", age.join_from(collections, newest, true())
    analysed = _each_collection(_seconds(func.max(days.c.data_through)), days, days.c.data_through <= func.now())
    yield "newest_result_age_seconds", "Since the time of the newest article that results reflect.", analysed

    yield "feeds", "Feeds by health.", _grouped(total, feeds, feed_service.status.label("status"))
    overdue = func.greatest(_seconds(func.min(feeds.c.next_poll_at)), 0)
    yield "poll_delay_seconds", "How long a feed has been due.", _each_collection(overdue, feeds, feed_service.active)
    waiting = (deliveries.c.webhook_id == webhooks.c.id, webhook_service.pending, webhook_service.active)
    yield "deliveries_pending", "Events that wait for an active webhook.", _each_collection(total, webhooks, *waiting)


@dataclass
class _Collected:
    families: Iterable[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def exposition(db: Connection, caller: Caller) -> bytes:
    """A key that is bound to a collection gets that collection's gauges only."""
    families = [] if caller.collection else list(request_seconds.collect())
    own = [collections.c.name == caller.collection] if caller.collection else []
    for name, meaning, query in _gauges():
        rows = db.execute(query.where(*own))
        family = GaugeMetricFamily(f"wadai_{name}", meaning, labels=list(rows.keys())[:-1])
        for *labels, value in rows:
            if value is not None:
                family.add_metric(labels, float(value))
        families.append(family)
    return generate_latest(_Collected(families))
