"""The broker. It only wakes workers: the `jobs` table says what is to be done, so a lost message loses nothing."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from os import getpid
from threading import Semaphore

import structlog
from celery import Celery
from kombu.transport.sqlalchemy import Transport
from sqlalchemy import Connection

from app.config import get_settings
from app.db import locks
from app.db.engine import get_engine

WORK, TICK = "wadai.work", "wadai.tick"
OWED = "rings_owed"
MOST_RINGS = 32  # a woken worker goes on until no job waits, so more rings than workers are of no use

log = structlog.get_logger()


def _broker_is_a_database() -> bool:
    return get_settings().celery_broker_url.startswith("sqla")


@cache
def celery_app() -> Celery:
    Transport.polling_interval = 0.1
    app = Celery("wadai", broker=get_settings().celery_broker_url, set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"pool_pre_ping": True}
        if _broker_is_a_database()
        else {"socket_connect_timeout": 2, "socket_timeout": 10},
    )
    return app


def install() -> None:
    """Create the queue in a database that is the broker. Kombu would on first use, but processes that start together
    collide there."""
    if not _broker_is_a_database():
        return
    app = celery_app()
    with get_engine().begin() as db, app.connection_for_write() as connection:
        locks.hold(db, locks.Lock.MIGRATION)
        channel = connection.default_channel
        with channel.session as session:
            channel.queue_declare(app.conf.task_default_queue)
        session.bind.dispose()  # closing the channel leaves its connection open


def owe(db: Connection, count: int = 1) -> None:
    """Ring after `db` commits."""
    db.info[OWED] = db.info.get(OWED, 0) + count


@cache
def _sender(_pid: int) -> tuple[ThreadPoolExecutor, Semaphore]:
    return ThreadPoolExecutor(1, "bell"), Semaphore(MOST_RINGS)


def ring(count: int = 1) -> None:
    """Send from another thread, so that a broker that is down holds up no request. The sweep rings again."""
    sender, room = _sender(getpid())
    for _ in range(count):
        if room.acquire(blocking=False):
            sender.submit(_send).add_done_callback(lambda _: room.release())


def _send() -> None:
    try:
        with celery_app().connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            celery_app().send_task(WORK, connection=connection, expires=60)
    except Exception as error:
        log.warning("broker_unreachable", error=type(error).__name__)
