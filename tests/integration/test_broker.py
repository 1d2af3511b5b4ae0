import subprocess
import sys

import psycopg

from app.cli.database import upgrade_schema
from tests.support.service import use_settings

RING_WHEN_TOLD = """
from app.services.jobs import bell
bell.celery_app().finalize()
print(flush=True)
input()
bell.ring()
"""


def test_processes_that_start_together_on_a_new_database_all_reach_the_broker(new_database):
    url = new_database()
    with use_settings(database_url=url):
        upgrade_schema(None)
        with psycopg.connect(url) as db:
            assert db.execute("SELECT name FROM kombu_queue").fetchall() == [("celery",)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        ringers = [subprocess.Popen([sys.executable, "-c", RING_WHEN_TOLD], **pipes) for _ in range(4)]
    for ringer in ringers:
        ringer.stdout.readline()
    for ringer in ringers:
        print(file=ringer.stdin, flush=True)

    assert [ringer.communicate(timeout=60)[0] for ringer in ringers] == [""] * 4
    with psycopg.connect(url) as db:
        assert db.execute("SELECT count(*) FROM kombu_message").fetchone() == (4,)
