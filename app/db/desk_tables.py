"""The tables of the dashboard and the Atom feed."""

from sqlalchemy import Column, Table, Text

from app.db.tables import Time, created_at, metadata, owner, required, serial

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    owner("api_key", nullable=True),  # null for WADAI_ADMIN_KEY, which has no row
    required("expires_at", Time),
)

atom_tokens = Table(
    "atom_tokens",
    metadata,
    serial(),
    owner(),
    required("name", Text),
    Column("digest", Text, nullable=False, unique=True),
    created_at(),
)
