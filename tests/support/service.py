"""The application in the test's own process, on a real database. Jobs run when the test says so."""

import json
import os
from contextlib import contextmanager
from datetime import date
from unittest.mock import patch

from fastapi.testclient import TestClient
from sqlalchemy import text

from app.cli.demo_news import demo_articles, planted_events
from app.config import get_settings
from app.db.engine import get_engine
from app.services.jobs import bell

ADMIN_KEY = "a-fictional-admin-key-for-tests"
NEWS = "/v1/collections/news"
LAST_DAY, DAYS = date(2024, 3, 2), 28  # four whole weeks
WEEKS = ["2024-02-04", "2024-02-11", "2024-02-18", "2024-02-25"]


def _forget_settings():
    if get_engine.cache_info().currsize:
        get_engine().dispose()
    for cached in (get_settings, get_engine, bell.celery_app):
        cached.cache_clear()


@contextmanager
def use_settings(**settings):
    with patch.dict(os.environ, {f"WADAI_{name.upper()}": str(value) for name, value in settings.items()}):
        _forget_settings()
        try:
            yield
        finally:
            _forget_settings()


class Service:
    """In a path, `~` stands for the collection `news`."""

    articles = demo_articles(LAST_DAY, days=DAYS, per_day=30)
    events = planted_events(LAST_DAY, days=DAYS)

    def __init__(self, http, database_url):
        self.http, self.database_url = http, database_url

    @classmethod
    @contextmanager
    def running(cls, database_url):
        from app.web.application import create_app

        with (
            use_settings(database_url=database_url, admin_key=ADMIN_KEY),
            patch.object(bell, "ring"),  # no worker is listening
            TestClient(create_app(), headers={"Authorization": f"Bearer {ADMIN_KEY}"}) as http,
        ):
            yield cls(http, database_url)

    def request(self, method, path, key=None, **options):
        headers = options.pop("headers", {}) | ({"Authorization": f"Bearer {key}"} if key else {})
        return self.http.request(method, path.replace("~", NEWS), headers=headers, **options)

    def call(self, method, path, body=None, **params):
        reply = self.request(method, path, json=body, params=params or None)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def items(self, path, **params):
        """Every item of a list."""
        page = self.get(path, **{"limit": 1000} | params)
        return page["items"] + (
            self.items(path, **params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        )

    def add(self, articles, collection="news", **params):
        lines = "\n".join(json.dumps(article) for article in articles)
        reply = self.request("POST", f"/v1/collections/{collection}/articles", content=lines, params=params)
        assert reply.is_success, reply.text
        return reply.json()

    def new_key(self, scope, collection=None):
        return self.call("POST", "/v1/keys", {"scope": scope, "collection": collection})["key"]

    def sql(self, statement, **params):
        with get_engine().begin() as db:
            result = db.execute(text(statement), params)
            return result.all() if result.returns_rows else None

    def step(self):
        """Run the most urgent job, even one that is waiting out a delay. False if there is none."""
        from app.services.jobs.runner import run_next
        from app.services.work import HANDLERS

        self.sql("UPDATE jobs SET not_before = now() WHERE not_before > now()")
        return run_next(HANDLERS)

    def work(self):
        """Run jobs until none waits. None may fail."""
        failed = self.sql("SELECT id, error FROM jobs WHERE state = 'failed'")
        while self.step():
            pass
        assert self.sql("SELECT id, error FROM jobs WHERE state = 'failed'") == failed

    def run(self, kind, collection="news", **params):
        job = self.call("POST", f"/v1/collections/{collection}/jobs", {"kind": kind, **params})
        self.work()
        return self.get(f"/v1/jobs/{job['id']}")
