"""The `compare` job: the methods that group articles afresh, on each week that is out of date."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from app.analysis.comparison.embedding import Encoder
from app.analysis.comparison.methods import GROUPINGS
from app.analysis.comparison.types import Group, Vectors
from app.analysis.corpus import Corpus, concatenate
from app.analysis.words import word_ids
from app.config import get_settings
from app.db.bulk import among, copy_records, fetch_binary, upsert
from app.db.comparison_tables import embeddings, grouped_articles, groupings
from app.db.tables import articles, day_counts
from app.db.tables import collections as collections_table
from app.errors import Unavailable
from app.services import collections
from app.services.comparison import groups
from app.services.jobs.attempt import Attempt, Handler
from app.services.pipeline import counting, stored, tokenising
from app.services.pipeline.plan import Plan
from app.services.schema import Period
from app.services.transactions import reading

BATCH_ARTICLES = 256  # a few seconds' work: so much is lost if the worker dies, and so long a cancellation waits
EMBEDDING_SHARE = 0.8  # of a week's progress
FLOAT = np.dtype("<f4")

Revisions = dict[int, int]  # by article key


class Comparing:
    """One process takes all the weeks, so that one loads the model and the others stay free for live updates."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.db = attempt, attempt.db
        self.collection = collections.load(self.db, attempt.collection_id)
        self.encoder = Encoder(get_settings().embedding_model)

    def run(self) -> None:
        _require_extras()
        self._count_new_articles()
        weeks = self._weeks()
        for done, week in enumerate(weeks):
            self._compare(week, partial(self._report, done, len(weeks)))

    def _report(self, weeks_done: int, weeks: int, stage: str, share: float) -> None:
        self.attempt.report(stage, (weeks_done + share) / weeks)

    def _count_new_articles(self) -> None:
        """The first two stages of an update, which may not have run yet."""
        for stage, due_days, work in (
            ("words", tokenising.due_days, tokenising.tokenise_day),
            ("counts", counting.due_days, counting.count),
        ):
            for day in due_days(self.db, self.collection, thorough=False):
                self.attempt.report(stage)
                work(self.db, self.collection, day)
                self.attempt.checkpoint()

    def _weeks(self) -> list[date]:
        """The newest first."""
        first, last = (self.attempt.params.get(end) for end in ("from", "to"))
        period = Period.between(first and date.fromisoformat(first), last and date.fromisoformat(last))
        starts = Period(self.collection.settings.week_of(period.first), period.last)
        return [week for week in reversed(Plan(self.db, self.collection).days_by_week) if week in starts]

    def _compare(self, week: date, report: Callable[[str, float], None]) -> None:
        began = time.monotonic()
        with reading() as snapshot:
            basis = groups.counted_basis(snapshot, self.collection, week)
            told = {name: groups.find(snapshot, self.collection, week, name) for name in GROUPINGS}
            due = [
                name
                for name, old in told.items()
                if not old or (old.basis, old.job.model) != (basis, self.encoder.name)
            ]
            if not due:
                return
            corpus = concatenate(stored.load(snapshot, self.collection.id, Corpus, Period.week(week)).values())
            revisions = _counted_articles(snapshot, self.collection.id, week)
        corpus, vectors = self._embed(corpus, revisions, report)
        for name in due:
            report("grouping", EMBEDDING_SHARE)
            method = GROUPINGS[name]
            found = method.find(corpus, vectors) if len(corpus) >= method.fewest_articles else []
            result = {"basis": basis, "articles": len(corpus), "seconds": time.monotonic() - began}
            self._publish({"week": week, "method": name}, result, list(_members(corpus, found)), revisions)
            began = time.monotonic()

    def _embed(
        self, corpus: Corpus, revisions: Revisions, report: Callable[[str, float], None]
    ) -> tuple[Corpus, Vectors]:
        """The corpus, less any article that has been deleted meanwhile and so has no embedding."""
        keys, model = corpus.keys.tolist(), self.encoder.name
        query = select(*embeddings.c["key", "vector"]).where(among(embeddings.c.key, keys), embeddings.c.model == model)
        vectors = dict(fetch_binary(self.db, query))
        missing = [key for key in keys if key not in vectors]
        for start in range(0, len(missing), BATCH_ARTICLES):
            report("embedding", EMBEDDING_SHARE * start / len(missing))
            batch = among(articles.c.key, missing[start : start + BATCH_ARTICLES])
            texts = select(*articles.c["key", "title", "body"]).where(batch).order_by(articles.c.id)
            rows = self.db.execute(texts).all()
            self.db.commit()
            encoded = self.encoder.encode([(row.title, row.body) for row in rows])
            new = {row.key: vector.astype(FLOAT).tobytes() for row, vector in zip(rows, encoded, strict=True)}
            kept = _unchanged(self.db, self.collection.id, new, revisions)
            upsert(self.db, embeddings, [{"key": key, "model": model, "vector": new[key]} for key in kept])
            self.attempt.checkpoint()
            vectors |= new
        self.db.commit()
        corpus = _only(corpus, [row for row, key in enumerate(keys) if key in vectors])
        return corpus, np.array([np.frombuffer(vectors[key], FLOAT) for key in corpus.keys.tolist()], np.float32)

    def _publish(
        self, name: dict[str, Any], result: dict[str, Any], members: list[dict[str, Any]], revisions: Revisions
    ) -> None:
        collections.change(self.db, self.collection.id)
        kept = _unchanged(self.db, self.collection.id, (member["key"] for member in members), revisions)
        name = name | {"collection_id": self.collection.id}
        self.db.execute(delete(groupings).filter_by(**name))
        row = name | result | {"model": self.encoder.name, "run_id": self.attempt.id}
        grouping = {
            "grouping_id": self.db.execute(insert(groupings).values(row).returning(groupings.c.id)).scalar_one()
        }
        copy_records(self.db, grouped_articles, [member | grouping for member in members if member["key"] in kept])
        self.attempt.checkpoint()


