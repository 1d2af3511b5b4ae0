"""What applies to every page: forms from other sites are refused, and replies say what a browser may load."""

from urllib.parse import parse_qsl, urlencode

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import Forbidden
from app.web.errors import error_page
from app.web.pages import PAGE_HEADERS


def _from_our_pages(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site to https and to localhost, and Origin with every form. No page can forge either."""
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return headers.get("origin", "").partition("://")[2] == headers.get("host")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in ("GET", "HEAD") and not _from_our_pages(Headers(scope=scope)):
            refusal = Forbidden("This form was not sent from wadai's own pages.", code="cross_site_request")
            response = await error_page(Request(scope), refusal)
            return await response(scope, receive, send)
        # A form sends its empty fields too, and they mean "any".
        scope["query_string"] = urlencode(parse_qsl(scope["query_string"].decode(errors="replace"))).encode()

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in PAGE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        return await self.app(scope, receive, with_headers)
