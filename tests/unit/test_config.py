import json
import os
import subprocess
import sys
from ipaddress import ip_network
from pathlib import Path

import pytest

from app.config import get_settings
from app.errors import Invalid, Unavailable
from tests.support.server import environment
from tests.support.settings_page import settings_page


@pytest.fixture
def settings_from(monkeypatch):
    for name in [name for name in os.environ if name.startswith("WADAI_")]:
        monkeypatch.delenv(name)

    def read(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"WADAI_{name.upper()}", value)
        return get_settings.__wrapped__()

    return read


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_every_usual_scheme_reaches_psycopg_and_the_broker(settings_from, scheme):
    settings = settings_from(database_url=f"{scheme}://ann:p%40ss@db/news")
    assert settings.sqlalchemy_url == "postgresql+psycopg://ann:p%40ss@db/news"
    assert settings.celery_broker_url == "sqla+postgresql+psycopg://ann:p%40ss@db/news"
    assert "p%40ss" not in repr(settings)


def test_a_named_broker_is_used(settings_from):
    assert settings_from(broker_url="redis://queue/0").celery_broker_url == "redis://queue/0"


def test_empty_variables_count_as_unset(settings_from):
    settings = settings_from(database_url="", admin_key="", worker_processes="")
    assert settings.admin_key is None
    assert 2 <= settings.worker_processes <= 4
    with pytest.raises(Unavailable, match="WADAI_DATABASE_URL"):
        _ = settings.sqlalchemy_url


def test_values_are_taken_as_people_write_them(settings_from):
    settings = settings_from(allowed_networks="10.1.0.0/16, 192.168.5.7 fd00::/8", log_level="DEBUG", key="abc\r\n")
    assert settings.allowed_networks == [ip_network(n) for n in ("10.1.0.0/16", "192.168.5.7/32", "fd00::/8")]
    assert (settings.log_level, settings.key) == ("debug", "abc")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("database_url", "mysql://ann:hunter2@db/news"),
        ("broker_url", "hunter2@queue:6379"),
        ("worker_processes", "0"),
        ("allowed_networks", "intranet"),
        ("admin_key", "ひみつhunter2"),
        ("admin_key", "  "),
    ],
)
def test_a_bad_value_is_refused_by_name_and_not_repeated(settings_from, name, value):
    with pytest.raises(Invalid, match=f"WADAI_{name.upper()}") as refusal:
        settings_from(**{name: value})
    assert "hunter2" not in refusal.value.message


def test_the_settings_page_is_current():
    assert (Path(__file__).parents[2] / "docs/settings.md").read_text() == settings_page(), "run `make docs`"


LOGGING = """
import logging, structlog
from app.logs import configure_logs
configure_logs()
configure_logs()
log = structlog.get_logger("app")
log.debug("not shown")
log.info("話題", collection="news", api_key="s3cret", sent={"Authorization": "s3cret"},
         urls=["/feed?token=s3cret&a=1"])
logging.getLogger("celery").error("cannot reach %s", "redis://:s3cret@queue/0 as Bearer s3cret")
try:
    raise ValueError("postgresql://ann:s3c@ret@db/news, the-admin-s3cret, wadai_s3cret" + "x" * 30)
except ValueError:
    log.exception("failed")
"""


def test_logs_are_json_lines_without_secrets():
    env = environment(admin_key="the-admin-s3cret")
    output = subprocess.run([sys.executable, "-c", LOGGING], env=env, capture_output=True, text=True, check=True).stderr
    ours, library, failure = map(json.loads, output.splitlines())
    assert "s3c" not in output
    assert (ours["event"], ours["collection"], ours["urls"]) == ("話題", "news", ["/feed?token=***&a=1"])
    assert (library["level"], library["event"]) == ("error", "cannot reach redis://:***@queue/0 as Bearer ***")
    assert failure["exception"].endswith("ValueError: postgresql://ann:***@db/news, ***, wadai_***")
