"""Backups. One is a zip file: `manifest.json`, and each table in PostgreSQL's binary COPY format."""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from psycopg import sql
from pydantic import BaseModel
from sqlalchemy import Connection, MetaData, Table, exists, func, select, text, update

from app.db import locks, migrate
from app.db.bulk import driver
from app.db.outside_tables import feeds, webhooks
from app.db.schema import metadata
from app.db.tables import jobs
from app.errors import Conflict, Invalid, NotFound, Unavailable
from app.services.transactions import reading, writing

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CHUNK_BYTES = 1 << 20
# The last two are the broker's.
_SEQUENCES = text(
    "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema() "
    "AND last_value IS NOT NULL AND sequencename NOT IN ('queue_id_sequence', 'message_id_sequence')"
)


class Versions(BaseModel):
    """The part of the manifest that every format has."""

    format_version: int
    schema_version: str
    wadai_version: str


class Manifest(Versions):
    created_at: datetime
    tables: dict[str, list[str]]  # their columns
    sequences: dict[str, int]


def backup(path: Path) -> None:
    """Save one snapshot of the database, whatever its schema version. A file at `path` stays until this is whole."""
    try:
        with reading() as db, _replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _save(db, archive)
    except OSError as error:
        raise Unavailable(f"{path} could not be written: {error.strerror}.") from error


def restore(path: Path) -> None:
    """Fill an empty database in one transaction, and bring it to this program's schema."""
    manifest = _checked(path)
    with ZipFile(path) as archive, writing() as db:
        _load(db, archive, manifest)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise Invalid(f"{path} is not a file. Name the file to write.")
    with TemporaryDirectory(prefix=".wadai-backup-", dir=path.parent) as folder:
        partial = Path(folder, "partial")
        partial.touch(0o600)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def _tables(db: Connection) -> list[Table]:
    """As the database has them, and not as this program would. Those that others refer to come first."""
    found = MetaData()
    found.reflect(db, only=lambda name, _: name != "alembic_version" and not name.startswith("kombu_"))
    return found.sorted_tables


def _names(names: Iterable[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, names))


def _copy(table: str, columns: list[str], direction: sql.SQL) -> sql.Composed:
    return sql.SQL("COPY {} ({}) {} (FORMAT binary)").format(sql.Identifier(table), _names(columns), direction)


def _save(db: Connection, archive: ZipFile) -> None:
    if (schema_version := migrate.schema_version(db)) is None:
        raise NotFound("The database has no wadai tables, so there is nothing to back up.")
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        schema_version=schema_version,
        wadai_version=version("wadai"),
        created_at=datetime.now(UTC),
        tables={table.name: table.columns.keys() for table in _tables(db)},
        # Read after the snapshot was taken, so they are past every id in it.
        sequences=dict(db.execute(_SEQUENCES).all()),
    )
    # A migration that rewrote a table would hide its rows from the snapshot.
    driver(db).execute(sql.SQL("LOCK {} IN ACCESS SHARE MODE").format(_names(manifest.tables)))
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    for name, columns in manifest.tables.items():
        with (
            archive.open(f"tables/{name}", "w", force_zip64=True) as member,
            driver(db).cursor().copy(_copy(name, columns, sql.SQL("TO STDOUT"))) as rows,
        ):
            for row in rows:
                member.write(row)


def _checked(path: Path) -> Manifest:
    """The manifest, once the whole file has been read and found sound."""
    try:
        with ZipFile(path) as archive:
            document = archive.read(MANIFEST)
            _refuse_newer(Versions.model_validate_json(document))
            manifest = Manifest.model_validate_json(document)
            for name in manifest.tables:
                for _ in _chunks(archive, name):  # the last one checks the CRC
                    pass
            return manifest
    except PermissionError:
        raise Invalid(f"{path} may not be read by this user.") from None
    except (BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError) as error:
        message = f"{path} is damaged, or is not a wadai backup. Nothing was restored."
        raise Invalid(message, code="damaged_backup") from error


def _refuse_newer(made_by: Versions) -> None:
    if made_by.format_version > FORMAT_VERSION or made_by.schema_version not in migrate.known_versions():
        message = f"The backup is of a newer wadai ({made_by.wadai_version}) than this one. Upgrade wadai."
        raise Conflict(message, code="backup_too_new")


def _chunks(archive: ZipFile, table: str) -> Iterator[bytes]:
    with archive.open(f"tables/{table}") as member:
        while chunk := member.read(CHUNK_BYTES):
            yield chunk


def _load(db: Connection, archive: ZipFile, manifest: Manifest) -> None:
    locks.hold(db, locks.Lock.MIGRATION)
    locks.hold(db, locks.Lock.TICK)  # a running server's duties stand aside
    _prepare_empty(db, manifest.schema_version)
    for name in (table.name for table in _tables(db) if table.name in manifest.tables):
        with driver(db).cursor().copy(_copy(name, manifest.tables[name], sql.SQL("FROM STDIN"))) as rows:
            for chunk in _chunks(archive, name):
                rows.write(chunk)
    for name, value in manifest.sequences.items():
        db.execute(select(func.setval(func.to_regclass(name), value)))
    migrate.upgrade(db)
    for table in (feeds, webhooks):  # a copy calls nobody
        db.execute(update(table).where(table.c.paused_at.is_(None)).values(paused_at=func.now()))
    # Unfinished jobs go on from their last checkpoint, as after a worker's death, but with all their attempts left.
    db.execute(update(jobs).where(jobs.c.finished_at.is_(None)).values(attempts=0, backend_pid=None))
    driver(db).execute(sql.SQL("ANALYZE {}").format(_names(metadata.tables)))


def _prepare_empty(db: Connection, schema_version: str) -> None:
    if (present := migrate.schema_version(db)) not in (None, *migrate.known_versions()):
        raise Conflict("A newer wadai made this database. Restore into a new one.", code="database_too_new")
    if tables := _tables(db):
        _require_empty(db, tables)  # first without the lock, so that a mistaken restore holds up no writer
        driver(db).execute(sql.SQL("LOCK {} IN EXCLUSIVE MODE").format(_names(table.name for table in tables)))
        _require_empty(db, tables)
    if present not in (None, schema_version):
        # There are no downgrades. `metadata` describes the newest schema only, so that is the one to drop.
        migrate.upgrade(db)
        metadata.drop_all(db)
        db.execute(text("DROP TABLE alembic_version"))
    migrate.upgrade(db, schema_version)


def _require_empty(db: Connection, tables: list[Table]) -> None:
    if filled := next((table.name for table in tables if db.scalar(select(exists().select_from(table)))), None):
        raise Conflict(
            f"The database is not empty: its table {filled} has rows. Restore into a new data directory or database.",
            code="database_not_empty",
        )
