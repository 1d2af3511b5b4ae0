"""What applies to every request: a limit on its body, and an ETag on its reply."""

import re

import xxhash
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.problems import problem_response
from app.ingest.limits import MAX_UPLOAD_BYTES, MB, size

MAX_REQUEST_BYTES = 2 * MB
_UPLOAD_PATH = re.compile(r".*/collections/[^/]+/articles/?")


class Bodies:
    """Limits a body's size, and takes the API's for JSON whatever they are called."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        is_upload = _UPLOAD_PATH.fullmatch(scope["path"])
        if not is_upload and scope["path"].startswith("/v1/"):
            # `curl -d` calls JSON a form. That is safe to accept, because no cookie opens the API.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_REQUEST_BYTES
        # FastAPI turns any other exception from reading a body into a 400.
        refusal = HTTPException(413, f"The request's body is over the limit of {size(limit)}.")
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            return await problem_response(refusal)(scope, receive, send)
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        return await self.app(scope, counted, send)


class ETags:
    """The tag is a hash of the body, so it changes only when the answer does. A streamed reply has none."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "GET" or not scope["path"].startswith("/v1/"):
            return await self.app(scope, receive, send)
        held: list[Message] = []

        async def tagging(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:
                return held.append(message)
            if held:
                start = held.pop()
                if not message.get("more_body"):
                    start, message = _tagged(scope, start, message)
                await send(start)
            return await send(message)

        return await self.app(scope, receive, tagging)


def _tagged(scope: Scope, start: Message, body: Message) -> tuple[Message, Message]:
    tag = f'"{xxhash.xxh3_64_hexdigest(body.get("body", b""))}"'
    validators = [(b"etag", tag.encode()), (b"cache-control", b"private, no-cache")]
    known = Headers(scope=scope).get("if-none-match", "")
    if tag in known or known == "*":
        return {**start, "status": 304, "headers": validators}, {**body, "body": b""}
    return {**start, "headers": [*start["headers"], *validators]}, body
