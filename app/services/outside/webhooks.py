"""Webhooks: the URLs that wadai tells of events, and the log of their deliveries."""

import base64
import secrets
from datetime import datetime
from typing import Literal, get_args

from pydantic import Field
from sqlalchemy import Connection, case, delete, func, insert, select, true, update

from app.db.outside_tables import deliveries, webhooks
from app.errors import Conflict, NotFound, TooLarge
from app.services import collections, events
from app.services.collections import Collection
from app.services.events import EventKind
from app.services.outside.addresses import WebUrl, refuse_if_plainly_private
from app.services.paging import Page, Paging
from app.services.schema import Input, View

MAX_WEBHOOKS = 100

DeliveryState = Literal["pending", "delivered", "failed"]


class NewWebhook(Input):
    url: WebUrl
    events: list[EventKind] = Field(list(get_args(EventKind)), min_length=1, description="By default, all.")


class WebhookEdit(Input):
    paused: bool = Field(description="While it is paused, its events wait.")


class Webhook(View):
    id: int
    url: str
    events: list[EventKind]
    paused: bool
    status: Literal["new", "ok", "failing", "paused"] = Field(description="By the last attempt.")
    error: str | None = Field(description="Why the last attempt failed.")
    last_attempt_at: datetime | None
    pending: int = Field(description="Deliveries that wait.")
    created_at: datetime


class CreatedWebhook(Webhook):
    secret: str = Field(description="Verifies the signatures. It is shown this once.")


class Delivery(View):
    id: int
    event_id: str = Field(description="The `webhook-id` header: the same at each attempt.")
    event: str
    state: DeliveryState
    attempts: int
    response_status: int | None
    error: str | None
    last_attempt_at: datetime | None
    next_attempt_at: datetime | None
    created_at: datetime


active = webhooks.c.paused_at.is_(None)
pending = deliveries.c.state == "pending"

_its_own = deliveries.c.webhook_id == webhooks.c.id
_last = (
    select(deliveries.c.error, deliveries.c.last_attempt_at)
    .where(_its_own, deliveries.c.last_attempt_at.is_not(None))
    .order_by(deliveries.c.last_attempt_at.desc())
    .limit(1)
    .lateral()
)
_status = case(
    (~active, "paused"), (_last.c.last_attempt_at.is_(None), "new"), (_last.c.error.is_(None), "ok"), else_="failing"
)
_shown = select(
    webhooks,
    _last,
    (~active).label("paused"),
    _status.label("status"),
    select(func.count()).where(_its_own, pending).scalar_subquery().label("pending"),
).select_from(webhooks.outerjoin(_last, true()))


def create_webhook(db: Connection, collection: Collection, new: NewWebhook) -> CreatedWebhook:
    refuse_if_plainly_private(new.url)
    collections.change(db, collection.id)
    if db.execute(select(func.count()).where(webhooks.c.collection_id == collection.id)).scalar_one() >= MAX_WEBHOOKS:
        raise TooLarge(f"A collection has at most {MAX_WEBHOOKS} webhooks.")
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(33)).decode()}"
    values = {"collection_id": collection.id, "url": new.url, "events": sorted(set(new.events)), "secret": secret}
    webhook_id = db.execute(insert(webhooks).values(values).returning(webhooks.c.id)).scalar_one()
    return CreatedWebhook(secret=secret, **get_webhook(db, collection, webhook_id).model_dump())


def get_webhook(db: Connection, collection: Collection, webhook_id: int) -> Webhook:
    row = db.execute(_shown.where(webhooks.c.collection_id == collection.id, webhooks.c.id == webhook_id)).first()
    if row is None:
        raise NotFound(f"There is no webhook {webhook_id}.", code="webhook_not_found")
    return Webhook.model_validate(row)


def list_webhooks(db: Connection, collection: Collection, paging: Paging) -> Page[Webhook]:
    rows, cursor = paging.newest_first(db, _shown.where(webhooks.c.collection_id == collection.id), webhooks)
    return Page(items=[Webhook.model_validate(row) for row in rows], next_cursor=cursor)


def _lock(db: Connection, collection: Collection, webhook_id: int) -> Webhook:
    collections.change(db, collection.id)
    return get_webhook(db, collection, webhook_id)


def edit_webhook(db: Connection, collection: Collection, webhook_id: int, edit: WebhookEdit) -> Webhook:
    if _lock(db, collection, webhook_id).paused != edit.paused:
        paused_at = func.now() if edit.paused else None
        db.execute(update(webhooks).where(webhooks.c.id == webhook_id).values(paused_at=paused_at))
    return get_webhook(db, collection, webhook_id)


def delete_webhook(db: Connection, collection: Collection, webhook_id: int) -> None:
    _lock(db, collection, webhook_id)
    db.execute(delete(webhooks).where(webhooks.c.id == webhook_id))


def ping(db: Connection, collection: Collection, webhook_id: int) -> Delivery:
    """Queue an event of the type `ping`, to try the receiver."""
    if _lock(db, collection, webhook_id).paused:
        raise Conflict(f"Webhook {webhook_id} is paused. Resume it first.", code="paused")
    [delivery_id] = events.address(db, collection.id, [webhook_id], "ping", {})
    return Delivery.model_validate(db.execute(select(deliveries).where(deliveries.c.id == delivery_id)).one())


def list_deliveries(db: Connection, collection: Collection, webhook_id: int, paging: Paging) -> Page[Delivery]:
    get_webhook(db, collection, webhook_id)
    rows, cursor = paging.newest_first(db, select(deliveries).where(deliveries.c.webhook_id == webhook_id), deliveries)
    return Page(items=[Delivery.model_validate(row) for row in rows], next_cursor=cursor)
