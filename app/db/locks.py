"""Advisory locks. Each has a kind in its top byte, so that ids of different kinds never meet."""

from enum import IntEnum

from sqlalchemy import BigInteger, Connection, func, literal, select


class Lock(IntEnum):
    MIGRATION = 1
    TICK = 2
    JOB = 3
    PUBLISH = 4
    DAY = 5

    def key(self, number: int = 0) -> int:
        return self << 56 | number


def hold(db: Connection, lock: Lock, number: int = 0) -> None:
    """Wait for the lock, and hold it until the transaction ends."""
    db.execute(select(func.pg_advisory_xact_lock(literal(lock.key(number), BigInteger))))


def try_hold(db: Connection, lock: Lock, number: int = 0) -> bool:
    return bool(db.scalar(select(func.pg_try_advisory_xact_lock(literal(lock.key(number), BigInteger)))))


def try_keep(db: Connection, lock: Lock, number: int) -> bool:
    """Take the lock if it is free, and keep it across transactions until `release` or the connection's end."""
    return bool(db.scalar(select(func.pg_try_advisory_lock(literal(lock.key(number), BigInteger)))))


def release(db: Connection) -> None:
    db.execute(select(func.pg_advisory_unlock_all()))
