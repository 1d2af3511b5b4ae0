"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.cli.environment import set_settings

if TYPE_CHECKING:
    from app.cli.client import Client

HOST, PORT = "127.0.0.1", 8000


def _use_data_dir(path: Path | None) -> None:
    if path:
        set_settings(data_dir=path)


def day(text: str) -> str:
    """2024/3/7 and 2024年3月7日 as the API takes them. Anything else is left for it to judge."""
    parts = re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)日?", text.strip())
    return "{}-{:02}-{:02}".format(*map(int, parts.groups())) if parts else text


# Naming it among a command's parameters is enough: its value goes to the settings.
DataDir = Annotated[
    Path | None, Option("--data-dir", metavar="D", callback=_use_data_dir, help="The server's data directory.")
]
Host = Annotated[str, Option(metavar="H", help="The address to listen on; 0.0.0.0 for all.")]
Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="The port to listen on; 0 for any free one.")]
Collection = Annotated[str, Argument(metavar="COLLECTION", help="The collection's name.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
Limit = Annotated[int, Option("--limit", "-n", metavar="N", min=1, help="How many to show.")]
Week = Annotated[
    str,
    Option(metavar="DAY", parser=day, help="Any day of the week, `current`, or `latest`: the last closed week."),
]
FirstDay = Annotated[str | None, Option("--from", metavar="DAY", parser=day, help="The first day.")]
LastDay = Annotated[str | None, Option("--to", metavar="DAY", parser=day, help="The last day.")]
Source = Annotated[str | None, Option(metavar="NAME", help="Only what this outlet covered.")]
Category = Annotated[str | None, Option(metavar="NAME", help="Only this section.")]
Files = Annotated[list[Path], Argument(metavar="FILE...", help="Files or folders of articles; - is standard input.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=NAME", help="The column that holds a field, as in title=見出し. Repeatable."),
]
TimeZone = Annotated[
    str | None, Option(metavar="ZONE", help="The zone of times that name none. By default the collection's.")
]
DateOrder = Annotated[str | None, Option(metavar="ORDER", help="How to read 03/04/24: ymd, mdy or dmy.")]


def connect() -> "Client":
    """The HTTP client is imported only here, so that `wadai --help` stays quick."""
    from app.cli.client import Client

    return Client.from_settings()
