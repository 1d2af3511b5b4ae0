"""The tables of feeds and webhooks."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text, UniqueConstraint, func, text
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from app.db.tables import Time, created_at, metadata, owner, required, serial

feeds = Table(
    "feeds",
    metadata,
    serial(),
    owner(),
    required("url", Text),
    Column("source", Text),
    Column("category", Text),
    required("interval_minutes", Integer),
    required("stale_after_hours", Double),
    Column("paused_at", Time),
    Column("import_id", BigInteger, ForeignKey("imports.id", ondelete="SET NULL")),  # one for all its polls
    required("next_poll_at", Time, func.now()),
    Column("last_polled_at", Time),
    Column("last_success_at", Time),
    Column("last_new_item_at", Time),
    required("watched_since", Time, func.now()),  # its creation, or the end of its last pause
    Column("stale_since", Time),
    required("failures", Integer, "0"),
    Column("error", Text),
    required("rejected", Integer, "0"),
    # What the last good answer was: its validators, and a digest of each item by article id.
    required("validators", JSONB, "{}"),
    required("seen", JSONB, "{}"),
    created_at(),
    UniqueConstraint("collection_id", "url"),
)

webhooks = Table(
    "webhooks",
    metadata,
    serial(),
    owner(),
    required("url", Text),
    required("events", ARRAY(Text)),
    required("secret", Text),
    Column("paused_at", Time),
    required("busy_until", Time, func.now()),  # a receiver gets one call at a time
    created_at(),
)

deliveries = Table(
    "deliveries",
    metadata,
    serial(),
    owner("webhook"),
    required("event_id", Text),
    required("event", Text),
    Column("payload", JSONB(none_as_null=True)),  # dropped at the end: it quotes articles, which may be deleted
    required("state", Text, "pending"),
    required("attempts", Integer, "0"),
    Column("next_attempt_at", Time, server_default=func.now()),
    Column("last_attempt_at", Time),
    Column("response_status", Integer),
    Column("error", Text),
    created_at(),
    Index("deliveries_by_webhook", "webhook_id", "id"),
    Index("deliveries_pending", "webhook_id", "next_attempt_at", postgresql_where=text("state = 'pending'")),
)
