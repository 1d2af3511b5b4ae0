import errno
import json
import random
import shutil
from contextlib import contextmanager
from zipfile import ZipFile

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import inspect, text

from app.db import migrate
from app.db.engine import get_engine
from app.db.schema import metadata
from app.errors import WadaiError
from app.services import backup as backups
from app.services.backup import backup, restore
from app.services.outside import delivering, polling
from tests.support.service import Service, use_settings
from tests.support.stored_backup import FOLDER, PRESENT

NEXT_MIGRATION = """
from alembic import op
revision, down_revision = "next", "{}"
def upgrade():
    op.execute("ALTER TABLE collections ADD COLUMN motto text; UPDATE collections SET motto = name || '!'")
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "news.wadai"


@pytest.fixture
def next_version(tmp_path, monkeypatch):
    """Inside it, the program has one migration more."""

    @contextmanager
    def installed():
        scripts = shutil.copytree(migrate.SCRIPTS, tmp_path / "migrations", dirs_exist_ok=True)
        (scripts / "versions" / "next.py").write_text(NEXT_MIGRATION.format(migrate.known_versions()[0]))
        with monkeypatch.context() as patched:
            patched.setattr(migrate, "SCRIPTS", scripts)
            patched.setattr(migrate, "known_versions", migrate.known_versions.__wrapped__)
            yield

    return installed


def contents(service):
    tables = {name: service.sql(f"SELECT md5(t::text) FROM {name} t ORDER BY 1") for name in metadata.tables}
    return tables | {"sequences": service.sql("SELECT sequencename, last_value FROM pg_sequences ORDER BY 1")}


def refusal(action, *arguments):
    with pytest.raises(WadaiError) as raised:
        action(*arguments)
    return raised.value.code


@pytest.mark.parametrize("migrated", [False, True])
def test_everything_comes_back(news, file, new_database, migrated_database, migrated):
    key = news.new_key("read")
    news.call("DELETE", f"~/articles/{news.articles[0]['id']}")
    news.work()
    before, stories = contents(news), news.get("~/weeks/latest/stories")
    backup(file)
    assert file.stat().st_mode & 0o777 == 0o600
    with Service.running(new_database(migrated_database if migrated else None)) as copy:
        restore(file)
        assert contents(copy) == before
        assert copy.request("GET", "~/weeks/latest/stories", key).json() == stories
        assert copy.add(news.articles[:1])["suppressed"] == 1


def test_a_copy_calls_nobody(service, file, new_database):
    service.call("POST", "~/feeds", {"url": "https://news.example/rss"})
    webhook = service.call("POST", "~/webhooks", {"url": "https://desk.example/hook"})
    service.call("POST", f"~/webhooks/{webhook['id']}/ping")
    assert service.sql(str(polling.due)) and service.sql("SELECT 1 FROM deliveries")
    backup(file)
    with Service.running(new_database()) as copy, get_engine().connect() as db:
        restore(file)
        assert [item["status"] for kind in ("feeds", "webhooks") for item in copy.items(f"~/{kind}")] == ["paused"] * 2
        assert db.execute(polling.due).all() == db.execute(delivering.due).all() == []


def test_a_job_that_was_under_way_finishes_in_the_copy(news, file, new_database):
    job = news.call("POST", "~/jobs", {"kind": "train"})
    news.sql("UPDATE jobs SET state = 'running', attempts = 4, backend_pid = 1 WHERE id = :id", id=job["id"])
    backup(file)
    with Service.running(new_database()) as copy:
        restore(file)
        copy.work()
        assert copy.get(f"/v1/jobs/{job['id']}")["state"] == "succeeded"


def test_writes_during_a_backup_go_on_and_are_wholly_left_out(service, file, new_database, monkeypatch):
    service.add(service.articles[:5])
    copy_statement, later = backups._copy, iter(service.articles[5:])
    with monkeypatch.context() as patched:
        patched.setattr(backups, "_copy", lambda *table: service.add([next(later)]) and copy_statement(*table))
        backup(file)
    assert service.get("~")["article_count"] == 5 + len(metadata.tables)
    with Service.running(new_database()) as copy:
        restore(file)
        assert copy.get("~")["article_count"] == len(copy.items("~/articles")) == 5
        assert len(copy.items("~/imports")) == 1


def test_a_backup_that_fails_leaves_the_last_one(service, file, monkeypatch):
    def disk_is_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file.write_text("the last one")
    monkeypatch.setattr(backups.os, "fsync", disk_is_full)
    with pytest.raises(WadaiError, match="No space left"):
        backup(file)
    assert [path.read_text() for path in file.parent.iterdir()] == ["the last one"]
    assert refusal(backup, file.parent) == "invalid"
    assert refusal(backup, file.parent / "missing" / "file") == "unavailable"


def test_only_an_empty_database_is_filled(service):
    service.new_key("read")
    before = contents(service)
    assert refusal(restore, PRESENT) == "database_not_empty"
    assert contents(service) == before


def test_a_damaged_or_newer_file_is_refused_whole(file, new_database):
    whole, seeded = PRESENT.read_bytes(), random.Random(0)
    with ZipFile(PRESENT) as archive:
        manifest, members = json.loads(archive.read("manifest.json")), archive.infolist()
    damaged = [b"", b"id,title\n", whole[: len(whole) // 2], whole[:-1]]
    for member in members:
        at = member.header_offset + 50 + len(member.filename) + seeded.randrange(member.compress_size // 2)
        damaged.append(whole[:at] + bytes(byte ^ 0xFF for byte in whole[at : at + 4]) + whole[at + 4 :])
    with use_settings(database_url=new_database()):
        for data in damaged:
            file.write_bytes(data)
            assert refusal(restore, file) == "damaged_backup"
        for change, code in (
            ({}, "damaged_backup"),
            ({"format_version": backups.FORMAT_VERSION + 1, "tables": None}, "backup_too_new"),
            ({"schema_version": "next"}, "backup_too_new"),
        ):
            with ZipFile(file, "w") as archive:
                archive.writestr("manifest.json", json.dumps(manifest | change))
            assert refusal(restore, file) == code
        assert inspect(get_engine()).get_table_names() == []


@pytest.mark.parametrize("migrated", [False, True])
def test_the_backup_before_an_upgrade_opens_in_the_new_version(service, file, new_database, next_version, migrated):
    service.add(service.articles[:5])
    with next_version():
        migrate.migrate(before_upgrade=lambda: backup(file))
        assert service.sql("SELECT motto FROM collections") == [("news!",)]
        with Service.running(new_database()) as copy:
            if migrated:
                migrate.migrate()
            restore(file)
            assert copy.sql("SELECT motto FROM collections") == [("news!",)]
            assert len(copy.items("~/articles")) == 5


def test_a_newer_database_is_refused(service, next_version):
    with next_version():
        migrate.migrate()
    assert refusal(migrate.migrate) == refusal(restore, PRESENT) == "database_too_new"
    assert service.request("GET", "/readyz").status_code == 503


def test_the_migrations_build_the_schema(service):
    with get_engine().begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(migrate.SCRIPTS))
        command.check(config)

        # Alembic does not compare defaults, primary keys, partial indexes' conditions or sequences.
        def described(schema):
            db.execute(text(f"SET LOCAL search_path = {schema}"))
            rows = db.execute(text(DESCRIPTION)).scalars()
            return {row.replace(f"{schema}.", "") for row in rows if "alembic_version" not in row}

        migrated = described("public")
        db.execute(text("CREATE SCHEMA declared; SET LOCAL search_path = declared"))
        metadata.create_all(db, checkfirst=False)
        assert described("declared") == migrated


DESCRIPTION = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()
    UNION SELECT sequencename::text FROM pg_sequences WHERE schemaname = current_schema()
    UNION SELECT concat_ws(' ', table_name, column_name, column_default, collation_name, is_identity)
    FROM information_schema.columns WHERE table_schema = current_schema()
"""


@pytest.mark.parametrize("stored", sorted({PRESENT, *FOLDER.glob("*.wadai")}), ids=lambda path: path.stem)
def test_each_versions_backup_opens_and_carries_on(stored, new_database):
    """If it fails for a version that is not released yet, run `python -m tests.support.stored_backup`."""
    with Service.running(new_database()) as copy:
        restore(stored)
        story = copy.items("~/weeks/latest/stories")[0]
        assert story["label"] == "編集済み"
        assert [feed["status"] for feed in copy.items("~/feeds")] == ["paused"]

        # A late article makes the update read the stored words, counts and model.
        model_id, fields = copy.get("~")["model_id"], ("published_at", "title", "body")
        article = copy.get(f"~/articles/{story['headline']['id']}")
        copy.add([{name: article[name] for name in fields} | {"id": "late", "source": "遅報"}])
        copy.work()
        assert copy.get("~").items() >= {"pending_articles": 0, "model_id": model_id}.items()
        assert "late" in [member["id"] for member in copy.items(f"~/stories/{story['id']}/articles")]
