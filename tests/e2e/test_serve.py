"""`wadai serve`, `analyze` and `demo` as processes: what they start, restart, refuse and leave behind."""

import json
import re
import signal
import subprocess
import sys
import zipfile
from datetime import date, datetime

import httpx
import psutil
import psycopg
import pytest

from app.cli.demo_news import JAPAN, demo_articles, planted_events
from app.config import Settings
from app.embedded.folders import throwaway_folder
from app.embedded.postgres import Postgres, running_url
from tests.support.postgres import postgres_server
from tests.support.server import WADAI, environment, free_port, serving, still_running, wadai, wait_until

LAST_DAY = date(2024, 3, 23)
ARTICLES = demo_articles(LAST_DAY, days=3, per_day=10)


@pytest.fixture(scope="module")
def server():
    with serving(admin_key=None) as server:
        server.http.post("/v1/collections/news/articles", json=ARTICLES).raise_for_status()
        yield server


def works(server):
    server.finish_job("news", "rank")
    return len(server.http.get("/v1/collections/news/articles?limit=1000").json()["items"]) == len(ARTICLES)


def test_the_key_is_kept_private_and_out_of_the_logs(server):
    assert works(server)
    assert (server.data_dir / "admin.key").stat().st_mode & 0o777 == 0o600
    assert server.key not in server.log
    assert "wadai is ready" in [json.loads(line)["event"] for line in server.log.splitlines()]


def test_children_use_one_blas_thread(server):
    assert server.part("worker").environ()["OPENBLAS_NUM_THREADS"] == "1"


def test_a_second_server_on_the_directory_or_the_port_is_refused(server, tmp_path):
    same_directory = wadai("serve", "--data-dir", server.data_dir, "--port", free_port())
    same_port = wadai("serve", "--data-dir", tmp_path / "data", "--port", server.port)
    assert (same_directory.returncode, same_port.returncode) == (1, 1)
    assert same_directory.stderr.startswith(f"Error: Another wadai (at {server.url}) is using {server.data_dir}.")
    assert same_port.stderr.startswith(f"Error: Port {server.port} on 127.0.0.1 is in use.")
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("name", ["api", "worker", "scheduler", "postgres"])
def test_a_part_that_dies_is_replaced(server, name):
    old = server.part(name)
    family = [old, *old.children(recursive=True)]
    old.kill()
    wait_until(lambda: not still_running(family) and server.part(name))
    server.wait_until_ready()
    assert works(server)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_no_process_outlasts_the_server_and_a_restart_has_the_data(server, number, status):
    assert works(server)
    key, family = server.key, server.descendants()
    assert set(server.part("worker").children()) < set(family)
    assert server.stop(number) == status
    if number != signal.SIGKILL:
        assert not [process for process in still_running(family) if process.name() == "postgres"]
    server.start()
    wait_until(lambda: not still_running(family), 20)
    assert server.key == key
    assert works(server)


def test_backup_and_restore_find_the_embedded_database_running_or_not(server, tmp_path):
    def run(*arguments):
        result = wadai(*arguments)
        assert result.returncode == 0, result.stderr

    run("backup", tmp_path / "live.wadai", "--data-dir", server.data_dir)
    with throwaway_folder() as folder:
        assert "no database" in wadai("backup", tmp_path / "none.wadai", "--data-dir", folder).stderr
        run("restore", tmp_path / "live.wadai", "--data-dir", folder)
        run("migrate", "--data-dir", folder)
        assert running_url(folder) is None
        with Postgres(folder, Settings().pg_bin) as copy, psycopg.connect(copy.url) as db:
            assert db.execute("SELECT count(*) FROM articles").fetchone() == (len(ARTICLES),)


def test_the_embedded_database_is_backed_up_before_an_upgrade(server):
    # As a later release would: its newest schema is one that this database does not have yet.
    later_release = (
        "from app.db import migrate; migrate.known_versions().insert(0, 'next'); from app.cli.main import main; main()"
    )
    command = [sys.executable, "-c", later_release, "migrate"]
    assert not (server.data_dir / "backups").exists()
    subprocess.run(command, env=environment(data_dir=server.data_dir), check=True)
    (saved,) = (server.data_dir / "backups").iterdir()
    assert zipfile.is_zipfile(saved)


def test_a_named_database_is_used_in_place_of_the_embedded_one():
    with postgres_server() as url, serving(database_url=url) as server:
        server.http.post("/v1/collections/news/articles", json=ARTICLES).raise_for_status()
        assert server.part("postgres") is None
        with psycopg.connect(url) as db:
            assert db.execute("SELECT count(*) FROM articles").fetchone() == (len(ARTICLES),)


def test_a_database_that_does_not_answer_is_told_without_its_password(tmp_path):
    url = f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/news"
    result = wadai("serve", "--data-dir", tmp_path, "--port", 0, database_url=url)
    assert result.returncode == 1
    assert re.fullmatch(r"Error: The database could not be used: .*refused.*\n", result.stderr)
    assert "hunter2" not in result.stderr


def test_analyze_prints_each_week_and_touches_nothing_of_the_users(tmp_path, monkeypatch):
    (tmp_path / "news.json").write_text(json.dumps(demo_articles(LAST_DAY, days=14, per_day=20)))
    (tmp_path / "workers.py").write_text("raise SystemExit('the user has a module of this name')")
    unused = {"data_dir": tmp_path / "data", "database_url": f"postgresql://127.0.0.1:{free_port()}/real"}
    with throwaway_folder() as scratch:
        monkeypatch.setenv("TMPDIR", str(scratch))
        result = wadai("analyze", "news.json", "-n", 2, cwd=tmp_path, **unused)
        assert list(scratch.iterdir()) == []
    assert result.returncode == 0, result.stderr
    earlier, later = result.stdout.strip().split("\n\n")
    assert earlier.startswith("2024年3月10日(日)〜")
    assert "タンカー" in earlier
    assert "停電" in later
    assert sorted(file.name for file in tmp_path.iterdir()) == ["news.json", "workers.py"]


def test_the_demo_finds_its_planted_events_and_cleans_up(tmp_path):
    command, env = [WADAI, "demo", "--port", "0"], environment(data_dir=tmp_path / "data")
    events = planted_events(datetime.now(JAPAN).date())
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = "".join(iter(lambda: "" if "Ctrl-C" in (line := demo.stdout.readline()) else line, ""))
            url, key = re.search(r"(http://\S+)/sign-in#key=(\S+)", printed).groups()
            headers = {"Authorization": f"Bearer {key}"}
            with httpx.Client(
                base_url=f"{url}/v1/collections/demo", headers=headers, trust_env=False, timeout=60
            ) as api:
                weeks = {event: api.get(f"weeks/{event.peak_day}/stories?limit=10").json() for event in events}
            family = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert "タンカー" in printed
    for event, week in weeks.items():
        assert any(story["headline"]["id"].startswith(event.id_prefix) for story in week["items"]), event
    wait_until(lambda: not still_running(family), 20)
    assert not (tmp_path / "data").exists()
