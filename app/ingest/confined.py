"""Runs a parser in a child process, under limits on memory and time.

calamine builds each sheet as a full grid, and feedparser takes quadratic time on some markup. A small file could
make either stall or kill the server.
"""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from app.errors import Invalid, TooLarge
from app.ingest import limits

_UNREADABLE = 3
_PAST_LIMITS = (-signal.SIGABRT, -signal.SIGKILL, -signal.SIGXCPU)


@contextmanager
def parsed(module: str, data: bytes, form: str, advice: str) -> Iterator[tuple[Any, Path]]:
    """What the parser in `module` returns for `data`, and the folder in which it may have left more."""
    seconds = limits.PARSER_SECONDS + limits.PARSER_SECONDS_PER_MB * len(data) // limits.MB
    with TemporaryDirectory(prefix="wadai-") as folder:
        # -P: the working directory must not be able to supply a module.
        command = [sys.executable, "-P", "-m", module, folder, str(seconds)]
        child = subprocess.run(command, input=data, capture_output=True, check=False)
        if child.returncode in _PAST_LIMITS:
            raise TooLarge(
                f"The {form} needs more than the limit of {limits.size(limits.MAX_PARSER_MEMORY)} of memory, "
                f"or of {seconds} seconds for its size. {advice}",
                code="document_too_large",
            )
        if child.returncode == _UNREADABLE:
            raise Invalid(f"The {form} cannot be read. {advice}", code="damaged_file")
        if child.returncode:
            raise RuntimeError(f"{module} failed: {child.stderr.decode(errors='replace')[-1000:]}")
        yield orjson.loads(child.stdout), Path(folder)


def serve(parse: Callable[[bytes, Path], Any]) -> None:
    """The child's side of `parsed`."""
    folder, seconds = sys.argv[1:]
    for kind, limit in (
        (resource.RLIMIT_AS, limits.MAX_PARSER_MEMORY),
        (resource.RLIMIT_CPU, int(seconds)),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(kind, (limit, limit))
    try:
        sys.stdout.buffer.write(orjson.dumps(parse(sys.stdin.buffer.read(), Path(folder))))
    except MemoryError:
        os.abort()  # as calamine does
    except OSError:
        raise  # a full disk is no fault of the file
    except BaseException:  # a panic in calamine is not an Exception
        sys.exit(_UNREADABLE)
