"""The Celery app of workers and the scheduler."""

from typing import Any

from celery.signals import setup_logging

from app.config import get_settings
from app.logs import configure_logs
from app.services.jobs import bell

app = bell.celery_app()
app.conf.update(
    imports=["workers.tasks"],
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    # A process that has analysed an archive gives its memory back, by being replaced.
    worker_max_memory_per_child=700_000,
    beat_schedule={
        "tick": {"task": bell.TICK, "schedule": get_settings().tick_seconds, "options": {"expires": 10}},
    },
)


@setup_logging.connect  # type: ignore[untyped-decorator]
def _use_our_logs(**_: Any) -> None:
    configure_logs()
