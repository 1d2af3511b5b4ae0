"""Excel and OpenDocument workbooks.

calamine builds each sheet as a full grid and aborts when memory runs out, which a file of two distant cells can
bring about. So it runs in a child process, under limits, and writes the sheets out as lines of JSON.
"""

import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import orjson

from app.errors import Invalid, TooLarge
from app.ingest import limits
from app.ingest.tables import Row

_PAST_LIMITS = (-signal.SIGABRT, -signal.SIGKILL, -signal.SIGXCPU)


def sheets(file: BinaryIO) -> Iterator[tuple[str, Callable[[], Iterator[Row]]]]:
    with TemporaryDirectory(prefix="wadai-") as name:
        folder = Path(name)
        file.seek(0)
        with (folder / "workbook").open("wb") as copy:
            shutil.copyfileobj(file, copy)
        # -P: the working directory must not be able to supply a module.
        command = [sys.executable, "-P", "-m", "app.ingest.workbook_child", name]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if child.returncode in _PAST_LIMITS:
            raise TooLarge(
                f"The workbook needs more than the limit of {limits.size(limits.MAX_WORKBOOK_MEMORY)} of memory or "
                f"{limits.MAX_WORKBOOK_SECONDS} seconds. Save it as CSV.",
                code="document_too_large",
            )
        if child.returncode:
            raise Invalid(
                "The workbook is damaged, has a password, or is another kind of Office file. "
                "Save it again as .xlsx with no password, or as CSV.",
                code="unreadable_file",
            )
        for number, title in enumerate(orjson.loads(child.stdout)):
            yield title, partial(_rows, folder / str(number))


def _rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as lines:
        yield from map(orjson.loads, lines)
