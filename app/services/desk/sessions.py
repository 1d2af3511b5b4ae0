"""Signing in to the dashboard. A session may do what its key may, for as long as the key exists."""

import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from app.config import get_settings
from app.db.desk_tables import sessions
from app.db.tables import api_keys
from app.errors import Unauthorized
from app.services.keys import Caller, authenticate, digest_of, is_admin_key

LIFETIME = timedelta(days=30)


def _admin_digest(token: str) -> str:
    """The admin key has no row whose removal could end its sessions. It is mixed in, so that a new key ends them."""
    return digest_of(f"{token} {get_settings().admin_key}")


def _opened_by(token: str) -> ColumnElement[bool]:
    by_admin_key = sessions.c.api_key_id.is_(None) & (sessions.c.digest == _admin_digest(token))
    return by_admin_key | (sessions.c.api_key_id.is_not(None) & (sessions.c.digest == digest_of(token)))


def sign_in(db: Connection, key: str) -> str:
    """Returns the session's token, of which only a hash is stored."""
    authenticate(db, key)
    db.execute(delete(sessions).where(sessions.c.expires_at < func.now()))
    token = secrets.token_urlsafe(32)
    if is_admin_key(key):
        digest, key_id = _admin_digest(token), None
    else:
        digest, key_id = digest_of(token), db.scalar(select(api_keys.c.id).filter_by(digest=digest_of(key)))
    db.execute(insert(sessions).values(digest=digest, api_key_id=key_id, expires_at=func.now() + LIFETIME))
    return token


def session_holder(db: Connection, token: str | None) -> Caller:
    query = select(*api_keys.c["scope", "collection"]).select_from(sessions.outerjoin(api_keys))
    row = db.execute(query.where(_opened_by(token or ""), sessions.c.expires_at > func.now())).first()
    if row is None:
        raise Unauthorized("Sign in first.")
    return Caller(row.scope or "admin", row.collection)


def sign_out(db: Connection, token: str) -> None:
    db.execute(delete(sessions).where(_opened_by(token)))
