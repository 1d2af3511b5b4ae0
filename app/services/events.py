"""Events for webhooks."""

from typing import Any

from sqlalchemy import Connection


def emit(db: Connection, collection_id: int, kind: str, data: dict[str, Any]) -> None:
    """Record an event in the caller's transaction."""
