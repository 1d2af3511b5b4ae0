"""Commands that run wadai's processes or work on its database."""

import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli.options import HOST, PORT, DataDir, Host, Port
from app.cli.terminal import say
from app.errors import NotFound


def serve(_data_dir: DataDir = None, host: Host = HOST, port: Port = PORT) -> None:
    """Run the API, dashboard, worker, scheduler and PostgreSQL."""
    from app.cli.environment import interrupt_on_signals

    interrupt_on_signals()
    with suppress(KeyboardInterrupt):
        import structlog

        from app.cli import parts, stack

        with parts.listen(host, port) as listener, stack.running(listener) as server:
            key_is_in = server.folder.key_file if server.key == server.folder.stored_key() else "WADAI_ADMIN_KEY"
            structlog.get_logger(__name__).info(
                "wadai is ready", url=server.url, data_dir=str(server.folder.path), admin_key_in=str(key_is_in)
            )
            stack.wait_for_signal()


def api(host: Host = HOST, port: Port = PORT, fd: Annotated[int | None, Option(hidden=True)] = None) -> None:
    """Run the API and dashboard alone, on WADAI_DATABASE_URL."""
    import structlog

    from app.cli import parts
    from app.config import get_settings

    parts.prepare()
    if fd is not None:
        parts.run_api(socket.socket(fileno=fd))
        return
    listener, log = parts.listen(host, port), structlog.get_logger(__name__)
    log.info("The API is starting", url=parts.local_url(listener))
    if not get_settings().admin_key:
        log.info("WADAI_ADMIN_KEY is not set. For a first key: wadai keys create NAME --scope admin --direct")
    parts.run_api(listener)


def worker() -> None:
    """Run a worker alone, on WADAI_DATABASE_URL."""
    from app.cli import parts

    parts.prepare()
    parts.run_worker()


def scheduler() -> None:
    """Run the scheduler alone, on WADAI_DATABASE_URL."""
    from app.cli import parts

    parts.prepare()
    parts.run_scheduler()


def migrate(_data_dir: DataDir = None) -> None:
    """Create or upgrade the database's tables."""
    from app.cli.database import database, upgrade_schema

    with database(create=True) as embedded_in:
        upgrade_schema(embedded_in)
    say("The database is up to date.")


def backup(file: Annotated[Path, Argument(metavar="FILE")], _data_dir: DataDir = None) -> None:
    """Save everything to a file, while the server runs or not."""
    from app.cli.database import database
    from app.cli.progress import waiting
    from app.services.backup import backup

    with database(), waiting("Backing up"):
        backup(file)
    say(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB).")


def restore(file: Annotated[Path, Argument(metavar="FILE")], _data_dir: DataDir = None) -> None:
    """Fill an empty database from a backup."""
    from app.cli.database import database
    from app.cli.progress import waiting
    from app.services.backup import restore
    from app.services.jobs import bell

    if not file.is_file():
        raise NotFound(f"There is no file {file}.")
    with database(create=True), waiting("Restoring"):
        restore(file)
        bell.install()
    say(f"Restored {file}. Its feeds and webhooks are paused.")
