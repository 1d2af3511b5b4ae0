"""A child process that cannot outlive this one."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any


class Child:
    """A command in a process group of its own, so that Ctrl-C reaches the parent alone.

    A guard in that group waits on a pipe from this process. The pipe closes however this process ends, kill -9
    included, and the guard then sends `orphan_signal` to the whole group.
    """

    def __init__(
        self,
        command: Sequence[str | os.PathLike[str]],
        *,
        stop_signal: signal.Signals = signal.SIGTERM,
        orphan_signal: signal.Signals = signal.SIGKILL,
        **options: Any,
    ) -> None:
        self.stop_signal = stop_signal
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0, **options)
        guard = f"trap '' HUP INT TERM; read _; kill -s {orphan_signal.name.removeprefix('SIG')} 0"
        self._guard = subprocess.Popen(["/bin/sh", "-c", guard], stdin=subprocess.PIPE, process_group=self.process.pid)

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def ask_to_stop(self) -> None:
        self.process.send_signal(self.stop_signal)

    def end(self, patience: float = 0) -> int:
        """Wait that many seconds for the command, kill what is left of its group, and give its exit status."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(patience)
        finally:
            # Until the guard is reaped, the group's number cannot have gone to a stranger.
            if self._guard.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)
                self._guard.communicate()
        return self.process.wait()
