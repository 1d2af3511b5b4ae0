"""Events for webhooks. They are stored with the change that they tell of, so neither exists without the other."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import Connection, any_, insert, literal, select

from app.db.outside_tables import deliveries, webhooks
from app.db.tables import collections

EventKind = Literal["burst.started", "week.closed", "week.revised", "job.failed", "feed.stale"]


def emit(db: Connection, collection_id: int, kind: str, data: dict[str, Any]) -> None:
    """Record an event in the caller's transaction, for each webhook that wants it."""
    wanting = select(webhooks.c.id).where(
        webhooks.c.collection_id == collection_id, literal(kind) == any_(webhooks.c.events)
    )
    # The lock keeps a webhook that is being deleted from failing the caller's commit.
    if webhook_ids := db.scalars(wanting.with_for_update(read=True, key_share=True)).all():
        address(db, collection_id, webhook_ids, kind, data)


def address(
    db: Connection, collection_id: int, webhook_ids: Sequence[int], kind: str, data: dict[str, Any]
) -> Sequence[int]:
    """Queue one event for these webhooks, and give the deliveries' ids."""
    # Random and not serial, so that no id is used again after a restore.
    event_id = f"evt_{secrets.token_hex(12)}"
    name = db.scalar(select(collections.c.name).where(collections.c.id == collection_id))
    payload = {"id": event_id, "type": kind, "timestamp": datetime.now(UTC), "collection": name, "data": data}
    queued = insert(deliveries).values(event_id=event_id, event=kind, payload=payload).returning(deliveries.c.id)
    return db.scalars(queued, [{"webhook_id": webhook_id} for webhook_id in webhook_ids]).all()
