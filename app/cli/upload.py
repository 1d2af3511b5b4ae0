"""Sending files and folders of articles as streams, and telling how they were read."""

import os
import stat
import sys
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from app.cli.client import Client, Item, path
from app.cli.progress import Report, progress
from app.cli.terminal import say
from app.errors import Invalid, NotFound
from app.ingest import limits

CHUNK = 256 * 1024
STDIN = Path("-")
SHOWN_REJECTIONS = 10
COUNTS = ("created", "updated", "unchanged", "suppressed")


def require_files(files: list[Path]) -> None:
    for file in files:
        if file != STDIN and not file.exists():
            raise NotFound(f"There is no file {file}.")


def upload(client: Client, collection: str, file: Path, **query: Any) -> Item:
    name = "standard input" if file == STDIN else _as_text(file.name or file.resolve().name)

    def body(report: Report) -> Iterator[bytes]:
        for chunk, done in _zipped(file) if file.is_dir() else _read(file):
            report(f"Sending {name}", done)
            yield chunk
        report(f"Reading {name}", None)

    headers = {"Content-Type": "application/octet-stream"}
    try:
        # The server would say so too, but only after it had been sent that much.
        if file != STDIN and file.stat().st_size > limits.MAX_UPLOAD_BYTES:
            raise Invalid(f"It is over the limit of {limits.size(limits.MAX_UPLOAD_BYTES)}. Compress it, or split it.")
        with progress() as report:
            query["filename"] = name
            answer = client.call("POST", path(collection, "articles"), query, content=body(report), headers=headers)
    except Invalid as error:
        raise Invalid(f"{name if file == STDIN else file}: {error.message}") from error
    return {"file": name, **answer}


def _as_text(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return name.encode(errors="replace").decode()


def _read(file: Path) -> Iterator[tuple[bytes, float | None]]:
    """Chunks, each with the share of the file that has been read; a pipe has no size."""
    with nullcontext(sys.stdin.buffer) if file == STDIN else file.open("rb") as stream:
        status = os.fstat(stream.fileno())
        while chunk := stream.read(CHUNK):
            yield chunk, stream.tell() / status.st_size if stat.S_ISREG(status.st_mode) and status.st_size else None


class _Outbox(bytearray):
    """What zipfile has written and the request has not yet taken."""

    def write(self, data: bytes) -> int:
        self.extend(data)
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        data = bytes(self)
        self.clear()
        return data


def _zipped(folder: Path) -> Iterator[tuple[bytes, float | None]]:
    folder = folder.resolve()
    members = list(_files_in(folder))
    if not members:
        raise Invalid("The folder holds no files.")
    total, read = sum(member.stat().st_size for member in members) or 1, 0
    outbox: Any = _Outbox()
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member in members:
            # The folder's own name is kept: it may be the articles' category.
            name = _as_text(str(member.relative_to(folder.parent)))
            with archive.open(name, "w", force_zip64=True) as packed:
                for chunk, _ in _read(member):
                    read += packed.write(chunk)
                    if len(outbox) >= CHUNK:
                        yield outbox.take(), read / total
    yield outbox.take(), 1


def _files_in(folder: Path) -> Iterator[Path]:
    """Less hidden ones, and links to folders, which can loop."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from _files_in(entry)


def print_import(answer: Item, *, err: bool = False) -> None:
    rejected = answer["rejected"]
    rejected_count = answer["rejected_count"]
    counts = {name: answer[name] for name in COUNTS} | {"rejected": rejected_count}
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name == "created")
    receipt = "dry run: nothing was stored" if answer["dry_run"] else f"import {answer['import_id']}"
    say(f"{answer['file']}: {summary} ({receipt})", err=err)
    for notice in answer["notices"]:
        say(f"  {notice}", err=err)
    for row in rejected[:SHOWN_REJECTIONS]:
        say(f"  line {row['line']}: {row['reason']}", fg="yellow", err=err)
    if rejected_count > SHOWN_REJECTIONS:
        say(f"  and {rejected_count - SHOWN_REJECTIONS:,} more rejected; --json lists more", fg="yellow", err=err)
    if answer["dry_run"]:
        _print_reading(answer)


def _print_reading(answer: Item) -> None:
    say(f"  read as {', '.join(filter(None, (answer['format'], answer['encoding'])))}")
    for field, column in answer["columns"].items():
        say(f"  {field} is the column {column}")
    for article in answer["sample"]:
        say()
        for field, value in article.items():
            if value:
                say(f"  {field:>12}  {value}")
