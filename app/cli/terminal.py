"""Printing. Whatever articles and names hold, it is shown as text and never steers the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import typer

# Control characters, line separators, and the marks that reverse the direction of text.
UNSAFE = "\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"


def plain(value: object) -> str:
    return re.sub(f"[{UNSAFE}]+", " ", str(value))


def say(text: str = "", **style: Any) -> None:
    typer.secho(plain(text), **style)


def note(text: str) -> None:
    """A remark for the person, kept out of the output that a program reads."""
    say(text, err=True)


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    escaped = re.sub(f"(?!\n)[{UNSAFE}]", lambda match: f"\\u{ord(match[0]):04x}", text)
    typer.echo(escaped.encode(errors="backslashreplace"))


def print_document(text: str) -> None:
    if sys.stdout.isatty():
        typer.echo("\n".join(map(plain, text.splitlines())))
    else:
        typer.echo(text.encode(), nl=False)


def print_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Columns line up by their width on screen, where a Japanese character takes two cells. Nothing is cut off."""
    from rich.cells import cell_len

    lines = [list(headings), *(["-" if cell is None else plain(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        say("  ".join(cells).rstrip(), bold=number == 0)


def local_time(moment: str | None) -> str | None:
    return moment and f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
