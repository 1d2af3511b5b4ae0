"""Where PostgreSQL's programs are: installed ones, or a copy fetched once for each user."""

import fcntl
import os
import shutil
import sys
import tempfile
from pathlib import Path

import structlog

from app.embedded.child import Child
from app.embedded.folders import make_folder
from app.errors import Unavailable

FETCHED_VERSION = 17
FETCH_SECONDS = 900
USE_INSTALLED = (
    "To use an installed PostgreSQL 15 or later, set WADAI_PG_BIN to the folder that holds its initdb, "
    "such as /usr/lib/postgresql/17/bin."
)

log = structlog.get_logger(__name__)


def cache_dir() -> Path:
    # Under root PostgreSQL runs as another user, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/cache/wadai")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wadai"


def find_binaries(installed: Path | None) -> Path:
    if installed is None:
        try:
            return fetch_binaries(cache_dir())
        except OSError as error:
            raise Unavailable(f"Cannot keep PostgreSQL in {cache_dir()}: {error.strerror}. {USE_INSTALLED}") from error
    for program in ("initdb", "postgres"):
        if not shutil.which(installed / program):
            raise Unavailable(f"WADAI_PG_BIN is {installed}, which has no {program}. {USE_INSTALLED}")
    return installed.resolve()


def fetch_binaries(cache: Path) -> Path:
    folder = cache / f"postgresql-{FETCHED_VERSION}"
    # The programs hold their own path, so they cannot be installed elsewhere and renamed into place.
    complete = folder / "complete"
    if not complete.exists():
        make_folder(cache)
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(folder, ignore_errors=True)
                _download(f"postgresql {FETCHED_VERSION}.*", folder)
                complete.touch()
    return folder / "bin"


def _download(spec: str, folder: Path) -> None:
    log.info("Fetching PostgreSQL from conda-forge, once (about 40 MB)", folder=str(folder))
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, "-P", "-m", "app.embedded.download", spec, str(folder)]
        if Child(command, stdout=output, stderr=output, umask=0o022).end(FETCH_SECONDS) != 0:
            output.seek(0)
            cause = (output.read().strip().splitlines() or ["it took too long"])[-1].strip()
            raise Unavailable(f"Could not fetch {spec} from conda-forge ({cause}). {USE_INSTALLED}")
