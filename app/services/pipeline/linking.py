"""Tying a week's published results together: stories to topics, and alarms to stories and episodes."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from app.analysis.overlap import commonest_owner
from app.db.bulk import set_column
from app.db.tables import alarms, stories, topic_days
from app.services.collections import Collection
from app.services.results.weeks import current_stories
from app.services.schema import Period

EPISODE_GAP = timedelta(2)  # one quiet day does not end a flare-up
EPISODE_WORDS = 5


def link_week(db: Connection, collection: Collection, week: date) -> None:
    this_week = db.execute(current_stories(collection, week, *stories.c["id", "revision", "article_keys"])).all()
    assigned = select(*topic_days.c["topic_id", "article_keys"]).where(topic_days.c.collection_id == collection.id)
    topic_of = {
        key: topic
        for topic, keys in db.execute(assigned.where(Period.week(week).holds(topic_days.c.day)))
        for key in keys
    }
    if this_week:
        topics = {story.id: commonest_owner(story.article_keys, topic_of) for story in this_week}
        set_column(
            db, stories.c.topic_id, topics, (stories.c.week == week) & (stories.c.revision == this_week[0].revision)
        )

    span = Period(week - EPISODE_GAP, week + timedelta(6))
    raised = select(alarms).where(
        alarms.c.collection_id == collection.id, span.holds(alarms.c.day), ~alarms.c.withdrawn
    )
    found = [dict(row._mapping) for row in db.execute(raised.order_by(alarms.c.day, alarms.c.score.desc()))]
    story_of = {key: story.id for story in this_week for key in story.article_keys}
    linked = [alarm for alarm in found if alarm["day"] >= week]
    for alarm in linked:
        alarm["story_id"] = commonest_owner(alarm["article_keys"], story_of)
    named = select(*stories.c["id", "thread_id"]).where(stories.c.id.in_({alarm["story_id"] for alarm in found}))
    thread_of: dict[int, int] = dict(db.execute(named.order_by(stories.c.revision)).all())
    for alarm in linked:
        earlier = [other for other in found if timedelta(0) < alarm["day"] - other["day"] <= EPISODE_GAP]
        alarm["episode_id"] = _episode(alarm, earlier, thread_of)
    if linked:
        db.execute(
            update(alarms).where(alarms.c.id == bindparam("alarm")),
            [{"alarm": a["id"], "story_id": a["story_id"], "episode_id": a["episode_id"]} for a in linked],
        )


def _episode(alarm: dict[str, Any], earlier: Sequence[dict[str, Any]], thread_of: dict[int, int]) -> int:
    """An alarm goes on with an earlier one that has the same thread, or mostly the same leading words."""

    def leading(one: dict[str, Any]) -> set[str]:
        return {word["word"] for word in one["words"][:EPISODE_WORDS]}

    thread = thread_of.get(alarm["story_id"])
    for other in earlier:
        same_thread = thread is not None and thread == thread_of.get(other["story_id"])
        if same_thread or 2 * len(leading(alarm) & leading(other)) > len(leading(alarm)):
            return int(other["episode_id"])
    return int(alarm["id"])
