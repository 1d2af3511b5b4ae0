"""Commands that print results."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli.news import print_bursts, print_week
from app.cli.options import Category, Collection, DataDir, FirstDay, Json, LastDay, Limit, Source, Week, connect
from app.cli.terminal import note, print_document, print_json


class Order(StrEnum):
    SCORE = "score"
    PAPER = "paper"


class ReportFormat(StrEnum):
    MARKDOWN = "markdown"
    HTML = "html"


class Language(StrEnum):
    JA = "ja"
    EN = "en"


def top(
    collection: Collection,
    week: Week = "latest",
    limit: Limit = 10,
    order: Annotated[Order | None, Option(help="By default the collection's.")] = None,
    source: Source = None,
    category: Category = None,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """Print a week's top stories."""
    from app.cli.client import path

    stories = path(collection, "weeks", week, "stories")
    listing = connect().listing(stories, limit, order=order and order.value, source=source, category=category)
    (print_json if as_json else print_week)(listing)


def bursts(
    collection: Collection,
    first_day: FirstDay = None,
    last_day: LastDay = None,
    limit: Limit = 30,
    source: Source = None,
    category: Category = None,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """Print what flared up and when, the newest first."""
    from app.cli.client import path

    query = {"from": first_day, "to": last_day, "source": source, "category": category}
    listing = connect().listing(path(collection, "bursts"), limit, **query)
    (print_json if as_json else print_bursts)(listing)
    if listing["more"]:
        note(f"These are the newest {limit}. For more, give --limit or --to.")


def report(
    collection: Collection,
    week: Week = "latest",
    form: Annotated[
        ReportFormat | None, Option("--format", help="By default html for a file named *.html, else markdown.")
    ] = None,
    language: Annotated[Language, Option("--lang", help="The language of its own words.")] = Language.JA,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write it to this file.")] = None,
    _data_dir: DataDir = None,
) -> None:
    """Write a week's report, ready to send."""
    from app.cli.client import path

    named_html = output is not None and output.suffix.lower() in (".html", ".htm")
    form = form or (ReportFormat.HTML if named_html else ReportFormat.MARKDOWN)
    query = {"format": form.value, "lang": language.value}
    response = connect().send("GET", path(collection, "weeks", week, "report"), query)
    if output:
        output.write_bytes(response.content)
        note(f"Wrote {output}.")
    else:
        print_document(response.text)
