"""Bringing a database's schema up to this program's."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from app.db import locks
from app.db.engine import get_engine
from app.errors import Conflict

# The wheel carries the migrations beside this file; a checkout has them at its root.
_PACKAGED = Path(__file__).with_name("migrations")
SCRIPTS = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "migrations"


@cache
def known_versions() -> list[str]:
    """The schema versions that this program can open, the newest first."""
    return [script.revision for script in ScriptDirectory(str(SCRIPTS)).walk_revisions()]


def schema_version(db: Connection) -> str | None:
    return MigrationContext.configure(db).get_current_revision()


def upgrade(db: Connection, version: str = "head") -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, version)


def migrate(before_upgrade: Callable[[], None] | None = None) -> None:
    with get_engine().begin() as db:
        locks.hold(db, locks.Lock.MIGRATION)
        if (encoding := db.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise Conflict(f"The database's encoding is {encoding}. Create it with ENCODING 'UTF8'.")
        version = schema_version(db)
        if version is not None and version not in known_versions():
            raise Conflict(
                f"The database has schema version {version}, which is newer than this wadai. Upgrade wadai.",
                code="database_too_new",
            )
        if version != known_versions()[0]:
            if version is not None and before_upgrade:
                before_upgrade()
            upgrade(db)
