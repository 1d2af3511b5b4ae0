"""The third stage: fitting a topic model, or carrying the present one forward."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from sqlalchemy import Connection, insert, select

from app.analysis.corpus import Corpus
from app.analysis.packing import pack, unpack
from app.analysis.topics import describe
from app.analysis.topics.model import advance, fit, overall
from app.analysis.topics.types import DayState, DayTopics, FitOptions, TopicModel
from app.analysis.totals import Totals, add
from app.config import cores
from app.db.bulk import copy_rows, fetch_binary, new_ids, upsert
from app.db.tables import model_days, models
from app.services.collections import Collection
from app.services.models import saw_too_little
from app.services.pipeline import stored
from app.services.pipeline.plan import Plan
from app.services.schema import Period, digest
from app.services.transactions import reading

TOPIC_WORDS = 20
MOST_THREADS = 8


@dataclass(frozen=True)
class StoredModel:
    id: int
    model: TopicModel
    topic_ids: list[int]

    @classmethod
    def load(cls, db: Connection, model_id: int) -> "StoredModel":
        [(arrays, topics)] = fetch_binary(db, select(models.c.arrays, models.c.topics).where(models.c.id == model_id))
        return cls(model_id, unpack(TopicModel, arrays), [topic["id"] for topic in topics])

    def state_on(self, db: Connection, day: date, corpus: Corpus, counts_digest: str) -> DayState:
        """The stored state if it has seen these counts; otherwise the day before, carried forward over them."""
        query = select(*model_days.c["day", "counts_digest", "state"]).where(model_days.c.model_id == self.id)
        for its_day, its_digest, state in fetch_binary(
            db, query.where(model_days.c.day <= day).order_by(model_days.c.day.desc()).limit(2)
        ):
            if its_day < day:
                return advance(self.model, unpack(DayState, state), corpus)
            if its_digest == counts_digest:
                return unpack(DayState, state)
        return advance(self.model, None, corpus)


def weighted_words(topics: DayTopics, count: int) -> list[list[dict[str, Any]]]:
    return [
        [{"word": word, "weight": round(weight, 6)} for word, weight in words]
        for words in describe.top_words(topics, count)
    ]


def _options(collection: Collection) -> FitOptions:
    settings = collection.settings
    return FitOptions(settings.topic_model, settings.topics, settings.alpha, settings.chain_variance, settings.seed)


def _basis(collection: Collection) -> str:
    return digest(_options(collection), collection.dictionary)


def is_outdated(db: Connection, collection: Collection) -> bool:
    basis = db.scalar(select(models.c.basis).where(models.c.id == collection.model_id))
    return basis != _basis(collection) or saw_too_little(db, collection)


def fit_model(db: Connection, collection: Collection, period: Period, progress: Callable[[float], None]) -> int | None:
    """Fit and store a model, without switching to it. None if the period has no words."""
    began = time.monotonic()
    with reading() as snapshot:
        plan = Plan(snapshot, collection)
        days = plan.days_with_articles(period)
        base_rates = add(stored.load(snapshot, collection.id, Totals, [day])[day] for day in days)
        if not len(base_rates.word_ids):
            return None
        corpora = stored.LazyCorpora(snapshot, collection.id, days)
        fitted = fit(corpora, _options(collection), progress, min(cores(), MOST_THREADS))

    model = fitted.model
    used = {"topics": model.topic_count, "alpha": model.alpha, "chain_variance": model.chain_variance}
    new_model = insert(models).values(
        collection_id=collection.id,
        revision=max(count.revision for count in plan.counts.values()),
        basis=_basis(collection),
        parameters=asdict(_options(collection)) | used | {"vocabulary": len(model.words), "rounds": fitted.rounds},
        topics=_described_topics(db, collection, overall(model)),
        articles=base_rates.articles,
        first_day=days[0],
        last_day=days[-1],
        perplexity=fitted.perplexity,
        coherence=fitted.coherence,
        fit_seconds=time.monotonic() - began,
        arrays=pack(model),
        base_rates=pack(base_rates),
    )
    model_id: int = db.execute(new_model.returning(models.c.id)).scalar_one()
    states = ((model_id, day, plan.counts[day].digest, pack(fitted.states[day.toordinal()])) for day in days)
    copy_rows(db, model_days, ("model_id", "day", "counts_digest", "state"), states)
    return model_id


def _described_topics(db: Connection, collection: Collection, topics: DayTopics) -> list[dict[str, Any]]:
    """A topic that continues one of the active model keeps its id."""
    labels = describe.labels(topics)
    ids = new_ids(db, len(labels))
    if collection.model_id is not None:
        active = StoredModel.load(db, collection.model_id)
        matches = describe.match(overall(active.model), topics)
        ids = [new if old is None else active.topic_ids[old] for new, old in zip(ids, matches, strict=True)]
    described = zip(ids, labels, weighted_words(topics, TOPIC_WORDS), strict=True)
    return [{"id": topic_id, "label": label, "words": words} for topic_id, label, words in described]


def carry_forward(db: Connection, plan: Plan, model_id: int, days: Iterable[date]) -> Iterable[date]:
    """Give the model a state for each of these days, in order. Yields each day that needed one."""
    query = select(*model_days.c["day", "counts_digest"]).where(model_days.c.model_id == model_id)
    seen: dict[date, str] = dict(db.execute(query).all())
    model = None
    for day in days:
        counts_digest = plan.counts[day].digest
        if seen.get(day) != counts_digest and (corpus := stored.load(db, plan.collection.id, Corpus, [day]).get(day)):
            model = model or StoredModel.load(db, model_id)
            state = pack(model.state_on(db, day, corpus, counts_digest))
            upsert(db, model_days, [{"model_id": model_id, "day": day, "counts_digest": counts_digest, "state": state}])
            yield day
