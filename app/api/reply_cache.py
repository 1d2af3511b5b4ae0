"""Answering a repeated read from memory. Every hit is checked against the database, so none is ever stale."""

import asyncio
import re
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.problems import problem_response
from app.errors import TooMany
from app.services.transactions import reading
from app.services.versions import Version, read_versions

CAPACITY_BYTES, LARGEST_REPLY = 64 << 20, 2 << 20
ENTRY_BYTES = 2000  # what an entry costs beside its body
LIFE_SECONDS = 10  # `current` and `rising` also depend on the clock
_RESULTS = re.compile(r"/v1/collections/([^/]+)/(?:articles|topics|days|bursts|words|rising|weeks|stories)(?:/.*)?")


@dataclass(frozen=True)
class Reply:
    version: Version
    expires: float
    route: Any
    start: Message
    body: Message

    @property
    def size(self) -> int:
        return len(self.body["body"]) + ENTRY_BYTES


class Versions:
    """Requests that wait together share one query, which always begins after they arrived."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.next: asyncio.Task[dict[str, Version]] | None = None

    async def now(self) -> dict[str, Version]:
        self.next = self.next or asyncio.create_task(self._read())
        return await asyncio.shield(self.next)

    async def _read(self) -> dict[str, Version]:
        def read() -> dict[str, Version]:
            with reading() as db:
                return read_versions(db)

        async with self.turn:
            self.next = None
            try:
                return await run_in_threadpool(read)
            except SQLAlchemyError:
                return {}  # the route will report it


class ReplyCache:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.versions = Versions()
        self.replies: OrderedDict[tuple[Any, ...], Reply] = OrderedDict()
        self.making: dict[tuple[Any, ...], asyncio.Event] = {}
        self.bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        named = scope["type"] == "http" and scope["method"] == "GET" and _RESULTS.fullmatch(scope["path"])
        if not named or (version := (await self.versions.now()).get(named[1])) is None:
            return await self.app(scope, receive, send)

        headers = Headers(scope=scope)
        authorization = headers.get("authorization", "")
        request = (authorization, scope["path"], scope["query_string"], headers.get("accept-language"))
        if under_way := self.making.get(request):
            await under_way.wait()
        reply = self.replies.get(request)
        if reply is None or reply.version != version or reply.expires < time.monotonic():
            return await self._make(request, version, scope, receive, send)

        scope["route"] = reply.route
        try:
            scope["app"].state.rate_limit.count(authorization.partition(" ")[2].strip())
        except TooMany as error:
            return await problem_response(error)(scope, receive, send)
        await send(reply.start)
        return await send(reply.body)

    async def _make(
        self, request: tuple[Any, ...], version: Version, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """`version` was read before the route's snapshot, so a reply is never kept under a later one than its own."""
        made = self.making.setdefault(request, asyncio.Event())
        starts: list[Message] = []

        def wake_others() -> None:
            made.set()
            if self.making.get(request) is made:
                del self.making[request]

        async def keeping(message: Message) -> None:
            if message["type"] == "http.response.start":
                starts.append(message)
            elif starts:
                start = starts.pop()
                if start["status"] == 200 and not message.get("more_body") and len(message["body"]) <= LARGEST_REPLY:
                    self._keep(request, Reply(version, time.monotonic() + LIFE_SECONDS, scope["route"], start, message))
                wake_others()
            await send(message)

        try:
            await self.app(scope, receive, keeping)
        finally:
            wake_others()

    def _keep(self, request: tuple[Any, ...], reply: Reply) -> None:
        if replaced := self.replies.pop(request, None):
            self.bytes -= replaced.size
        self.replies[request] = reply
        self.bytes += reply.size
        while self.bytes > CAPACITY_BYTES:
            self.bytes -= self.replies.popitem(last=False)[1].size
