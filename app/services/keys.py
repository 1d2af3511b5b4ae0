"""API keys, and what each may do."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import Connection, delete, insert, select

from app.config import get_settings
from app.db.tables import api_keys
from app.errors import Forbidden, NotFound, Unauthorized
from app.services.paging import Page, Paging
from app.services.schema import CollectionName, Input, Name, View

Scope = Literal["read", "write", "admin"]


class NewKey(Input):
    name: Name = "unnamed"
    scope: Scope = "read"
    collection: CollectionName | None = None


class Key(View):
    id: int
    name: str
    scope: Scope
    collection: str | None
    created_at: datetime


class CreatedKey(Key):
    key: str


@dataclass(frozen=True)
class Caller:
    scope: Scope
    collection: str | None = None

    def may(self, scope: Scope) -> bool:
        return get_args(Scope).index(self.scope) >= get_args(Scope).index(scope)

    def require(self, scope: Scope, collection: str | None = None) -> None:
        if not self.may(scope):
            raise Forbidden(f"This needs a key with scope {scope}; this one has {self.scope}.", code="wrong_scope")
        if collection is not None and self.collection not in (None, collection):
            raise Forbidden(f"This key opens the collection {self.collection!r} only.", code="wrong_collection")


def digest_of(key: str) -> str:
    # Keys are long and random, so a fast hash is safe.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def is_admin_key(key: str) -> bool:
    admin_key = get_settings().admin_key
    return admin_key is not None and secrets.compare_digest(digest_of(key), digest_of(admin_key))


def authenticate(db: Connection, key: str | None) -> Caller:
    if not key:
        raise Unauthorized("Send a key in the header `Authorization: Bearer KEY`.")
    if is_admin_key(key):
        return Caller("admin")
    row = db.execute(select(api_keys).where(api_keys.c.digest == digest_of(key))).first()
    if row is None:
        raise Unauthorized("This key is unknown or revoked.")
    return Caller(row.scope, row.collection)


def create_key(db: Connection, caller: Caller, new: NewKey) -> CreatedKey:
    """A key that is bound to a collection makes keys for that collection only."""
    caller.require("admin", new.collection)
    key = f"wadai_{secrets.token_urlsafe(32)}"
    values = new.model_dump() | {"digest": digest_of(key), "collection": new.collection or caller.collection}
    row = db.execute(insert(api_keys).values(values).returning(api_keys)).one()
    return CreatedKey(key=key, **Key.model_validate(row).model_dump())


def list_keys(db: Connection, caller: Caller, paging: Paging) -> Page[Key]:
    own = [api_keys.c.collection == caller.collection] if caller.collection else []
    rows, cursor = paging.newest_first(db, select(api_keys).where(*own), api_keys)
    return Page(items=[Key.model_validate(row) for row in rows], next_cursor=cursor)


def revoke_key(db: Connection, caller: Caller, key_id: int) -> None:
    own = [api_keys.c.collection == caller.collection] if caller.collection else []
    if not db.execute(delete(api_keys).where(api_keys.c.id == key_id, *own)).rowcount:
        raise NotFound(f"There is no key {key_id}.", code="key_not_found")
