"""Faults on real processes.

After each, no acknowledged article is lost, each job has one result, and no run was seen half done.
"""

import itertools
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

import httpx
import psutil
import pytest
from celery import Celery

from app.cli.demo_news import demo_articles
from app.services.jobs import bell
from app.services.jobs.runner import MAX_ATTEMPTS
from tests.support.cluster import running_cluster
from tests.support.server import serving, wait_until

ARTICLES = demo_articles(date(2024, 3, 2), days=14, per_day=20)
LATE = {"id": "late", "published_at": "2024-03-02T23:00", "title": "霧ヶ瀬市で新しい橋が開通"}
STAGE_TABLES = {
    "words": "day_words",
    "counts": "day_counts",
    "model": "models",
    "results": "staged_results",
    "publish": "week_revisions",
}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def untroubled(cluster):
    """The stories of a run that met no fault."""
    at = "/v1/collections/untroubled"
    cluster.add(at, ARTICLES)
    assert cluster.ended(cluster.ask(at, "analyze"))["state"] == "succeeded"
    return stories(cluster, at)


@pytest.fixture
def at(cluster, untroubled):
    """A new collection's path. A reader watches it for half a run throughout the test."""
    path = f"/v1/collections/c{next(_numbers)}"
    cluster.call("PUT", path)
    done = threading.Event()

    def watch():
        while not done.wait(0.1):
            with suppress(httpx.TransportError):
                reply = cluster.request("GET", f"{path}/weeks", api="api0")
                if reply.is_success and path not in piecemeal:
                    assert len({week["revision"] > 0 for week in reply.json()["items"]}) <= 1

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(watch)
        yield path
        done.set()
        print(cluster.logs())
        reader.result()


piecemeal = set()  # collections whose weeks rightly come from different runs


def stories(cluster, at):
    found = cluster.call("GET", f"{at}/stories?limit=1000")["items"]
    return [(story["headline"]["id"], story["article_count"], story["score"]) for story in found]


def settle(cluster, at):
    wait_until(lambda: cluster.call("GET", f"{at}/stories")["status"] == "ready", 240)
    wait_until(lambda: not cluster.sql("SELECT 1 FROM jobs WHERE finished_at IS NULL"), 240)


def assert_one_whole_result(cluster, at, job_id, untroubled):
    assert cluster.ended(job_id)["state"] == "succeeded"
    settle(cluster, at)
    assert cluster.call("GET", at)["article_count"] == len(ARTICLES)
    assert stories(cluster, at) == untroubled
    assert [week["revision"] for week in cluster.call("GET", f"{at}/weeks")["items"]] == [1, 1]
    assert len(cluster.call("GET", f"{at}/models")["items"]) == 1
    assert cluster.sql("SELECT count(*) FROM staged_results") == [(0,)]


@contextmanager
def analysis_stopped_in(cluster, at, stage):
    with cluster.stopped_at(STAGE_TABLES[stage]) as reached:
        cluster.add(at, ARTICLES)
        job_id = cluster.ask(at, "analyze")
        reached()
        wait_until(lambda: cluster.call("GET", f"/v1/jobs/{job_id}")["stage"] == stage)
        yield job_id


def test_new_articles_reach_the_results_with_no_job_asked_for(cluster, at, untroubled):
    cluster.add(at, ARTICLES)
    settle(cluster, at)
    assert stories(cluster, at) == untroubled
    cluster.add(at, [LATE])
    settle(cluster, at)
    assert cluster.call("GET", f"{at}/rising")["until"].startswith("2024-03-02T23")
    assert len(cluster.call("GET", f"{at}/models")["items"]) == 1


def test_a_large_run_fans_out_over_both_workers(cluster, at):
    with cluster.stopped_at("day_words") as reached:
        cluster.add(at, demo_articles(date(2024, 3, 2), days=70, per_day=60))
        job_id = cluster.ask(at, "analyze")
        wait_until(lambda: len(reached()) == 2)
        assert cluster.sql("SELECT count(*) FROM jobs WHERE parent_id = %s AND state = 'running'", job_id) == [(2,)]
        for process in cluster.pool_processes():
            process.kill()
    assert cluster.ended(job_id)["state"] == "succeeded"
    assert [week["revision"] for week in cluster.call("GET", f"{at}/weeks")["items"]] == [1] * 10


