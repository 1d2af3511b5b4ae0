"""The data directory: who holds it, where that server listens, and its admin key."""

import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from app.embedded.folders import make_folder
from app.errors import Conflict, Unavailable

LOCK_PATIENCE = 1.0  # a command that looks for the server holds the lock for an instant


class DataDir:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.key_file = self.path / "admin.key"
        self.backups = self.path / "backups"
        self._lock_file = self.path / "server.lock"

    @contextmanager
    def held(self, url: str = "") -> Iterator[None]:
        """Keep other servers out. The lock holds the address, so an address never outlasts its server."""
        with ExitStack() as stack:
            try:
                make_folder(self.path)
                lock = stack.enter_context(open(self._lock_file, "a", opener=_owner_only))
            except OSError as error:
                cause = f"{error.filename} is a file" if isinstance(error, FileExistsError) else error.strerror
                raise Unavailable(f"Cannot use {self.path} as the data directory: {cause}.") from error
            deadline = time.monotonic() + LOCK_PATIENCE
            while not _take(lock, fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    where = f" (at {other})" if (other := self.server_url()) else ""
                    raise Conflict(f"Another wadai{where} is using {self.path}. Stop it, or give another --data-dir.")
                time.sleep(0.05)
            lock.truncate(0)
            lock.write(url)
            lock.flush()
            yield

    def server_url(self) -> str | None:
        """The address of the server that holds the directory now."""
        try:
            with self._lock_file.open() as lock:
                return None if _take(lock, fcntl.LOCK_SH) else lock.read() or None
        except (FileNotFoundError, NotADirectoryError):
            return None

    def stored_key(self) -> str | None:
        return self.key_file.read_text().strip() or None if self.key_file.exists() else None

    def admin_key(self) -> str:
        """The stored key, made if there is none. The caller holds the directory."""
        if key := self.stored_key():
            return key
        key = f"wadai_{secrets.token_urlsafe(32)}"
        with open(self.key_file, "w", opener=_owner_only) as file:
            file.write(f"{key}\n")
        return key


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _take(lock: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
