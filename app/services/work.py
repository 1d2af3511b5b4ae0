"""What a worker does when it is woken."""

from app.services import schedule
from app.services.comparison import job as comparison
from app.services.jobs import runner
from app.services.jobs.attempt import Handler
from app.services.pipeline import run

HANDLERS: dict[str, Handler] = {**run.HANDLERS, **comparison.HANDLERS}


def work() -> None:
    """Run jobs until none waits. The duties that fall due meanwhile are not left until then."""
    while runner.run_next(HANDLERS):
        schedule.tick()