def _require_extras() -> None:
    """Asked here and not in the API, which may be another machine."""
    for method in GROUPINGS.values():
        if not find_spec(method.extra):
            raise Unavailable(
                f"The worker lacks wadai's optional extra `{method.extra}`. On every machine with a worker, run "
                f"`uv sync --extra {method.extra}` or `pip install '.[{method.extra}]'` in wadai's folder, "
                "and restart the worker."
            )


def _counted_articles(db: Connection, collection_id: int, week: date) -> Revisions:
    """Those that have not changed since their day's words were counted."""
    its_day = (day_counts.c.collection_id == articles.c.collection_id) & (day_counts.c.day == articles.c.day)
    query = select(*articles.c["key", "revision"]).join(
        day_counts, its_day & (articles.c.revision <= day_counts.c.revision)
    )
    return dict(
        db.execute(
            query.where(articles.c.collection_id == collection_id, Period.week(week).holds(articles.c.day))
        ).all()
    )


def _unchanged(db: Connection, collection_id: int, keys: Iterable[int], revisions: Revisions) -> set[int]:
    """They stay so until the transaction ends, since a writer needs the collection's row."""
    db.execute(select(collections_table.c.id).filter_by(id=collection_id).with_for_update(read=True))
    present = db.execute(select(*articles.c["key", "revision"]).where(among(articles.c.key, keys)))
    return {key for key, revision in present if revisions.get(key) == revision}


def _only(corpus: Corpus, rows: list[int]) -> Corpus:
    per_article = {name: getattr(corpus, name)[rows] for name in ("keys", "times", "days", "counts", "title_counts")}
    per_article |= {name: [getattr(corpus, name)[row] for row in rows] for name in ("sources", "titles")}
    return Corpus(**vars(corpus) | per_article)


def _members(corpus: Corpus, found: list[Group]) -> Iterator[dict[str, Any]]:
    for number, group in enumerate(found):
        columns = corpus.word_ids.searchsorted(word_ids([word for word, _ in group.words]))
        for place, (row, counts) in enumerate(
            zip(group.rows, corpus.counts[group.rows][:, columns].toarray(), strict=True)
        ):
            words = {word: weight for (word, weight), count in zip(group.words, counts, strict=True) if count}
            yield {"group_number": number, "place": place, "key": int(corpus.keys[row]), "words": words}


HANDLERS: dict[str, Handler] = {"compare": lambda attempt: Comparing(attempt).run()}
