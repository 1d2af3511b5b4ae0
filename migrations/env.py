"""Runs the migrations on the caller's connection or, from the alembic command, on WADAI_DATABASE_URL."""

from contextlib import nullcontext

from alembic import context

from app.db.engine import get_engine
from app.db.schema import metadata

given = context.config.attributes.get("connection")
with nullcontext(given) if given else get_engine().begin() as connection:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        # The broker keeps its own tables in this database.
        include_name=lambda name, kind, _: not (kind == "table" and str(name).startswith("kombu_")),
    )
    context.run_migrations()
