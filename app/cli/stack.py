"""All of wadai as children of this process: what `serve`, `demo` and `analyze` run on."""

import os
import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory
from typing import NoReturn

import httpx

from app.cli.database import connections, upgrade_schema
from app.cli.environment import interrupt_on_signals, set_settings, use_one_blas_thread
from app.cli.parts import local_url
from app.config import get_settings
from app.embedded.child import Child
from app.embedded.data_dir import DataDir
from app.embedded.folders import throwaway_folder
from app.embedded.postgres import Postgres
from app.embedded.supervisor import Supervisor
from app.errors import Unavailable
from app.logs import configure_logs

# -P: a folder named `app` or `workers` where the user stands must not be imported in place of ours.
WADAI = [sys.executable, "-P", "-m", "app.cli.main"]


@dataclass(frozen=True)
class Stack:
    url: str
    key: str
    folder: DataDir


@contextmanager
def running(listener: socket.socket, *, durable: bool = True) -> Iterator[Stack]:
    """Requests that arrive before the API is up, or while it restarts, wait in the listener's queue."""
    configure_logs()
    interrupt_on_signals()
    use_one_blas_thread()
    settings, url = get_settings(), local_url(listener)
    folder = DataDir(settings.data_dir)
    with ExitStack() as stack:
        stack.enter_context(folder.held(url))
        key = settings.admin_key or folder.admin_key()
        postgres = None
        if not settings.database_url:
            postgres = stack.enter_context(Postgres(folder.path, settings.pg_bin, durable=durable))
            set_settings(database_url=postgres.url)
        set_settings(admin_key=key)
        with connections():
            upgrade_schema(folder if postgres else None)

        # Celery's pool makes a temporary folder, which it cannot remove when it is killed.
        celery_env = os.environ | {"TMPDIR": stack.enter_context(TemporaryDirectory(prefix="wadai-worker-"))}
        supervisor = stack.enter_context(Supervisor())
        if postgres and postgres.child:
            supervisor.watch("postgres", postgres.spawn, postgres.child)
        fd = listener.fileno()
        supervisor.start("api", partial(Child, [*WADAI, "api", f"--fd={fd}"], pass_fds=[fd]))
        for part in ("worker", "scheduler"):
            # A job can take an hour, and one that is cut off is run again: there is nothing to wait for.
            supervisor.start(part, partial(Child, [*WADAI, part], stop_signal=signal.SIGKILL, env=celery_env))
        _wait_for_api(url, supervisor)
        yield Stack(url, key, folder)


@contextmanager
def throwaway(listener: socket.socket) -> Iterator[Stack]:
    """A stack that touches none of the user's data, whatever the settings name, and leaves nothing behind."""
    interrupt_on_signals()
    with throwaway_folder() as folder:
        set_settings(data_dir=folder, database_url=None, broker_url=None)
        if get_settings().log_level == "info":
            set_settings(log_level="warning")
        with running(listener, durable=False) as stack:
            yield stack


def wait_for_signal() -> NoReturn:
    while True:
        time.sleep(1)  # not signal.pause(): another thread may be the one that receives the signal


def _wait_for_api(url: str, supervisor: Supervisor) -> None:
    with httpx.Client(trust_env=False, timeout=1) as http:
        while True:
            with suppress(httpx.TransportError):
                http.get(f"{url}/healthz")
                return
            for part in supervisor.parts:
                if part.pause >= 1:
                    raise Unavailable(f"The {part.name} keeps stopping as it starts. Its messages are above.")
            time.sleep(0.05)
