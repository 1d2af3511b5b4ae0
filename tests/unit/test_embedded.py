import os
import pwd
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import psycopg
import pytest

from app.config import Settings
from app.embedded import binaries
from app.embedded.child import Child
from app.embedded.data_dir import DataDir
from app.embedded.folders import throwaway_folder
from app.embedded.postgres import Postgres, running_url
from app.embedded.supervisor import Supervisor
from app.errors import Conflict, Unavailable
from tests.support.server import free_port, still_running, wait_until

FAMILY = ["sh", "-c", "sleep 600 & sleep 600; true"]


@pytest.fixture
def folder():
    with throwaway_folder() as path:
        yield path


def postgres(data_dir, **options):
    return Postgres(data_dir, Settings().pg_bin, **options)


def sleepers(pid):
    found = [process for process in psutil.Process(pid).children(recursive=True) if process.name() == "sleep"]
    return len(found) == 2 and found


def test_grandchildren_end_when_the_parent_is_killed():
    script = f"from app.embedded.child import Child; child = Child({FAMILY}); print(flush=True); child.end(600)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        wait_until(lambda: sleepers(parent.pid))
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    wait_until(lambda: not still_running(family), 20)


def test_a_dead_part_is_replaced_and_its_orphans_end():
    with Supervisor() as supervisor:
        supervisor.start("family", partial(Child, FAMILY))
        (part,) = supervisor.parts
        first = part.child
        orphans = wait_until(lambda: sleepers(first.process.pid))
        first.process.kill()
        wait_until(lambda: part.child is not first and not still_running(orphans), 20)
        successors = wait_until(lambda: sleepers(part.child.process.pid))
    wait_until(lambda: not still_running(successors), 20)


def test_a_child_that_will_not_stop_is_killed():
    assert Child(["sleep", "600"]).end(0.01) == -signal.SIGKILL


def test_a_data_directory_has_one_server_whose_address_ends_with_it(tmp_path):
    data = DataDir(tmp_path / "new/data")
    assert data.server_url() is None
    with data.held("http://127.0.0.1:8123"):
        assert data.server_url() == "http://127.0.0.1:8123"
        with pytest.raises(Conflict, match="8123"), DataDir(data.path).held():
            pass
        assert data.admin_key() == data.admin_key() == data.stored_key()
    assert data.server_url() is None
    assert data.key_file.stat().st_mode & 0o777 == 0o600


def test_a_file_is_no_data_directory(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unavailable, match=r"Cannot use .*file is a file"), DataDir(tmp_path / "file/data").held():
        pass


def test_data_outlasts_a_restart_in_a_long_japanese_path(folder):
    data = folder / ("話題の データ, 100% " * 5)
    data.mkdir()
    data.chmod(0o711)
    with postgres(data) as server, psycopg.connect(server.url) as db:
        db.execute("CREATE TABLE news AS SELECT '速報' AS title")
        assert running_url(data) == server.url
        assert server.socket_dir.stat().st_mode & 0o777 == 0o700
        settings = dict(db.execute("SELECT name, setting FROM pg_settings"))
    assert [settings[name] for name in ("fsync", "synchronous_commit", "full_page_writes")] == ["on"] * 3
    assert settings["listen_addresses"] == ""
    assert running_url(data) is None
    assert not server.socket_dir.exists()
    with postgres(data) as server, psycopg.connect(server.url) as db:
        assert db.execute("SELECT title FROM news").fetchall() == [("速報",)]


def test_a_cluster_of_another_version_is_left_alone(folder):
    (folder / "postgres/data").mkdir(parents=True)
    (folder / "postgres/data/PG_VERSION").write_text("12\n")
    with pytest.raises(Unavailable, match=r"made by PostgreSQL 12.*WADAI_PG_BIN"), postgres(folder):
        pass
    assert [file.name for file in (folder / "postgres/data").iterdir()] == ["PG_VERSION"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only under root does PostgreSQL run as another user")
def test_a_folder_closed_to_postgres_is_named_and_stays_closed(folder):
    (folder / "private").mkdir(mode=0o700)
    (folder / "private/data").mkdir()
    with pytest.raises(Unavailable, match=f"may not enter {folder}/private\\. "):
        postgres(folder / "private/data")
    assert (folder / "private").stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(os.geteuid() != 0, reason="only root starts PostgreSQL as another user")
def test_other_programs_that_run_as_nobody_cannot_reach_the_database(folder):
    nobody = pwd.getpwnam("nobody")
    with Postgres(folder, durable=False) as postgres:
        for way_in in (postgres.cluster, f"/proc/{postgres.child.process.pid}/cwd/"):
            tried = subprocess.run(["test", "-x", way_in], user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
            assert tried.returncode == 1


def test_a_wrong_pg_bin_is_named(tmp_path):
    with pytest.raises(Unavailable, match=f"WADAI_PG_BIN is {tmp_path}, which has no initdb"):
        binaries.find_binaries(tmp_path)


def test_with_no_network_the_message_says_what_to_do(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(Unavailable, match=r"Could not fetch postgresql 17.* from conda-forge .*WADAI_PG_BIN"):
        binaries.fetch_binaries(tmp_path)


def test_concurrent_first_starts_fetch_once_over_a_broken_copy(tmp_path, monkeypatch):
    (tmp_path / "postgresql-17").mkdir()
    fetches = []

    def download(spec, folder):
        fetches.append(spec)
        folder.mkdir()
        time.sleep(0.2)
        (folder / "bin").mkdir()

    monkeypatch.setattr(binaries, "_download", download)
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda cache: binaries.fetch_binaries(cache).is_dir(), [tmp_path] * 3))
    assert fetches == ["postgresql 17.*"]
