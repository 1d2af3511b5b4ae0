"""The embedded PostgreSQL: one cluster in the data directory, reached through a private socket alone."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from app.embedded.binaries import USE_INSTALLED, find_binaries
from app.embedded.child import Child
from app.embedded.folders import enclose, postgres_account, require_entry, run_as
from app.errors import Unavailable

CLUSTER = "postgres/data"
OLDEST_VERSION = 15
PORT = 5432  # only names the socket
PREDECESSOR_SECONDS = 30
STOP_SECONDS = 45

SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "timezone": "UTC",
    "max_connections": 200,
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "128MB",
    "max_wal_size": "4GB",
    "checkpoint_timeout": "15min",
    "wal_compression": "lz4",
    "default_toast_compression": "lz4",
    "random_page_cost": 1.1,
    "jit": "off",
    # The cores are the workers', and a container's /dev/shm is too small for parallel queries.
    "max_parallel_workers_per_gather": 0,
    # The log is never rotated, and must not keep articles' text. wadai logs failed statements itself.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_checkpoints": "off",
}
THROWAWAY_SETTINGS = {"fsync": "off", "full_page_writes": "off"}


def has_cluster(data_dir: Path) -> bool:
    return (data_dir / CLUSTER).exists()


def running_url(data_dir: Path) -> str | None:
    """The address of the server that last said it was ready on this data directory, and has not stopped since."""
    state = _state(data_dir / CLUSTER)
    return _url(state[4]) if state[7:] == ["ready"] else None


def _state(cluster: Path) -> list[str]:
    """The lines of postmaster.pid: the first is the process, the fifth the socket's folder, the eighth the status."""
    try:
        return [line.strip() for line in (cluster / "postmaster.pid").read_text().splitlines()]
    except FileNotFoundError:
        return []


def _url(socket_dir: Path | str) -> str:
    return f"postgresql://wadai@/postgres?host={socket_dir}&port={PORT}"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Postgres:
    """As a context manager, a running server. The caller holds the data directory's lock."""

    def __init__(self, data_dir: Path, pg_bin: Path | None = None, *, durable: bool = True) -> None:
        self.cluster = data_dir.resolve() / CLUSTER
        self.log_file = self.cluster.parent.with_suffix(".log")
        self.durable = durable
        self.account = postgres_account(self.cluster)
        require_entry(self.account, data_dir.resolve(), "Choose another data directory, such as /var/lib/wadai.")
        self.bin = find_binaries(pg_bin)
        require_entry(self.account, self.bin, USE_INSTALLED)
        self.socket_dir = self.cluster
        self.child: Child | None = None

    @property
    def url(self) -> str:
        return _url(self.socket_dir)

    def __enter__(self) -> Self:
        self._prepare_cluster()
        # A socket's path ends at about 100 bytes, and this one also goes into a URL.
        if not re.fullmatch(r"[\w/.-]{1,80}", str(self.cluster), re.ASCII):
            self.socket_dir = enclose(Path(tempfile.mkdtemp(prefix="wadai-", dir="/tmp")), self.account) / "socket"
            self.socket_dir.mkdir(mode=0o700)
            self._hand_over(self.socket_dir)
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self.child:
            self.child.ask_to_stop()
            self.child.end(STOP_SECONDS)
        if self.socket_dir != self.cluster:
            shutil.rmtree(self.socket_dir.parent, ignore_errors=True)

    def spawn(self) -> Child:
        settings = SETTINGS | {"unix_socket_directories": self.socket_dir}
        if not self.durable:
            settings |= THROWAWAY_SETTINGS
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self.log_file.open("a") as log:
            # Its backends are in groups of their own: SIGQUIT has the server end them, which SIGKILL would not.
            self.child = Child(
                [self.bin / "postgres", "-D", self.cluster, *options],
                stop_signal=signal.SIGINT,
                orphan_signal=signal.SIGQUIT,
                stdout=log,
                stderr=log,
                **self._process_options(),
            )
        return self.child

    def _start(self) -> None:
        deadline = time.monotonic() + PREDECESSOR_SECONDS
        while True:
            self.log_file.write_text("")
            child = self.spawn()
            while child.alive:
                state = _state(self.cluster)
                if state[7:] == ["ready"] and state[0] == str(child.process.pid):
                    return
                time.sleep(0.02)
            child.end()
            log = self.log_file.read_text(errors="replace")
            # After a kill -9, the server before this one takes a moment to go.
            if not re.search("already exists|still in use", log) or time.monotonic() > deadline:
                raise Unavailable(f"PostgreSQL did not start: {' '.join(log.splitlines()[-4:])}")
            time.sleep(0.2)

    def _prepare_cluster(self) -> None:
        version = int(re.findall(r"\d+", self._run("postgres", "--version"))[0])
        if version < OLDEST_VERSION:
            raise Unavailable(f"{self.bin} holds PostgreSQL {version}, which is too old. {USE_INSTALLED}")
        enclose(self.cluster.parent, self.account)
        if not self.cluster.exists():
            self._create_cluster(version)
        try:
            made_by = (self.cluster / "PG_VERSION").read_text().strip()
        except OSError as error:
            raise Unavailable(f"{self.cluster} is not a database that can be read: {error}") from error
        if made_by != str(version):
            raise Unavailable(
                f"{self.cluster} was made by PostgreSQL {made_by}, but {self.bin} holds {version}. Set WADAI_PG_BIN "
                f"to a PostgreSQL {made_by}. To change versions, `wadai backup`, then restore to a new data directory."
            )

    def _create_cluster(self, version: int) -> None:
        # Made aside, so that an interrupted first start leaves no half cluster.
        draft = self.cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        options = ["--username=wadai", "--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject"]
        if version >= 17:
            options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._run("initdb", "--no-sync", *options, self._hand_over(draft))
        if self.durable:
            # initdb would sync its thousand files one by one, which takes seconds.
            with ThreadPoolExecutor(32) as pool:
                list(pool.map(_sync, [*draft.rglob("*"), draft]))
        _sync(draft.rename(self.cluster).parent)

    def _hand_over(self, folder: Path) -> Path:
        if self.account:
            os.chown(folder, self.account.pw_uid, self.account.pw_gid)
        return folder

    def _run(self, program: str, *arguments: str | Path) -> str:
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            command = [self.bin / program, *arguments]
            status = Child(command, stdout=output, stderr=subprocess.STDOUT, **self._process_options()).end(600)
            output.seek(0)
            text = output.read()
        if status != 0:
            raise Unavailable(f"{self.bin / program} failed: {' '.join(text.splitlines()[-4:])}")
        return text

    def _process_options(self) -> dict[str, Any]:
        # A bare environment: PG* variables would redirect it, and under root it has no business with our secrets.
        return {"env": {"LC_ALL": "C", "PATH": os.defpath}, "cwd": "/", **run_as(self.account)}
