"""Transactions for the services' callers. A service works in the one that it is given."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from app.db.engine import get_engine
from app.services.jobs import bell


@contextmanager
def reading() -> Iterator[Connection]:
    """One snapshot for all queries, so that a reader never sees parts of two runs."""
    with get_engine().connect() as db:
        db.execution_options(isolation_level="REPEATABLE READ")
        yield db
        # A rollback would make psycopg drop its prepared statements.
        db.commit()


@contextmanager
def writing() -> Iterator[Connection]:
    with get_engine().connect() as db:
        yield db
        commit(db)


def commit(db: Connection) -> None:
    """Commit, and only then call workers to the jobs that the transaction queued."""
    db.commit()
    bell.ring(db.info.pop(bell.OWED, 0))