@pytest.mark.parametrize("stage", STAGE_TABLES)
def test_a_worker_is_killed(cluster, at, untroubled, stage):
    with analysis_stopped_in(cluster, at, stage) as job_id:
        for process in cluster.pool_processes():
            process.kill()
    assert_one_whole_result(cluster, at, job_id, untroubled)


def test_a_frozen_workers_job_is_taken_over_and_it_commits_nothing_when_it_wakes(cluster, at, untroubled):
    cluster.kill("worker1")  # as a machine is lost; worker0 must take the job
    with analysis_stopped_in(cluster, at, "publish") as job_id:
        cluster.signal("worker0", signal.SIGSTOP)
    cluster.start("worker1")
    try:
        assert cluster.ended(job_id)["state"] == "succeeded"
    finally:
        cluster.signal("worker0", signal.SIGCONT)
    wait_until(lambda: f'"job": {job_id},' in (cluster.folder / "worker0" / "log").read_text())
    assert_one_whole_result(cluster, at, job_id, untroubled)


def test_a_task_that_is_delivered_again_while_it_runs_is_not_run_twice(cluster, at, untroubled):
    with analysis_stopped_in(cluster, at, "model") as job_id, Celery(broker=cluster.settings["broker_url"]) as broker:
        for _ in range(3):
            broker.send_task(bell.WORK)
        assert cluster.ended(cluster.ask("/v1/collections/untroubled", "rank"))["state"] == "succeeded"
        assert cluster.sql("SELECT attempts FROM jobs WHERE id = %s", job_id) == [(1,)]
    assert_one_whole_result(cluster, at, job_id, untroubled)


def test_a_long_training_job_does_not_hold_up_live_updates(cluster, at):
    cluster.add(at, ARTICLES)
    settle(cluster, at)
    with cluster.stopped_at("models") as reached:
        training = cluster.ask(at, "train")
        reached()
        cluster.add(at, [LATE])
        wait_until(lambda: cluster.call("GET", f"{at}/stories")["status"] == "ready")
        assert cluster.call("GET", f"/v1/jobs/{training}")["state"] == "running"
    assert cluster.ended(training)["state"] == "succeeded"
    assert cluster.call("GET", f"{at}/days/2024-03-02/topics")["run_id"] == training
    assert cluster.call("GET", at)["pending_articles"] == 0


def test_a_job_that_always_fails_stops_and_shows_its_cause(cluster, at, untroubled):
    cluster.sql("ALTER TABLE models ADD CONSTRAINT never_true CHECK (false) NOT VALID")
    cluster.add(at, ARTICLES)
    job = cluster.ended(cluster.ask(at, "analyze"))
    cluster.sql("ALTER TABLE models DROP CONSTRAINT never_true")
    assert (job["state"], job["stage"]) == ("failed", "model")
    assert "never_true" in job["error"]
    assert cluster.sql("SELECT attempts FROM jobs WHERE id = %s", job["id"]) == [(MAX_ATTEMPTS,)]
    assert_one_whole_result(cluster, at, cluster.ask(at, "analyze"), untroubled)


def test_a_job_that_is_cancelled_mid_run_publishes_nothing(cluster, at, untroubled):
    with analysis_stopped_in(cluster, at, "publish") as job_id:
        assert cluster.call("DELETE", f"/v1/jobs/{job_id}")["state"] == "cancelled"
    wait_until(lambda: f'"job": {job_id},' in cluster.logs())
    assert cluster.call("GET", f"{at}/stories")["status"] == "not_analysed"
    assert cluster.ended(cluster.ask(at, "analyze"))["state"] == "succeeded"
    assert stories(cluster, at) == untroubled


def test_the_api_is_killed_during_an_upload(cluster, at, untroubled):
    piecemeal.add(at)
    cluster.add(at, ARTICLES[:50])
    with ThreadPoolExecutor() as pool, cluster.stopped_at("articles") as reached:
        upload = pool.submit(cluster.request, "POST", f"{at}/articles", api="api1", json=ARTICLES)
        reached()
        cluster.kill("api1")
        with pytest.raises(httpx.TransportError):
            upload.result()
    cluster.start("api1")
    cluster.wait_until_ready()
    assert cluster.call("GET", at)["article_count"] == 50
    assert cluster.add(at, ARTICLES)["unchanged"] == 50
    assert cluster.ended(cluster.ask(at, "analyze"))["state"] == "succeeded"
    assert stories(cluster, at) == untroubled


