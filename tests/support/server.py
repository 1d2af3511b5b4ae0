"""The real `wadai` command and a real `wadai serve`, for end-to-end tests."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from app.embedded.folders import throwaway_folder
from app.embedded.postgres import running_url

WADAI = str(Path(sys.executable).with_name("wadai"))
ADMIN_KEY = "a-fictional-admin-key-for-tests"


def environment(**settings):
    """This environment with none of the developer's own WADAI_* settings, and with those given."""
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith("WADAI_") or name == "WADAI_PG_BIN"
    }
    return kept | {f"WADAI_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


def wadai(*arguments, stdin="", cwd=None, **settings):
    """Run a command to its end. Keyword arguments are settings."""
    command, env = [WADAI, *map(str, arguments)], environment(**settings)
    return subprocess.run(command, env=env, cwd=cwd, input=stdin, capture_output=True, text=True, timeout=300)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain for {condition}"
        time.sleep(0.05)
    return value


def still_running(processes):
    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


class Server:
    """`wadai serve` on one data directory and port. It can be stopped or killed, and started again."""

    def __init__(self, folder, **settings):
        self.data_dir, self.log_file = folder / "data", folder / "serve.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"admin_key": ADMIN_KEY, "worker_processes": 2} | settings
        self.process = None
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=120)

    @property
    def key(self):
        return self.settings["admin_key"] or (self.data_dir / "admin.key").read_text().strip()

    @property
    def database_url(self):
        return self.settings.get("database_url") or running_url(self.data_dir)

    @property
    def log(self):
        return self.log_file.read_text()

    def start(self):
        command = [WADAI, "serve", "--data-dir", self.data_dir, "--port", str(self.port)]
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(command, env=environment(**self.settings), stdout=log, stderr=log)
        self.wait_until_ready()
        self.http.headers["Authorization"] = f"Bearer {self.key}"

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log
            with suppress(httpx.TransportError):
                return self.http.get("/readyz").is_success

        wait_until(ready)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(90)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def part(self, name):
        """The process of `api`, `worker`, `scheduler` or `postgres`; None while it is down."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if name == child.name() or name in child.cmdline():
                    return child if still_running([child]) else None
        return None

    def run(self, *arguments, **options):
        """Run a command against this server."""
        return wadai(*arguments, **{"data_dir": self.data_dir, "key": self.settings["admin_key"]} | options)

    def finish_job(self, collection, kind="analyze", **params):
        """Ask for a job, and give it once it has succeeded."""
        asked = self.http.post(f"/v1/collections/{collection}/jobs", json={"kind": kind, **params})
        assert asked.status_code == 202, asked.text

        def finished():
            job = self.http.get(asked.headers["Location"]).json()
            return job["state"] not in ("queued", "running") and job

        job = wait_until(finished, 300)
        assert job["state"] == "succeeded", job
        return job


@contextmanager
def serving(**settings):
    """A ready server on a throwaway folder. Keyword arguments are settings; `admin_key=None` has it make its own."""
    with throwaway_folder() as folder:
        server = Server(folder, **settings)
        with server.http:
            try:
                server.start()
                yield server
            finally:
                if server.process:
                    server.stop()
                    print(server.log)  # pytest shows it when a test fails
