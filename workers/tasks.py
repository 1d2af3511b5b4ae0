"""The two tasks. Neither carries data: the database says what there is to do."""

from celery.signals import worker_init

from app.services.jobs import bell
from workers.celery import app


def _work() -> None:
    from app.services.work import work

    work()


def _tick() -> None:
    from app.services.schedule import tick

    tick()


app.task(name=bell.WORK)(_work)
app.task(name=bell.TICK)(_tick)


@worker_init.connect  # type: ignore[untyped-decorator]
def _import_before_forking(**_: object) -> None:
    """The pool's processes then share the libraries' memory, and the scheduler never loads them."""
    import app.services.work  # noqa: F401
