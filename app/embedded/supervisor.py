"""Keeping the parts of `wadai serve` running."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import structlog

from app.embedded.child import Child

STEADY_SECONDS = 10  # a part that ran this long is restarted at once
LONGEST_PAUSE = 10
STOP_SECONDS = 6

log = structlog.get_logger(__name__)


@dataclass
class Part:
    name: str
    spawn: Callable[[], Child]
    child: Child
    started: float = field(default_factory=time.monotonic)
    pause: float = 0
    restart_at: float | None = None

    def tend(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and not self.child.alive:
            self._back_off(now, status=self.child.end())
        if self.restart_at is not None and now >= self.restart_at:
            self.started, self.restart_at = now, None
            try:
                self.child = self.spawn()
            except OSError as error:
                self._back_off(now, error=str(error))

    def _back_off(self, now: float, **cause: object) -> None:
        self.pause = 0 if now - self.started > STEADY_SECONDS else min(2 * self.pause or 0.25, LONGEST_PAUSE)
        self.restart_at = now + self.pause
        log.error("A part stopped, and will be restarted", part=self.name, after_seconds=self.pause, **cause)


class Supervisor:
    """As a context manager, it restarts the parts that die, and on leaving stops those that it started."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._own: list[Part] = []
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def start(self, name: str, spawn: Callable[[], Child]) -> None:
        self._own.append(self.watch(name, spawn, spawn()))

    def watch(self, name: str, spawn: Callable[[], Child], child: Child) -> Part:
        """Restart a running child that somebody else will stop."""
        self.parts.append(part := Part(name, spawn, child))
        return part

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._watcher.join()
        for part in self._own:
            part.child.ask_to_stop()
        for part in reversed(self._own):
            part.child.end(STOP_SECONDS)

    def _watch(self) -> None:
        while not self._stopping.wait(0.1):
            for part in self.parts:
                part.tend()
