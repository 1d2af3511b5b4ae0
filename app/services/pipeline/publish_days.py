"""Writing days' results over the old ones. An alarm that is still the same event keeps its id."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from sqlalchemy import Connection, bindparam, delete, func, select, update

from app.analysis.overlap import same_groups
from app.db.bulk import among, copy_records, new_ids, upsert
from app.db.tables import alarms, articles, days, topic_days
from app.services.collections import Collection
from app.services.pipeline.staging import DayResult


def publish_days(db: Connection, collection: Collection, run_id: int, results: Sequence[DayResult]) -> list[int]:
    """Returns the ids of the alarms that are new."""
    if not results:
        return []
    dates = [result.day for result in results]
    db.execute(delete(topic_days).where(topic_days.c.collection_id == collection.id, among(topic_days.c.day, dates)))
    rows = [
        topic | {"collection_id": collection.id, "day": result.day} for result in results for topic in result.topics
    ]
    copy_records(db, topic_days, rows)

    still_pending = select(func.count()).where(
        articles.c.collection_id == collection.id, articles.c.day == days.c.day, articles.c.revision > bindparam("read")
    )
    told = update(days).where(days.c.collection_id == collection.id, days.c.day == bindparam("told_day"))
    db.execute(
        told.values(run_id=run_id, analysed_revision=bindparam("read"), pending=still_pending.scalar_subquery()),
        [{"told_day": r.day, "read": r.revision, "basis": r.basis, "data_through": r.data_through} for r in results],
    )
    return _publish_alarms(db, collection, results)


def _publish_alarms(db: Connection, collection: Collection, results: Sequence[DayResult]) -> list[int]:
    those_days = (alarms.c.collection_id == collection.id) & among(alarms.c.day, (result.day for result in results))
    withdrawal = update(alarms).where(those_days).values(withdrawn=True)
    old: defaultdict[date, dict[int, list[int]]] = defaultdict(dict)
    for alarm_id, day, keys in db.execute(withdrawal.returning(*alarms.c["id", "day", "article_keys"])):
        old[day][alarm_id] = keys

    matched = [
        (alarm | {"collection_id": collection.id, "day": result.day, "withdrawn": False}, old_id)
        for result in results
        for alarm, old_id in zip(
            result.alarms, same_groups(old[result.day], [alarm["article_keys"] for alarm in result.alarms]), strict=True
        )
    ]
    fresh = new_ids(db, sum(old_id is None for _, old_id in matched))
    unused = iter(fresh)
    upsert(
        db, alarms, [alarm | dict.fromkeys(("id", "episode_id"), old_id or next(unused)) for alarm, old_id in matched]
    )
    return fresh
