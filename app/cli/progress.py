"""Progress on stderr: a bar on a terminal, and elsewhere a line for each stage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from app.cli.terminal import note, plain

Report = Callable[[str, float | None], None]


@contextmanager
def progress() -> Iterator[Report]:
    """Gives `report(stage, share done)`; the share is None when it is not known."""
    console = Console(stderr=True)
    if not console.is_interactive:
        told = set()

        def tell(stage: str, _done: float | None) -> None:
            if stage not in told:
                told.add(stage)
                note(f"{stage}...")

        yield tell
        return

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def draw(stage: str, done: float | None) -> None:
            bar.tasks[0].total = None if done is None else 1  # update() cannot take a total away
            bar.update(task, description=plain(stage), completed=min(done or 0, 0.999))

        yield draw


@contextmanager
def waiting(stage: str) -> Iterator[None]:
    with progress() as report:
        report(stage, None)
        yield
