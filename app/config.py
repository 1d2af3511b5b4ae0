"""The settings of a deployment, read from WADAI_* variables. A collection's own settings are in the database."""

import os
from functools import cache
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.errors import Invalid, Unavailable

DRIVER = "postgresql+psycopg"


def default_data_dir() -> Path:
    # Under root PostgreSQL runs as another user, who cannot enter root's home.
    if os.geteuid() == 0:
        return Path("/var/lib/wadai")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "wadai"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WADAI_", env_ignore_empty=True, str_strip_whitespace=True, frozen=True
    )

    database_url: str | None = Field(
        None,
        repr=False,
        description="A PostgreSQL 15 or later to use, as `postgresql://USER:PASSWORD@HOST/DATABASE`.",
        json_schema_extra={"unset": "wadai runs its own"},
    )
    broker_url: str | None = Field(
        None,
        repr=False,
        description="Celery's broker, such as `redis://HOST:6379/0`.",
        json_schema_extra={"unset": "the database"},
    )
    admin_key: str | None = Field(
        None,
        repr=False,
        description="A key that the API accepts as admin, beside those stored in the database.",
        json_schema_extra={"unset": "`wadai serve` makes one"},
    )
    data_dir: Path = Field(
        default_factory=default_data_dir,
        description="Where the embedded database, its backups, the admin key and the server's address are kept.",
        json_schema_extra={"unset": "`~/.local/share/wadai`; for root, `/var/lib/wadai`"},
    )
    pg_bin: Path | None = Field(
        None,
        description="The folder that holds `initdb` and `postgres`, to run the embedded database without a download.",
        json_schema_extra={"unset": "PostgreSQL 17 from conda-forge"},
    )
    url: str | None = Field(
        None,
        description="The server that commands such as `wadai top` call.",
        json_schema_extra={"unset": "the one that runs on the data directory"},
    )
    key: str | None = Field(
        None,
        repr=False,
        description="The key that those commands send.",
        json_schema_extra={"unset": "the admin key"},
    )
    worker_processes: int = Field(
        default_factory=lambda: min(max(cores(), 2), 4),
        ge=1,
        description="How many jobs a worker runs at once.",
        json_schema_extra={"unset": "the cores, at least 2 and at most 4"},
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least severity logged.")
    requests_per_second: int = Field(5000, ge=1, description="For each key and API process. Past it: 429.")
    max_waiting_jobs: int = Field(100, ge=1, description="How many jobs may wait. Past it: 429.")
    job_timeout_seconds: float = Field(
        60, gt=0, description="How long a running job may miss its heartbeat before another worker takes it over."
    )
    tick_seconds: float = Field(1.0, gt=0, description="How often the scheduler looks for work that is due.")
    allowed_networks: Annotated[list[IPv4Network | IPv6Network], NoDecode] = Field(
        default_factory=list,
        description="Private ranges that feeds and webhooks may reach, such as `10.1.0.0/16,192.168.5.7`.",
        json_schema_extra={"unset": "public addresses only"},
    )
    embedding_model: str = Field(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        description="For BERTopic, on workers: a sentence-transformers model's name on Hugging Face, or its folder.",
    )

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: str | None) -> str | None:
        if url and not url.startswith(("postgres://", "postgresql://", f"{DRIVER}://")):
            raise ValueError("it must start with postgresql://")
        return url

    @field_validator("broker_url")
    @classmethod
    def _is_url(cls, url: str | None) -> str | None:
        if url and "://" not in url:
            raise ValueError("it must look like redis://HOST:6379/0")
        return url

    @field_validator("admin_key", "key")
    @classmethod
    def _fits_a_header(cls, key: str | None) -> str | None:
        if key is not None and not (key and key.isascii() and key.isprintable()):
            raise ValueError("a key is made of ASCII letters, digits and signs")
        return key

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("allowed_networks", mode="before")
    @classmethod
    def _split(cls, networks: Any) -> Any:
        return networks.replace(",", " ").split() if isinstance(networks, str) else networks

    @property
    def sqlalchemy_url(self) -> str:
        if self.database_url is None:
            raise Unavailable("Set WADAI_DATABASE_URL, or use `wadai serve`, which runs a database of its own.")
        return f"{DRIVER}://{self.database_url.partition('://')[2]}"

    @property
    def celery_broker_url(self) -> str:
        return self.broker_url or f"sqla+{self.sqlalchemy_url}"


@cache
def get_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # The value is left out: it may hold a password.
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        raise Invalid(f"WADAI_{str(fault['loc'][0]).upper()} is not usable: {reason}.") from None
