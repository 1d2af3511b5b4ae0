"""Admitting a caller who holds something other than a key: a feed token, or the dashboard's cookie."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from fastapi import Request
from fastapi.concurrency import contextmanager_in_threadpool
from sqlalchemy import Connection

from app.api.access import Access, CollectionAccess
from app.services import collections
from app.services.keys import Caller, Scope
from app.services.transactions import reading, writing


@asynccontextmanager
async def admitted_by(
    identify: Callable[[Connection, str | None], Caller],
    request: Request,
    key: str | None,
    scope: Scope,
    name: str | None = None,
    load: bool = True,
) -> AsyncIterator[Any]:
    @contextmanager
    def admit() -> Iterator[Access]:
        with reading() if request.method in ("GET", "HEAD") else writing() as db:
            caller = identify(db, key)
            request.app.state.rate_limit.count(key)
            caller.require(scope, name)
            yield CollectionAccess(db, caller, collections.find(db, name)) if name and load else Access(db, caller)

    async with request.app.state.connections, contextmanager_in_threadpool(admit()) as access:
        yield access
