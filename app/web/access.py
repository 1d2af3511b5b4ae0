"""What a page is given: a transaction, and the session's caller and collection. Only pages read the cookie."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import Depends, Request

from app.api.access import Access, CollectionAccess, CollectionInPath, admitted
from app.services.desk.sessions import session_holder
from app.services.keys import Scope

COOKIE = "wadai_session"


@asynccontextmanager
async def signed_in(request: Request, scope: Scope, collection: str | None = None) -> AsyncIterator[Any]:
    """It leaves the caller and the collection in the request's state, for the masthead."""
    async with admitted(request, request.cookies.get(COOKIE), scope, collection, identify=session_holder) as access:
        request.state.caller, request.state.collection = access.caller, collection and access.collection
        yield access


async def _visitor(request: Request) -> AsyncIterator[Access]:
    async with signed_in(request, "read") as access:
        yield access


def _on_collection(scope: Scope) -> Any:
    async def dependency(request: Request, collection: CollectionInPath) -> AsyncIterator[CollectionAccess]:
        async with signed_in(request, scope, collection) as access:
            yield access

    return Depends(dependency, scope="function")


Visitor = Annotated[Access, Depends(_visitor, scope="function")]
Reader = Annotated[CollectionAccess, _on_collection("read")]
Writer = Annotated[CollectionAccess, _on_collection("write")]
Admin = Annotated[CollectionAccess, _on_collection("admin")]
