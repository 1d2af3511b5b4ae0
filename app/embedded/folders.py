"""Folders that PostgreSQL can reach. It refuses to run as root, so under root it has an account of its own."""

import os
import pwd
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from app.errors import Unavailable

# Other programs run as `nobody` too. PostgreSQL alone has this group, which is in a range that systems leave unused.
PRIVATE_GROUP = 65530


def postgres_account(cluster: Path | None = None) -> pwd.struct_passwd | None:
    """Who runs PostgreSQL under root: the owner of its files, else `wadai` if there is one, else `nobody`."""
    if os.geteuid() != 0:
        return None
    with suppress(KeyError):
        owner = cluster.stat().st_uid if cluster and cluster.exists() else 0
        return pwd.getpwuid(owner) if owner else pwd.getpwnam("wadai")
    return pwd.getpwnam("nobody")


def run_as(account: pwd.struct_passwd | None) -> dict[str, Any]:
    """The options of `subprocess.Popen` for that account."""
    if account is None:
        return {}
    group = PRIVATE_GROUP if account.pw_name == "nobody" else account.pw_gid
    return {"user": account.pw_uid, "group": group, "extra_groups": []}


def enclose(folder: Path, account: pwd.struct_passwd | None) -> Path:
    """Make a folder that only PostgreSQL and this user can enter."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if account and account.pw_name == "nobody":
        os.chown(folder, 0, PRIVATE_GROUP)
        folder.chmod(0o710)
    elif account:
        os.chown(folder, account.pw_uid, account.pw_gid)
    return folder


def can_enter(account: pwd.struct_passwd | None, folder: Path) -> bool:
    return subprocess.run(["/bin/sh", "-c", 'test -x "$0"', folder], **run_as(account)).returncode == 0


def require_entry(account: pwd.struct_passwd | None, folder: Path, advice: str) -> None:
    if account and not can_enter(account, folder):
        closed = next(step for step in [*reversed(folder.parents), folder] if not can_enter(account, step))
        raise Unavailable(
            f"PostgreSQL cannot run as root, and its user `{account.pw_name}` may not enter {closed}. {advice}"
        )


def make_folder(folder: Path) -> None:
    """Make a folder and its missing parents. Those that exist keep their permissions."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o711 if os.geteuid() == 0 else 0o700)


@contextmanager
def throwaway_folder() -> Iterator[Path]:
    parent = None if can_enter(postgres_account(), Path(tempfile.gettempdir())) else "/tmp"
    with tempfile.TemporaryDirectory(prefix="wadai-", dir=parent) as folder:
        Path(folder).chmod(0o711)
        yield Path(folder)
