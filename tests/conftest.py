"""A real PostgreSQL, built by the real migrations, and the application in this process."""

import os
from contextlib import contextmanager

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import psycopg
import pytest
from hypothesis import HealthCheck, settings

from tests.support.postgres import database_url, postgres_server
from tests.support.service import Service, use_settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


def _name(url):
    return psycopg.conninfo.conninfo_to_dict(url)["dbname"]


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def new_database(postgres):
    """Makes a database and gives its URL: an empty one, or a copy of another."""
    numbers = iter(range(10**6))

    def create(copy_of=None):
        name = f"test_{next(numbers)}"
        template = _name(copy_of) if copy_of else "template1"
        with psycopg.connect(postgres, autocommit=True) as db:
            db.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [template])
            db.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return database_url(postgres, name)

    return create


@pytest.fixture(scope="session")
def migrated_database(new_database):
    from app.db.migrate import migrate

    url = new_database()
    with use_settings(database_url=url):
        migrate()
    return url


@pytest.fixture(scope="session")
def analysed_database(new_database, migrated_database):
    url = new_database(migrated_database)
    with Service.running(url) as service:
        service.add(service.articles)
        service.run("analyze")
    return url


@contextmanager
def _service_on(url, postgres):
    with Service.running(url) as service:
        yield service
    with psycopg.connect(postgres, autocommit=True) as db:
        db.execute(f"DROP DATABASE {_name(url)} WITH (FORCE)")


@pytest.fixture
def service(postgres, new_database, migrated_database):
    """The service with no collection."""
    with _service_on(new_database(migrated_database), postgres) as service:
        yield service


@pytest.fixture
def news(postgres, new_database, analysed_database):
    """The service with `Service.articles` analysed in the collection `news`. Each test has its own copy."""
    with _service_on(new_database(analysed_database), postgres) as service:
        yield service
