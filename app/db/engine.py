"""The process's connections to PostgreSQL."""

import os
from functools import cache
from typing import Any

import orjson
from sqlalchemy import Engine, create_engine

from app.config import get_settings

POOL_SIZE = 8


def _dump_json(value: Any) -> str:
    return orjson.dumps(value).decode()


@cache
def get_engine() -> Engine:
    return create_engine(
        get_settings().sqlalchemy_url,
        pool_size=POOL_SIZE,
        max_overflow=POOL_SIZE,
        pool_pre_ping=True,
        hide_parameters=True,
        json_serializer=_dump_json,
        json_deserializer=orjson.loads,
        connect_args={"connect_timeout": 5, "options": "-c timezone=UTC -c jit=off"},
    )


def _forget_parents_connections() -> None:
    if get_engine.cache_info().currsize:
        get_engine().dispose(close=False)


os.register_at_fork(after_in_child=_forget_parents_connections)
