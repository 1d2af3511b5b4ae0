"""Changing a collection's settings and dictionary, which outdates its results."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field, model_validator
from sqlalchemy import Connection, Date, case, cast, func, select, update

from app.analysis.words import normalise
from app.db.bulk import new_ids
from app.db.tables import articles, days
from app.errors import Conflict, NotFound, TooLarge
from app.services import changes, collections
from app.services.collections import Collection, CollectionView
from app.services.paging import Page, Paging
from app.services.pipeline import requests
from app.services.schema import Input, Name, View
from app.services.settings import CollectionSettings

MAX_DICTIONARY_ENTRIES = 10_000
_NOT_ANALYSED = {"preset", "close_after_hours", "auto_retrain", "retrain_days", "story_order", "own_sources"}
_NOT_ANALYSED |= {"gamma", "gamma_log_n"}


class NewEntry(Input):
    kind: Literal["keep", "synonym", "stop"] = Field(
        description="`keep` the word whole, count it as its `synonym`, or `stop` counting it."
    )
    word: Name
    counts_as: Name | None = Field(None, description="For a synonym: the word that it is counted as.")

    @model_validator(mode="after")
    def _synonyms_name_a_word(self) -> "NewEntry":
        if (self.kind == "synonym") != (self.counts_as is not None):
            raise ValueError("a synonym needs counts_as, and no other kind takes it")
        return self


class Entry(View):
    id: int
    kind: str
    word: str
    counts_as: str | None


def change_settings(
    db: Connection, collection: Collection, revise: Callable[[CollectionSettings], CollectionSettings]
) -> CollectionView:
    old = collections.change(db, collection.id).settings
    new = revise(old)
    moved = (new.time_zone, new.week_start) != (old.time_zone, old.week_start)
    collection = collections.change(db, collection.id, articles=moved, settings=new.model_dump())
    if moved:
        _move_to_calendar(db, collection)
    if new.model_dump(exclude=_NOT_ANALYSED) != old.model_dump(exclude=_NOT_ANALYSED):
        requests.reanalyse(db, collection)
    return collections.describe(db, collection)


def _move_to_calendar(db: Connection, collection: Collection) -> None:
    ours = articles.c.collection_id == collection.id
    local_day = cast(func.timezone(collection.settings.time_zone, articles.c.published_at), Date)
    former = case(
        (local_day != articles.c.day, func.array_append(articles.c.former_days, articles.c.day)),
        else_=articles.c.former_days,
    )
    db.execute(update(articles).where(ours).values(day=local_day, former_days=former, revision=collection.revision))
    emptied = update(days).where(days.c.collection_id == collection.id)
    db.execute(emptied.values(articles=0, pending=0, revision=collection.revision))
    tally = changes.Tally(db, collection)
    for day, count in db.execute(select(articles.c.day, func.count()).where(ours).group_by(articles.c.day)):
        tally.add(day, count)
    tally.save()


def list_entries(collection: Collection, paging: Paging) -> Page[Entry]:
    entries, cursor = paging.cut(collection.entries, collection.entries)
    return Page(items=[Entry(**entry) for entry in entries], next_cursor=cursor)


def add_entry(db: Connection, collection: Collection, new: NewEntry) -> Entry:
    """An entry that is there already is returned as it stands."""
    entries = collections.change(db, collection.id).entries
    for entry in entries:
        if (entry["kind"], normalise(entry["word"])) == (new.kind, normalise(new.word)):
            if entry["counts_as"] != new.counts_as:
                raise Conflict(f"{new.word} already counts as {entry['counts_as']}.", field="word")
            return Entry(**entry)
    if len(entries) >= MAX_DICTIONARY_ENTRIES:
        raise TooLarge(f"A dictionary holds at most {MAX_DICTIONARY_ENTRIES:,} entries.")
    added = Entry(id=new_ids(db, 1)[0], **new.model_dump())
    requests.reanalyse(db, collections.change(db, collection.id, dictionary=[*entries, added.model_dump()]))
    return added


def remove_entry(db: Connection, collection: Collection, entry_id: int) -> None:
    entries = collections.change(db, collection.id).entries
    kept = [entry for entry in entries if entry["id"] != entry_id]
    if len(kept) == len(entries):
        raise NotFound(f"There is no dictionary entry {entry_id}.", code="entry_not_found")
    requests.reanalyse(db, collections.change(db, collection.id, dictionary=kept))
