"""Commands that bring articles in, and take a mistaken import back."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import Collection, Columns, DataDir, DateOrder, Files, Json, Limit, TimeZone, connect
from app.cli.terminal import local_time, note, print_json, print_table, say
from app.errors import Invalid

imports = typer.Typer(help="List imports, or undo one.", no_args_is_help=True)


def import_(
    collection: Collection,
    files: Files,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how the files are read, and store nothing.")] = False,
    columns: Columns = None,
    time_zone: TimeZone = None,
    date_order: DateOrder = None,
    restore: Annotated[bool, typer.Option("--restore-deleted", help="Store deleted articles again.")] = False,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """Add articles from files or folders to a collection.

    Running it again doubles nothing. A file that is refused does not stop the others.
    """
    from app.cli.upload import print_import, require_files, upload

    if Path(collection).suffix and Path(collection).is_file():
        raise Invalid(f"{collection} is a file. Name the collection first: wadai import COLLECTION FILE...")
    require_files(files)
    client, answers = connect(), []
    reading = {"columns": columns, "time_zone": time_zone, "date_order": date_order}
    for file in files:
        try:
            answers.append(upload(client, collection, file, dry_run=dry_run, restore_deleted=restore, **reading))
        except Invalid as error:
            note(f"Error: {error.message}")
        else:
            if not as_json:
                print_import(answers[-1])
    if as_json:
        print_json({"items": answers})
    if len(answers) < len(files):
        raise typer.Exit(1)


@imports.command("list")
def list_imports(collection: Collection, limit: Limit = 20, as_json: Json = False, _data_dir: DataDir = None) -> None:
    """List a collection's imports, the newest first."""
    from app.cli.client import path

    listing = connect().listing(path(collection, "imports"), limit)
    if as_json:
        print_json(listing)
        return
    counts = ("created", "updated", "rejected")
    print_table(
        ("id", "when", "file", *counts, "undone"),
        (
            (
                *(row["id"], local_time(row["created_at"]), row["filename"]),
                *(row[name] for name in counts),
                local_time(row["undone_at"]),
            )
            for row in listing["items"]
        ),
    )


@imports.command()
def undo(
    collection: Collection,
    import_id: Annotated[int, typer.Argument(metavar="ID", help="From `wadai imports list`.")],
    _data_dir: DataDir = None,
) -> None:
    """Remove the articles that an import created."""
    from app.cli.client import path

    undone = connect().call("DELETE", path(collection, "imports", import_id))
    say(f"Import {import_id} is undone: {undone['removed']:,} removed.")
