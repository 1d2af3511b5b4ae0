"""An editor's choices on stories. They are kept beside the week's results, and applied when it is read."""

from typing import Any

from pydantic import Field
from sqlalchemy import Connection, insert, literal, select, update

from app.db.tables import articles, stories, week_revisions, weeks
from app.errors import Conflict, Invalid
from app.services import collections
from app.services.collections import Collection
from app.services.results.announcing import announce_week
from app.services.results.ranking import merge_target
from app.services.results.stories import StoryDetail, get_story, revision_of
from app.services.results.weeks import Revision, current_stories, find_revision
from app.services.schema import ArticleId, Id, Input, Name


class StoryEdit(Input):
    """A field that is left out stays as it is. Null undoes it."""

    hidden: bool | None = None
    label: Name | None = None
    headline_id: ArticleId | None = Field(None, description="One of the story's articles.")
    merged_into: Id | None = Field(None, description="Another story of the same week.")


def edit_story(db: Connection, collection: Collection, story_id: int, edit: StoryEdit) -> StoryDetail:
    collection = collections.change(db, collection.id)
    week = revision_of(db, collection, story_id).week
    told = find_revision(db, collection, week)
    present = dict(db.execute(current_stories(collection, week, *stories.c["id", "article_keys"])).all())
    if told is None or story_id not in present:
        raise Conflict(f"Story {story_id} is not in its week's latest revision.", code="story_superseded")

    changes = edit.model_dump(exclude_unset=True)
    if edit.merged_into is not None:
        _check_merge(told.edits, story_id, edit.merged_into, present)
    if edit.headline_id is not None:
        parts = [other for other in present if story_id in (other, merge_target(told.edits, other, present))]
        changes["headline_id"] = _key_of(db, collection, edit.headline_id, [k for part in parts for k in present[part]])

    edits = dict(told.edits)
    before = {name: value for name, value in edits.pop(str(story_id), {}).items() if name != "article_keys"}
    after = {name: value for name, value in (before | changes).items() if value}
    if after:
        edits[str(story_id)] = after | {"article_keys": present[story_id]}
    if after != before:
        _save(db, collection, told, edits)
    return get_story(db, collection, story_id)


def _check_merge(edits: dict[str, Any], story_id: int, target: int, present: dict[int, list[int]]) -> None:
    if target not in present:
        raise Invalid(f"Story {target} is not a story of the same week.", field="merged_into")
    others = {other: edit for other, edit in edits.items() if other != str(story_id)}
    if merge_target(others, target, present) == story_id:
        raise Invalid("A story cannot be merged into itself, or into one that is merged into it.", field="merged_into")


def _key_of(db: Connection, collection: Collection, article_id: str, allowed: list[int]) -> int:
    key = db.scalar(
        select(articles.c.key).where(articles.c.collection_id == collection.id, articles.c.id == article_id)
    )
    if key is None or key not in allowed:
        raise Invalid(f"The article {article_id!r} is not one of this story's.", field="headline_id")
    return int(key)


def _save(db: Connection, collection: Collection, told: Revision, edits: dict[str, Any]) -> None:
    """What a closed week has said stays readable: the edit goes into a copy."""
    week, revision = {"collection_id": collection.id, "week": told.week}, told.revision + told.closed
    if told.closed:
        for table in (week_revisions, stories):
            copied = [column for column in table.c if column.name not in ("revision", "created_at")]
            rows = select(*copied, literal(revision)).filter_by(**week, revision=told.revision)
            db.execute(insert(table).from_select([*copied, table.c.revision], rows))
        db.execute(update(weeks).filter_by(**week).values(revision=revision))
    db.execute(update(week_revisions).filter_by(**week, revision=revision).values(edits=edits))
    if told.closed:
        announce_week(db, collection, told.week, "week.revised")