def test_postgresql_crashes_and_comes_back(cluster, at, untroubled):
    with analysis_stopped_in(cluster, at, "publish") as job_id:
        cluster.sql("CHECKPOINT")  # the tests' server does not wait for its log to be written
        cluster.postgres.child.process.send_signal(signal.SIGQUIT)
        cluster.postgres.child.end(60)
    refused = cluster.request("POST", f"{at}/articles", json=[LATE])
    assert (refused.status_code, refused.json()["code"]) == (503, "database_unavailable")
    cluster.postgres.spawn()
    cluster.wait_until_ready()
    assert_one_whole_result(cluster, at, job_id, untroubled)


def test_redis_is_down_when_a_job_is_asked_for_and_comes_back_empty(cluster, at, untroubled):
    cluster.kill("redis")
    cluster.add(at, ARTICLES)
    job_id = cluster.ask(at, "analyze")
    cluster.start("redis")
    assert_one_whole_result(cluster, at, job_id, untroubled)


@contextmanager
def no_disk_for(cluster, table):
    """The table's file, while it is empty, is swapped for the device on which every write finds no space."""
    [(relative,)] = cluster.sql("SELECT pg_relation_filepath(%s)", table)
    file = Path(cluster.postgres.cluster, relative)
    assert not file.stat().st_size
    others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
    reopen = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"
    aside = file.rename(file.with_name("aside"))
    file.symlink_to("/dev/full")
    cluster.sql(reopen)
    try:
        yield
    finally:
        aside.replace(file)
        cluster.sql(reopen)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_writes_fail_for_lack_of_disk(cluster, at, untroubled):
    [(long_bodies,)] = cluster.sql("SELECT reltoastrelid::regclass::text FROM pg_class WHERE relname = 'articles'")
    with no_disk_for(cluster, long_bodies):
        refused = cluster.request("POST", f"{at}/articles", json=[LATE | {"body": json.dumps(ARTICLES)}])
    assert (refused.status_code, refused.json()["code"]) == (503, "disk_full")

    cluster.sql("TRUNCATE staged_results")
    with no_disk_for(cluster, "staged_results"):
        cluster.add(at, ARTICLES)
        job_id = cluster.ask(at, "analyze")
        wait_until(lambda: "No space left" in (cluster.call("GET", f"/v1/jobs/{job_id}")["error"] or ""))
    assert_one_whole_result(cluster, at, job_id, untroubled)


def test_two_imports_a_retrain_and_a_delete_at_once(cluster, at, untroubled):
    piecemeal.add(at)
    third = len(ARTICLES) // 3
    cluster.add(at, [*ARTICLES[:third], LATE])
    settle(cluster, at)
    with ThreadPoolExecutor(4) as pool:
        training = pool.submit(cluster.ask, at, "train")
        imports = [pool.submit(cluster.add, at, part) for part in (ARTICLES[third:], ARTICLES[::-1])]
        pool.submit(cluster.call, "DELETE", f"{at}/articles/late").result()
    assert sum(done.result()["created"] for done in imports) == len(ARTICLES) - third
    assert cluster.ended(training.result())["state"] == "succeeded"
    assert cluster.ended(cluster.ask(at, "analyze"))["state"] == "succeeded"
    assert (cluster.call("GET", at)["article_count"], stories(cluster, at)) == (len(ARTICLES), untroubled)


def test_serve_itself_is_killed_and_started_again(untroubled):
    with serving() as server:
        server.http.post("/v1/collections/news/articles", json=ARTICLES).raise_for_status()
        job = server.http.post("/v1/collections/news/jobs", json={"kind": "analyze"}).headers["location"]
        wait_until(lambda: server.http.get(job).json()["state"] != "queued")
        children = server.descendants()
        server.stop(signal.SIGKILL)
        psutil.wait_procs(children, 1)
        server.start()
        wait_until(lambda: server.http.get(job).json()["state"] == "succeeded")
        found = server.http.get("/v1/collections/news/stories?limit=1000").json()["items"]
        assert [(story["headline"]["id"], story["article_count"], story["score"]) for story in found] == untroubled
