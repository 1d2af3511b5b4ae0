"""The second stage: each day's word counts, and the index that search reads."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlalchemy import Connection, Row, delete, select

from app.analysis.bursts import summarise
from app.analysis.corpus import REPEAT_DAYS, count_day, repeated_words, totals
from app.analysis.packing import pack
from app.analysis.tokens import Passages, Tokens
from app.db.bulk import among, copy_rows, upsert
from app.db.tables import article_words, day_counts, day_words, days
from app.services.collections import Collection
from app.services.pipeline import stored
from app.services.pipeline.tokenising import hold_day
from app.services.schema import ALL_DAYS, Period, digest

State = Row[*tuple[Any, ...]]


def _states(db: Connection, collection: Collection, period: Period) -> dict[date, State]:
    same_day = [
        (table.c.collection_id == day_words.c.collection_id) & (table.c.day == day_words.c.day)
        for table in (days, day_counts)
    ]
    query = (
        select(
            *day_words.c["day", "revision", "dictionary"],
            days.c.articles,
            day_counts.c.revision.label("counted_revision"),
            day_counts.c.basis,
        )
        .select_from(day_words.join(days, same_day[0]).outerjoin(day_counts, same_day[1]))
        .where(day_words.c.collection_id == collection.id, period.holds(day_words.c.day))
    )
    return {row.day: row for row in db.execute(query.order_by(day_words.c.day))}


def _window(day: date) -> Period:
    """Repeated text is recognised from the days before."""
    return Period(day - timedelta(REPEAT_DAYS), day)


def _basis(collection: Collection, states: dict[date, State], day: date) -> str:
    inputs = [states[other][:3] for other in _window(day) if other in states]
    return digest(inputs, collection.settings.source_aliases)


def due_days(db: Connection, collection: Collection, thorough: bool) -> dict[date, int]:
    states = _states(db, collection, ALL_DAYS)
    return {
        day: state.articles
        for day, state in states.items()
        if state.revision != state.counted_revision or (thorough and state.basis != _basis(collection, states, day))
    }


def count(db: Connection, collection: Collection, day: date) -> None:
    hold_day(db, collection, day)
    states = _states(db, collection, _window(day))
    basis = _basis(collection, states, day)
    if basis == states[day].basis:
        return
    row: dict[str, Any] = {"articles": 0, "corpus": None, "totals": None, "summary": None}
    words: dict[int, NDArray[np.int64]] = {}
    if tokens := stored.load(db, collection.id, Tokens, [day]).get(day):
        earlier = list(stored.load(db, collection.id, Passages, Period.before(day, REPEAT_DAYS)).values())
        corpus = count_day(day.toordinal(), tokens, earlier)
        counted, repeated = (
            _rows(corpus.counts, corpus.word_ids),
            _rows(repeated_words(tokens, earlier), ~tokens.word_ids),
        )
        words = dict(zip(corpus.keys.tolist(), map(np.concatenate, zip(counted, repeated, strict=True)), strict=True))
        corpus = replace(corpus, sources=[collection.settings.outlet(source) for source in corpus.sources])
        row = {"articles": len(corpus), "corpus": pack(corpus), "totals": pack(totals(corpus))}
        row["summary"] = pack(summarise(corpus))
    row |= {"revision": states[day].revision, "basis": basis, "digest": xxhash.xxh3_64_hexdigest(row["corpus"] or b"")}
    upsert(db, day_counts, [row | {"collection_id": collection.id, "day": day}])
    _index(db, collection, day, words)


def _rows(counts: csr_array, word_ids: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    ids = word_ids[counts.indices]
    return [ids[start:end] for start, end in pairwise(counts.indptr.tolist())]


def _index(db: Connection, collection: Collection, day: date, words: dict[int, NDArray[np.int64]]) -> None:
    """Write only the articles whose words have changed."""
    wanted = {(key, xxhash.xxh3_64_intdigest(ids.data) >> 1): ids for key, ids in words.items()}
    that_day = (article_words.c.collection_id == collection.id) & (article_words.c.day == day)
    present = {(key, mark) for key, mark in db.execute(select(*article_words.c["key", "digest"]).where(that_day))}
    if outdated := present - wanted.keys():
        db.execute(delete(article_words).where(that_day, among(article_words.c.key, (key for key, _ in outdated))))
    new = ((collection.id, day, *entry, ids.tolist()) for entry, ids in wanted.items() if entry not in present)
    copy_rows(db, article_words, ("collection_id", "day", "key", "digest", "word_ids"), new)
