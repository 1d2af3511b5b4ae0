"""A cheap way to tell whether a reply that was made earlier still holds."""

from sqlalchemy import Connection, func, select

from app.db.tables import api_keys, collections

Version = tuple[int, ...]

# Ids only rise, so this pair never comes back to a value from before a revocation.
_keys = [select(summary(api_keys.c.id)).scalar_subquery() for summary in (func.count, func.max)]
_VERSIONS = select(*collections.c["name", "id", "version"], *_keys)


def read_versions(db: Connection) -> dict[str, Version]:
    """For each collection by name, a value that changes with its content, and with any key."""
    return {name: tuple(version) for name, *version in db.execute(_VERSIONS)}
