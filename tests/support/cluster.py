"""wadai as on several machines: two API processes, two workers and a scheduler, on PostgreSQL and Redis."""

import itertools
import json
import os
import signal
import socket
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
import psutil
import psycopg

from tests.support.postgres import embedded_postgres
from tests.support.programs import require_program
from tests.support.server import ADMIN_KEY, WADAI, environment, free_port, wadai, wait_until

GATE = """
    CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(TG_RELID::bigint); RETURN NULL; END'
"""


class Cluster:
    """Each part has a home of its own, and is named api0, api1, worker0, worker1, scheduler or redis."""

    def __init__(self, folder, postgres):
        self.folder, self.postgres = folder, postgres
        self.ports = {name: free_port() for name in ("redis", "api0", "api1")}
        self.settings = {
            "database_url": postgres.url,
            "broker_url": f"redis://127.0.0.1:{self.ports['redis']}/0",
            "admin_key": ADMIN_KEY,
            "worker_processes": 1,
            "tick_seconds": 0.5,
            "job_timeout_seconds": 10,
        }
        self.parts = {}
        self.http = httpx.Client(headers={"Authorization": f"Bearer {ADMIN_KEY}"}, trust_env=False, timeout=120)
        self.apis = itertools.cycle(["api0", "api1"])

    def start(self, name):
        home, port = self.folder / name, str(self.ports.get(name))
        home.mkdir(exist_ok=True)
        command = {
            "redis": [require_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""],
            "api": [WADAI, "api", "--port", port],
        }.get(name.rstrip("01"), [WADAI, name.rstrip("01")])
        env = environment(**self.settings, data_dir=home) | {"HOME": str(home), "TMPDIR": str(home)}
        with (home / "log").open("a") as log:
            self.parts[name] = subprocess.Popen(command, env=env, cwd=home, stdout=log, stderr=log, process_group=0)

    def signal(self, name, number):
        """To the part and all its children."""
        with suppress(ProcessLookupError):
            os.killpg(self.parts[name].pid, number)

    def kill(self, name):
        self.signal(name, signal.SIGKILL)
        self.parts[name].wait()

    def pool_processes(self):
        return [child for name in ("worker0", "worker1") for child in psutil.Process(self.parts[name].pid).children()]

    def wait_until_ready(self):
        def ready():
            with suppress(httpx.TransportError, OSError), socket.create_connection(("127.0.0.1", self.ports["redis"])):
                return all(self.request("GET", "/readyz").is_success for _ in range(2))

        wait_until(ready)

    def request(self, method, path, api=None, **options):
        """The two API processes take turns."""
        return self.http.request(method, f"http://127.0.0.1:{self.ports[api or next(self.apis)]}{path}", **options)

    def call(self, method, path, **options):
        reply = self.request(method, path, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def add(self, at, articles):
        return self.call("POST", f"{at}/articles", content="\n".join(map(json.dumps, articles)))

    def ask(self, at, kind):
        return self.call("POST", f"{at}/jobs", json={"kind": kind})["id"]

    def ended(self, job_id):
        return wait_until(lambda: (job := self.call("GET", f"/v1/jobs/{job_id}"))["finished_at"] and job, 240)

    def sql(self, statement, *params):
        with psycopg.connect(self.postgres.url, autocommit=True) as db:
            cursor = db.execute(statement, params or None)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def stopped_at(self, table):
        """Whoever inserts into the table waits there. Yields a function that returns once someone does."""
        self.sql(f"CREATE OR REPLACE TRIGGER gate BEFORE INSERT ON {table} EXECUTE FUNCTION wait_at_gate()")
        with closing(psycopg.connect(self.postgres.url, autocommit=True)) as db:
            db.execute(f"SELECT pg_advisory_lock('{table}'::regclass::bigint)")
            waiting = f"SELECT pid FROM pg_locks WHERE objid = '{table}'::regclass AND NOT granted"
            yield lambda: wait_until(lambda: self.sql(waiting), 240)

    def logs(self):
        return "\n".join(f"--- {name}\n{(self.folder / name / 'log').read_text()[-6000:]}" for name in self.parts)


@contextmanager
def running_cluster(folder):
    with embedded_postgres() as postgres, ExitStack() as cleanup:
        cluster = Cluster(folder, postgres)
        cleanup.enter_context(cluster.http)
        migration = wadai("migrate", **cluster.settings)
        assert migration.returncode == 0, migration.stderr
        cluster.sql(GATE)
        for name in ("redis", "api0", "api1", "worker0", "worker1", "scheduler"):
            cluster.start(name)
            cleanup.callback(cluster.kill, name)
        cluster.wait_until_ready()
        yield cluster
