"""Whether requests can be served and jobs accepted."""

from sqlalchemy import Connection

from app.db.migrate import known_versions, schema_version
from app.errors import Unavailable


def require_ready(db: Connection) -> None:
    """The broker is not asked: a job is accepted once its row is stored."""
    if schema_version(db) != known_versions()[0]:
        raise Unavailable("The database's schema is not this version's. Run `wadai migrate`.", code="not_migrated")
