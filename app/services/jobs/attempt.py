"""One worker's attempt at one job: what a job's handler is given, and what it returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any

from sqlalchemy import Connection, func, select, update
from sqlalchemy.exc import SQLAlchemyError

from app.db.engine import get_engine
from app.db.tables import jobs
from app.services import transactions
from app.services.jobs.queue import unfinished

HEARTBEAT_SECONDS = 0.5


class Superseded(Exception):
    """The job was cancelled, or another attempt took it over."""


@dataclass(frozen=True)
class FanOut:
    """Run these children, then the job again. It holds no worker meanwhile."""

    kind: str
    params: list[dict[str, Any]]
    progress_when_done: float


@dataclass
class Attempt:
    """`db` holds the job's lock. What a handler leaves uncommitted there is committed with the job's end."""

    db: Connection
    id: int
    parent_id: int | None
    collection_id: int
    kind: str
    params: dict[str, Any]
    notes: dict[str, Any]
    priority: int
    attempts: int
    backend_pid: int
    stage: str | None
    progress: float
    _superseded: Event = field(default_factory=Event)

    @property
    def run_id(self) -> int:
        return self.parent_id or self.id

    def report(self, stage: str | None = None, progress: float | None = None) -> None:
        """Say how far the job is. Raises `Superseded` if it is to stop."""
        if self._superseded.is_set():
            raise Superseded
        self.stage = stage or self.stage
        self.progress = max(self.progress, progress or 0)

    def save(self, **values: Any) -> None:
        """Write the job's row, which also fences the transaction: it commits only while the job is still ours."""
        ours = (jobs.c.id == self.id) & unfinished & (jobs.c.backend_pid == func.pg_backend_pid())
        values = {"stage": self.stage, "progress": self.progress, "notes": self.notes} | values
        if not self.db.execute(update(jobs).where(ours).values(values)).rowcount:
            raise Superseded

    def checkpoint(self) -> None:
        """Commit the work so far. A later attempt starts with the `notes` as they are now."""
        self.save()
        transactions.commit(self.db)

    @contextmanager
    def beating(self) -> Iterator[None]:
        done = Event()
        heart = Thread(target=self._beat_until, args=(done,), daemon=True)
        heart.start()
        try:
            yield
        finally:
            done.set()

    def _beat_until(self, done: Event) -> None:
        ours = (jobs.c.id == self.id) & unfinished & (jobs.c.backend_pid == self.backend_pid)
        free_row = select(jobs.c.id).where(ours).with_for_update(key_share=True, skip_locked=True).scalar_subquery()
        while not done.wait(HEARTBEAT_SECONDS):
            # Autocommit, so that a process frozen here holds no row lock.
            with suppress(SQLAlchemyError), get_engine().connect() as db:
                db.execution_options(isolation_level="AUTOCOMMIT")
                progress = func.greatest(jobs.c.progress, self.progress)
                beat = update(jobs).values(heartbeat_at=func.now(), stage=self.stage, progress=progress)
                if not db.execute(beat.where(jobs.c.id == free_row)).rowcount and not db.scalar(
                    select(jobs.c.id).where(ours)
                ):
                    self._superseded.set()


Handler = Callable[[Attempt], FanOut | None]
