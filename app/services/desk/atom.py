"""The Atom feed of closed weeks and alarms, and the tokens that open it."""

import secrets
from datetime import datetime, time, timedelta
from uuid import NAMESPACE_URL, uuid5

from pydantic import Field
from sqlalchemy import Connection, delete, insert, select

from app.db.desk_tables import atom_tokens
from app.db.tables import collections as collection_rows
from app.db.tables import week_revisions, weeks
from app.errors import NotFound, Unauthorized
from app.services import collections
from app.services.collections import Collection
from app.services.desk.language import LanguageCode
from app.services.desk.rendering import render
from app.services.desk.report import STORIES, fit_to_send
from app.services.keys import Caller, digest_of
from app.services.paging import EVERYTHING, Page, Paging
from app.services.results.bursts import list_bursts
from app.services.results.stories import week_stories
from app.services.results.weeks import current, list_weeks
from app.services.schema import Input, Name, View

WEEKS, ALARMS = 8, 100


class NewAtomToken(Input):
    name: Name = Field("unnamed", description="Who reads with it.")


class AtomToken(View):
    id: int
    name: str
    created_at: datetime


class CreatedAtomToken(AtomToken):
    token: str


def create_token(db: Connection, collection: Collection, new: NewAtomToken) -> CreatedAtomToken:
    token = f"wadai_feed_{secrets.token_urlsafe(32)}"
    added = insert(atom_tokens).values(collection_id=collection.id, name=new.name, digest=digest_of(token))
    return CreatedAtomToken(**db.execute(added.returning(atom_tokens)).one()._mapping, token=token)


def list_tokens(db: Connection, collection: Collection, paging: Paging) -> Page[AtomToken]:
    rows, cursor = paging.newest_first(db, select(atom_tokens).filter_by(collection_id=collection.id), atom_tokens)
    return Page(items=[AtomToken.model_validate(row) for row in rows], next_cursor=cursor)


def revoke_token(db: Connection, collection: Collection, token_id: int) -> None:
    if not db.execute(delete(atom_tokens).filter_by(id=token_id, collection_id=collection.id)).rowcount:
        raise NotFound(f"There is no feed token {token_id}.", code="token_not_found")


def token_holder(db: Connection, token: str | None) -> Caller:
    query = select(collection_rows.c.name).join(atom_tokens).where(atom_tokens.c.digest == digest_of(token or ""))
    if (name := db.scalar(query)) is None:
        raise Unauthorized("This feed token is unknown or revoked.")
    return Caller("read", name)


def feed(db: Connection, collection: Collection, language: LanguageCode, own_url: str, pages_url: str) -> str:
    """A revised week keeps its entry's id and gets a later `updated`. `pages_url` is the collection's dashboard."""
    settings, created_at = collection.settings, collections.describe(db, collection).created_at
    namespace = uuid5(NAMESPACE_URL, f"wadai:{collection.name}:{created_at.isoformat()}")
    revised = select(weeks.c.week, week_revisions.c.created_at).join_from(
        weeks, week_revisions, current(week_revisions)
    )
    revised_at = dict(db.execute(revised.where(weeks.c.collection_id == collection.id)).all())
    closed = [week.week for week in list_weeks(db, collection, EVERYTHING).items if week.state == "closed"]
    entries = (
        [
            {
                "id": uuid5(namespace, f"week/{week}").urn,
                "published": settings.closing_time(week),
                "updated": max(
                    revised_at[week], settings.closing_time(week)
                ),  # a first revision begins while it is open
                "week": week_stories(db, collection, week, Paging(STORIES)),
            }
            for week in closed[:WEEKS]
        ]
        + [
            {
                "id": uuid5(namespace, f"alarm/{alarm.id}").urn,
                # An archive's alarms were all detected at its import: they are dated by their own days.
                "published": min(alarm.detected_at, datetime.combine(alarm.day + timedelta(1), time(), settings.zone)),
                "updated": alarm.detected_at,
                "alarm": alarm,
            }
            for alarm in fit_to_send(db, collection, list_bursts(db, collection, Paging(ALARMS)).items)
        ]
    )
    values = {"name": collection.name, "id": namespace.urn, "created_at": created_at, "entries": entries}
    return render("feed.xml", language, **values, own_url=own_url, pages_url=pages_url)
