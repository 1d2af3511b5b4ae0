"""The commands' direct use of the database, which may be the embedded one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any

import psycopg
import structlog
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app.cli.environment import interrupt_on_signals, set_settings
from app.config import get_settings
from app.db.engine import get_engine
from app.db.migrate import migrate
from app.embedded.data_dir import DataDir
from app.embedded.postgres import Postgres, has_cluster, running_url
from app.errors import Invalid, NotFound, Unavailable
from app.logs import configure_logs, hide_secrets
from app.services.jobs import bell

log = structlog.get_logger(__name__)


@contextmanager
def connections() -> Iterator[None]:
    """Word the database's errors for the user, and leave no connection open."""
    try:
        yield
    except (DBAPIError, psycopg.Error) as error:
        cause = getattr(error, "orig", error)
        advice = " Run `wadai migrate` first." if isinstance(cause, psycopg.errors.UndefinedTable) else ""
        first_line = hide_secrets(str(cause)).partition("\n")[0]
        raise Unavailable(f"The database could not be used: {first_line}.{advice}") from error
    finally:
        get_engine().dispose()


@contextmanager
def database(*, create: bool = False) -> Iterator[DataDir | None]:
    """Point the settings at the database, starting the embedded one unless a server has. Gives that one's folder."""
    configure_logs()
    interrupt_on_signals()
    settings = get_settings()
    folder = None if settings.database_url else DataDir(settings.data_dir)
    with ExitStack() as stack:
        if folder:
            url = running_url(folder.path) if folder.server_url() else None
            if url is None:
                if not create and not has_cluster(folder.path):
                    raise NotFound(f"There is no database in {folder.path}. Give --data-dir or WADAI_DATABASE_URL.")
                stack.enter_context(folder.held())
                url = stack.enter_context(Postgres(folder.path, settings.pg_bin)).url
            set_settings(database_url=url)
        stack.enter_context(connections())
        yield folder


def upgrade_schema(embedded_in: DataDir | None) -> None:
    migrate((lambda: _back_up(embedded_in)) if embedded_in else None)
    bell.install()


def _back_up(folder: DataDir) -> None:
    from app.services.backup import backup

    folder.backups.mkdir(mode=0o700, exist_ok=True)
    path = folder.backups / f"before-upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S}.wadai"
    log.info("Backing up the database before upgrading it", file=str(path))
    backup(path)


def create_key(wanted: dict[str, Any]) -> dict[str, Any]:
    from app.services import keys
    from app.services.transactions import writing

    try:
        new = keys.NewKey.model_validate(wanted)
    except ValidationError as error:
        raise Invalid("The key's {loc[0]} is not usable: {msg}.".format(**error.errors()[0])) from None
    with database(), writing() as db:
        return keys.create_key(db, keys.Caller("admin"), new).model_dump(mode="json")
