"""The first stage: finding each article's words, once."""

from datetime import date

from sqlalchemy import BigInteger, Connection, cast, func, or_, select

from app.analysis.packing import pack
from app.analysis.tokens import Text, Tokens, passages, revise, tokenise
from app.db import locks
from app.db.bulk import among, fetch_binary, upsert
from app.db.tables import articles, day_words, days
from app.services.collections import Collection
from app.services.pipeline import stored
from app.services.schema import digest

_with_words = days.outerjoin(
    day_words, (day_words.c.collection_id == days.c.collection_id) & (day_words.c.day == days.c.day)
)


def due_days(db: Connection, collection: Collection, thorough: bool) -> dict[date, int]:
    """The days to tokenise, with their sizes. Only a thorough run applies a new dictionary to untouched days."""
    due = [day_words.c.revision.is_distinct_from(days.c.revision)]
    if thorough:
        due.append(day_words.c.dictionary != digest(collection.dictionary))
    query = select(days.c.day, days.c.articles).select_from(_with_words).order_by(days.c.day)
    return dict(db.execute(query.where(days.c.collection_id == collection.id, or_(*due))).all())


def hold_day(db: Connection, collection: Collection, day: date) -> None:
    """Two runs that want the same day do its work once."""
    locks.hold(db, locks.Lock.DAY, collection.id << 20 | day.toordinal())


def tokenise_day(db: Connection, collection: Collection, day: date) -> None:
    hold_day(db, collection, day)
    dictionary = digest(collection.dictionary)
    state = select(days.c.revision, day_words.c.revision, day_words.c.dictionary).select_from(_with_words)
    revision, done_revision, done_with = db.execute(
        state.where(days.c.collection_id == collection.id, days.c.day == day)
    ).one()
    if (done_revision, done_with) == (revision, dictionary):
        return

    that_day = (articles.c.collection_id == collection.id) & (articles.c.day == day)
    old = stored.load(db, collection.id, Tokens, [day]).get(day) if done_with == dictionary else None
    unchanged = (
        list(db.scalars(select(articles.c.key).where(that_day, articles.c.revision <= done_revision))) if old else []
    )
    seconds = cast(func.floor(func.extract("epoch", articles.c.published_at)), BigInteger)
    texts = select(
        articles.c.key, articles.c.id, seconds, func.coalesce(articles.c.source, ""), articles.c.title, articles.c.body
    ).where(that_day, ~among(articles.c.key, unchanged))
    tokens = tokenise([Text(*row) for row in fetch_binary(db, texts)], collection.dictionary)
    if old and unchanged:
        tokens = revise(old, set(unchanged), tokens)

    arrays = {"tokens": tokens, "passages": passages(tokens)}
    row = {name: pack(value) if len(tokens.keys) else None for name, value in arrays.items()}
    upsert(
        db,
        day_words,
        [row | {"collection_id": collection.id, "day": day, "revision": revision, "dictionary": dictionary}],
    )
