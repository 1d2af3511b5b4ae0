"""A real PostgreSQL for tests."""

import os
from contextlib import contextmanager
from pathlib import Path

from app.embedded.folders import throwaway_folder
from app.embedded.postgres import Postgres


@contextmanager
def embedded_postgres():
    """A throwaway server: `.url`, `.child` (its process), and `.spawn()` to start it again."""
    pg_bin = os.environ.get("WADAI_PG_BIN")
    with throwaway_folder() as folder, Postgres(folder, Path(pg_bin) if pg_bin else None, durable=False) as server:
        yield server


@contextmanager
def postgres_server():
    """The URL of a superuser on a throwaway server."""
    with embedded_postgres() as server:
        yield server.url


def database_url(admin_url, name):
    """The URL of another database on the same server."""
    return admin_url.replace("/postgres?", f"/{name}?")
