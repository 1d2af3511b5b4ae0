"""Delivering events to webhooks: signed, at least once, and one at a time to each."""

from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
import standardwebhooks
import structlog
from sqlalchemy import Connection, delete, exists, func, select, update

from app.db.bulk import among
from app.db.outside_tables import deliveries, webhooks
from app.db.tables import deleted_articles
from app.errors import WadaiError
from app.services.outside import calling
from app.services.outside.webhooks import active, pending
from app.services.transactions import writing

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=5), timedelta(hours=3)
GIVE_UP_AFTER, LOG_KEPT = timedelta(3), timedelta(30)

_in_time = deliveries.c.created_at > func.now() - GIVE_UP_AFTER
_ready = pending & (deliveries.c.next_attempt_at <= func.now()) & _in_time
_ENDED = {"payload": None, "next_attempt_at": None}
due = select(webhooks.c.id).where(
    active, webhooks.c.busy_until <= func.now(), exists().where(deliveries.c.webhook_id == webhooks.c.id, _ready)
)

log = structlog.get_logger()


def deliver_next() -> bool:
    """Make one attempt, for the webhook that has waited longest. No connection or lock is held during the call."""
    oldest = due.order_by(webhooks.c.busy_until).limit(1).with_for_update(key_share=True, skip_locked=True)
    take = update(webhooks).where(webhooks.c.id == oldest.scalar_subquery())
    with writing() as db:
        webhook = db.execute(take.values(busy_until=func.now() + calling.LEASE).returning(webhooks)).first()
        if webhook is None:
            return False
        waiting = select(deliveries).where(deliveries.c.webhook_id == webhook.id, _ready)
        delivery = db.execute(waiting.order_by(deliveries.c.id).limit(1)).first()
        if delivery is None:  # another worker has just sent it
            db.rollback()
            return True
        _forget_deleted_articles(db, webhook.collection_id, delivery.payload["data"])

    outcome = _attempt(webhook.url, webhook.secret, delivery.payload, delivery.attempts)
    if outcome["error"]:
        log.warning("delivery_failed", webhook=webhook.id, delivery=delivery.id, error=outcome["error"])
    with writing() as db:
        db.execute(update(webhooks).where(webhooks.c.id == webhook.id).values(busy_until=func.now()))
        attempted = update(deliveries).where(deliveries.c.id == delivery.id, pending)
        db.execute(attempted.values(attempts=delivery.attempts + 1, last_attempt_at=func.now(), **outcome))
    return True


def _forget_deleted_articles(db: Connection, collection_id: int, data: dict[str, Any]) -> None:
    """An article may have been deleted while the event that quotes it waited."""
    quoting = [item for item in (data, *data.get("stories", ())) if item.get("headline")]
    quoted = among(deleted_articles.c.id, (item["headline"]["id"] for item in quoting))
    deleted = set(db.scalars(select(deleted_articles.c.id).filter_by(collection_id=collection_id).where(quoted)))
    for item in quoting:
        if item["headline"]["id"] in deleted:
            item["headline"] = None


def _attempt(url: str, secret: str, payload: dict[str, Any], earlier_attempts: int) -> dict[str, Any]:
    """The delivery's new values."""
    body, now = orjson.dumps(payload), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": payload["id"],
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(payload["id"], now, body.decode()),
    }
    wait = FIRST_WAIT * 3 ** min(earlier_attempts, 10)
    try:
        reply = calling.post(url, headers, body)
    except WadaiError as failure:
        status, error = None, failure.message
    else:
        if 200 <= reply.status < 300:
            return {"state": "delivered", "response_status": reply.status, "error": None, **_ENDED}
        status, error, wait = reply.status, reply.refusal, max(wait, reply.retry_after)
    return {"response_status": status, "error": error, "next_attempt_at": func.now() + min(wait, LONGEST_WAIT)}


def expire_deliveries(db: Connection) -> None:
    error = func.coalesce(deliveries.c.error, f"It was not sent within {GIVE_UP_AFTER.days} days.")
    db.execute(update(deliveries).where(pending, ~_in_time).values(state="failed", error=error, **_ENDED))
    db.execute(delete(deliveries).where(deliveries.c.created_at < func.now() - LOG_KEPT))
