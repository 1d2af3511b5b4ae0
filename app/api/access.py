"""What a route is given: a transaction, the caller, and the collection that the caller may open."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from fastapi.concurrency import contextmanager_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection

from app.config import get_settings
from app.errors import TooMany
from app.services import collections, keys
from app.services.collections import Collection
from app.services.keys import Caller, Scope
from app.services.schema import CollectionName
from app.services.transactions import reading, writing

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
CollectionInPath = Annotated[CollectionName, Path(description="The collection's name.", examples=["news"])]


def key_in(credentials: Credentials) -> str | None:
    return credentials.credentials if credentials else None


class RateLimit:
    """Counts each known key's requests in the present second."""

    def __init__(self) -> None:
        self.second = 0
        self.counts: dict[str, int] = {}

    def count(self, key: str) -> None:
        if (second := int(monotonic())) != self.second:
            self.second, self.counts = second, {}
        count = self.counts[key] = self.counts.get(key, 0) + 1
        if count > (limit := get_settings().requests_per_second):
            raise TooMany(f"The limit is {limit} requests a second for each key (WADAI_REQUESTS_PER_SECOND).")


@dataclass(frozen=True)
class Access:
    db: Connection
    caller: Caller


@dataclass(frozen=True)
class CollectionAccess(Access):
    collection: Collection


@asynccontextmanager
async def admitted(
    request: Request,
    key: str | None,
    scope: Scope,
    name: str | None = None,
    load: bool = True,
    identify: Callable[[Connection, str | None], Caller] = keys.authenticate,
) -> AsyncIterator[Any]:
    """A `CollectionAccess` if a collection is named and to be loaded; otherwise an `Access`."""

    @contextmanager
    def admit() -> Iterator[Access]:
        with reading() if request.method in ("GET", "HEAD") else writing() as db:
            caller = identify(db, key)
            request.app.state.rate_limit.count(key)
            caller.require(scope, name)
            yield CollectionAccess(db, caller, collections.find(db, name)) if name and load else Access(db, caller)

    # Waiting for a connection inside a thread could leave no thread for the requests that hold one.
    async with request.app.state.connections, contextmanager_in_threadpool(admit()) as access:
        yield access


def _on_server(scope: Scope) -> Callable[..., AsyncIterator[Access]]:
    async def dependency(request: Request, credentials: Credentials) -> AsyncIterator[Access]:
        async with admitted(request, key_in(credentials), scope) as access:
            yield access

    return dependency


def _on_collection(scope: Scope, load: bool = True) -> Callable[..., AsyncIterator[Access]]:
    async def dependency(
        request: Request, credentials: Credentials, collection: CollectionInPath
    ) -> AsyncIterator[Access]:
        async with admitted(request, key_in(credentials), scope, collection, load) as access:
            yield access

    return dependency


# With scope="function" the commit comes before the reply, so one that fails is an error and not a 200.
ServerReader = Annotated[Access, Depends(_on_server("read"), scope="function")]
ServerWriter = Annotated[Access, Depends(_on_server("write"), scope="function")]
ServerAdmin = Annotated[Access, Depends(_on_server("admin"), scope="function")]
Reader = Annotated[CollectionAccess, Depends(_on_collection("read"), scope="function")]
Writer = Annotated[CollectionAccess, Depends(_on_collection("write"), scope="function")]
Admin = Annotated[CollectionAccess, Depends(_on_collection("admin"), scope="function")]
Creator = Annotated[Access, Depends(_on_collection("write", load=False), scope="function")]
AdminCreator = Annotated[Access, Depends(_on_collection("admin", load=False), scope="function")]
