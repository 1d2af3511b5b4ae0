"""Every table, for migrations and backups."""

from app.db import comparison_tables, desk_tables, outside_tables  # noqa: F401
from app.db.tables import metadata

__all__ = ["metadata"]
