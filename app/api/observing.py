"""Times every request for /metrics, and logs those worth a line."""

import logging
import time
from functools import cache
from http import HTTPMethod

import structlog
from prometheus_client import Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.services.metrics import request_seconds

SLOW_SECONDS = 1.0
_METHODS = frozenset(HTTPMethod)

log = structlog.get_logger(__name__)
_is_logged = logging.getLogger(__name__).isEnabledFor  # far cheaper than a record that structlog drops


@cache
def _series(method: str, route: str, status: int) -> Histogram:
    return request_seconds.labels(method, route, status)


class Observing:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, noting_status)
        finally:
            _observe(scope, status, time.perf_counter() - began)


def _observe(scope: Scope, status: int, seconds: float) -> None:
    # Labels come from fixed sets and never from the request's own text, so their number is bounded.
    method = scope["method"] if scope["method"] in _METHODS else "other"
    _series(method, getattr(scope.get("route"), "name", None) or "other", status).observe(seconds)
    routine = method in ("GET", "HEAD") and status < 400 and seconds < SLOW_SECONDS
    level = logging.DEBUG if routine else logging.INFO if status < 500 else logging.WARNING
    if _is_logged(level):
        # No query string: it may hold a feed's token.
        log.log(level, "request", method=method, path=scope["path"][:300], status=status, seconds=round(seconds, 4))
