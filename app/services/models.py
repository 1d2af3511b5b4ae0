"""Versions of a collection's topic model."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, delete, exists, func, select, update

from app.analysis.packing import unpack
from app.analysis.totals import Totals
from app.db.bulk import fetch_binary, upsert
from app.db.tables import articles, days, jobs, models, topics
from app.errors import NotFound
from app.services import collections
from app.services.collections import Collection
from app.services.jobs import queue
from app.services.jobs.queue import Job
from app.services.paging import Page, Paging
from app.services.pipeline.requests import MAIN_LANE
from app.services.schema import View

UNSEEN_SHARE = 1 / 3  # of the articles: past it, a model has seen too little
KEPT_MODELS = 10
CACHED_BASE_RATES = 4


class WeightedWord(View):
    word: str
    weight: float


class ModelTopic(View):
    id: int
    label: str
    words: list[WeightedWord]
    kept: bool


class Model(View):
    id: int
    active: bool
    parameters: dict[str, Any]
    perplexity: float | None
    coherence: float | None
    fit_seconds: float
    articles: int
    first_day: date
    last_day: date
    created_at: datetime


class ModelDetail(Model):
    """`kept` marks the topics that the active model has too, under the same id."""

    topics: list[ModelTopic]
    topics_kept: float | None


class Activation(Job):
    notices: list[str]


def _shown(collection: Collection) -> Any:
    columns = (models.c[name] for name in Model.model_fields if name != "active")
    active = models.c.id.is_not_distinct_from(collection.model_id).label("active")
    return select(*columns, active).where(models.c.collection_id == collection.id)


def list_models(db: Connection, collection: Collection, paging: Paging) -> Page[Model]:
    rows, cursor = paging.newest_first(db, _shown(collection), models)
    return Page(items=[Model.model_validate(row) for row in rows], next_cursor=cursor)


def get_model(db: Connection, collection: Collection, model_id: int) -> ModelDetail:
    row = db.execute(_shown(collection).add_columns(models.c.topics).where(models.c.id == model_id)).first()
    if row is None:
        raise NotFound(f"There is no model {model_id}.", code="model_not_found")
    active = set(db.scalars(select(topics.c.id).where(topics.c.collection_id == collection.id, topics.c.active)))
    its_topics = [ModelTopic(**topic, kept=topic["id"] in active) for topic in row.topics]
    share = sum(topic.kept for topic in its_topics) / len(active) if active else None
    return ModelDetail(**dict(row._mapping, topics=its_topics, topics_kept=share))


def activate(db: Connection, collection: Collection, model_id: int) -> Activation:
    """Queue the job that switches to the model, with its results."""
    collection = collections.change(db, collection.id)
    get_model(db, collection, model_id)
    notices = []
    if collection.settings.auto_retrain and model_id < (collection.model_id or 0):
        collections.change(db, collection.id, settings=collection.settings.model_dump() | {"auto_retrain": False})
        notices.append("auto_retrain is now off, so that no scheduled retrain replaces this older model.")
    job = queue.ask(db, collection.id, "activate", {"model_id": model_id}, MAIN_LANE)
    return Activation(**job.model_dump(), notices=notices)


def switch_to(db: Connection, collection: Collection, model_id: int) -> None:
    collections.change(db, collection.id, model_id=model_id)
    db.execute(update(topics).where(topics.c.collection_id == collection.id).values(active=False))
    its_topics = db.execute(select(models.c.topics).where(models.c.id == model_id)).scalar_one()
    upsert(db, topics, [topic | {"collection_id": collection.id, "active": True} for topic in its_topics])


def prune(db: Connection, collection: Collection) -> None:
    """Keep the newest versions, the active one, and those that a job is about to use."""
    ours = models.c.collection_id == collection.id
    newest = select(models.c.id).where(ours).order_by(models.c.id.desc()).limit(KEPT_MODELS).correlate(None)
    named = [column["model_id"].as_integer() for column in (jobs.c.notes, jobs.c.params)]
    in_use = exists().where(queue.unfinished, models.c.id.in_(named))
    old = models.c.id.not_in(newest) & models.c.id.is_distinct_from(collection.model_id) & ~in_use
    db.execute(delete(models).where(ours, old))


def unseen_articles(db: Connection, collection: Collection) -> tuple[int, int]:
    """How many articles arrived or changed after the active model's fit, and how many of the present ones it saw."""
    model = db.execute(select(*models.c["revision", "articles"]).where(models.c.id == collection.model_id)).one()
    touched = select(days.c.day).where(days.c.collection_id == collection.id, days.c.revision > model.revision)
    newer = select(func.count()).where(
        articles.c.collection_id == collection.id, articles.c.day.in_(touched), articles.c.revision > model.revision
    )
    unseen = db.execute(newer).scalar_one()
    return unseen, min(model.articles, collections.describe(db, collection).article_count - unseen)


def saw_too_little(db: Connection, collection: Collection) -> bool:
    """Or too much, as after a mistaken import was undone."""
    _, seen = unseen_articles(db, collection)
    fitted_on = db.execute(select(models.c.articles).where(models.c.id == collection.model_id)).scalar_one()
    return bool(seen < (1 - UNSEEN_SHARE) * max(collections.describe(db, collection).article_count, fitted_on))


_base_rates: dict[tuple[int, datetime], Totals] = {}


def base_rates(db: Connection, model_id: int) -> Totals:
    """The word counts of the model's whole period, which give the first paper's p0."""
    version = model_id, db.execute(select(models.c.created_at).where(models.c.id == model_id)).scalar_one()
    if (totals := _base_rates.get(version)) is None:
        [(data,)] = fetch_binary(db, select(models.c.base_rates).where(models.c.id == model_id))
        if len(_base_rates) >= CACHED_BASE_RATES:
            _base_rates.clear()
        totals = _base_rates[version] = unpack(Totals, data)
    return totals
