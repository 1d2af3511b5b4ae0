"""This process's environment, which its children inherit, and its signals."""

import os
import signal
from pathlib import Path
from types import FrameType


def set_settings(**values: str | Path | None) -> None:
    """Change settings for this process and its children. None restores the default."""
    from app.config import get_settings

    for name, value in values.items():
        os.environ[f"WADAI_{name.upper()}"] = str(value or "")
    get_settings.cache_clear()


def use_one_blas_thread() -> None:
    """Work is spread over processes; BLAS threads in each would only contend, and make sums depend on the cores."""
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")


def interrupt_on_signals() -> None:
    """Treat SIGTERM and a closed terminal as Ctrl-C, once: a second signal must not cut the clean-up short."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)
