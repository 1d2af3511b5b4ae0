"""The threads that poll and deliver. They only wait on the network, so they take no worker away from jobs."""

from collections.abc import Callable
from threading import Thread
from threading import enumerate as all_threads

import structlog
from sqlalchemy import Connection, Select

from app.services.outside import delivering, polling

THREADS = 8  # of each kind, in each worker process

log = structlog.get_logger()


def poll_feeds(db: Connection) -> None:
    _start(db, polling.due, polling.poll_next)


def deliver_webhooks(db: Connection) -> None:
    _start(db, delivering.due, delivering.deliver_next)


def _start(db: Connection, due: Select[int], call_next: Callable[[], bool]) -> None:
    name = call_next.__name__
    free = THREADS - sum(thread.name == name for thread in all_threads())
    for _ in db.scalars(due.limit(free)):
        # A daemon: if the process ends in mid-call, the lease runs out and the call is made again.
        Thread(target=_call_until_done, args=(call_next,), name=name, daemon=True).start()


def _call_until_done(call_next: Callable[[], bool]) -> None:
    try:
        while call_next():
            pass
    except Exception:
        log.exception("caller_failed", caller=call_next.__name__)
