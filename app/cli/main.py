"""The `wadai` command. Its modules import little at the top, so that it starts at once."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from app.cli.commands import admin, articles, compare, results, servers, trials
from app.cli.terminal import note, say
from app.errors import WadaiError

cli = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"wadai {version('wadai')}")
        raise typer.Exit


@cli.callback()
def _wadai(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find what flared up in Japanese news, and each week's top stories. To see it work: wadai demo"""


COMMANDS: tuple[Callable[..., None], ...] = (
    *(trials.demo, trials.analyze, servers.serve, articles.import_),
    *(results.top, results.bursts, results.report, compare.compare, admin.train),
    *(servers.backup, servers.restore, servers.api, servers.worker, servers.scheduler, servers.migrate),
)
for command in COMMANDS:
    cli.command(command.__name__.rstrip("_"))(command)
cli.add_typer(articles.imports, name="imports")
cli.add_typer(admin.jobs, name="jobs")
cli.add_typer(admin.keys, name="keys")


def main() -> None:
    # Imports and batches make many objects and few cycles. At the default of 700, collecting stalls them.
    gc.set_threshold(50_000)
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # httpx's own command, optional and slow to import
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a cp932 terminal cannot show every character
    try:
        cli(prog_name="wadai")
    except WadaiError as error:
        note(f"Error: {error.message}")
        sys.exit(1)
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(1)


if __name__ == "__main__":
    main()
