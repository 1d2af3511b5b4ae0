"""The API, the worker and the scheduler, each run in this process until it is told to stop."""

import errno
import os
import socket
import warnings
from importlib import import_module

from app.cli.environment import use_one_blas_thread
from app.config import get_settings
from app.errors import Unavailable
from app.logs import configure_logs

BACKLOG = 2048
WORKER_NICENESS = 10  # on a machine that they share, readers come before training


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(f"Port {port} on {host} is in use. Stop what holds it, or give another --port.") from None
        raise Unavailable(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None


def local_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def prepare() -> None:
    _ = get_settings().sqlalchemy_url  # raises if no database is named
    use_one_blas_thread()
    configure_logs()


def run_api(listener: socket.socket) -> None:
    import uvicorn

    config = uvicorn.Config(
        "app.web.application:create_app",
        factory=True,
        access_log=False,
        log_config=None,
        server_header=False,
        ws="none",
        backlog=BACKLOG,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run([listener])


def run_worker() -> None:
    os.nice(WORKER_NICENESS)
    # A pool that the broker can steer is of no use here: jobs are cancelled and retried through their rows.
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    _run_celery("worker", "--pool=prefork", f"--concurrency={get_settings().worker_processes}", *alone)


def run_scheduler() -> None:
    # The default scheduler keeps a file; this one keeps nothing.
    _run_celery("beat", "--scheduler=celery.beat:Scheduler")


def _run_celery(*arguments: str) -> None:
    from celery.exceptions import SecurityWarning

    # By name, as uvicorn finds the API: the commands and the workers do not import each other.
    celery = import_module("workers.celery").app
    # Its warning against root is about pickled messages, which are not accepted.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    celery.start(["--quiet", *arguments])
