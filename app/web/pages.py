"""Drawing a page, leading to another, and a page's tables as CSV."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial
from typing import Any, cast
from urllib.parse import quote, urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from jinja2 import Environment

from app.api.lists import ListRequest
from app.errors import NotFound
from app.services.desk.language import LanguageCode, preferred_language
from app.services.desk.rendering import new_environment
from app.services.paging import Page, Paging
from app.services.pipeline.requests import scope_for
from app.web import charts

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PAGE_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
SECTION_PARAMETERS = ("category", "source", "without_source")
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")


@cache
def environment(language: LanguageCode) -> Environment:
    templates = new_environment(language, "app.web")
    templates.globals |= {"charts": charts, "days": timedelta, "link": link, "scope_for": scope_for, "place": None}
    return templates


def language_of(request: Request) -> LanguageCode:
    return preferred_language(request.headers.get("accept-language"))


def link(path: str, /, **parameters: Any) -> str:
    """Parameters without a value are left out, and a list repeats its name."""
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


def here(request: Request, **changes: Any) -> str:
    """This page with some parameters changed. A cursor belongs to one list, so it is not kept."""
    kept = {name: request.query_params.getlist(name) for name in request.query_params if name != "cursor"}
    return link(quote(request.scope["path"]), **kept | changes)


def home_of(collection: str) -> str:
    return f"/collections/{quote(collection)}"


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    collection = getattr(request.state, "collection", None)
    html = (
        environment(language_of(request))
        .get_template(template)
        .render(
            values,
            holder=getattr(request.state, "caller", None),
            collection=collection,
            home=collection and home_of(collection.name),
            here=partial(here, request),
            query=request.query_params,
            in_section={name: request.query_params.get(name) for name in SECTION_PARAMETERS},
        )
    )
    headers = PAGE_HEADERS | {"Cache-Control": "no-store"}
    return Response(html.encode(errors="replace"), status, headers, "text/html")


def see(path: str | None) -> Response:
    """Anything but a path on this server leads to the front page."""
    return RedirectResponse(path if path and _LOCAL_PATH.fullmatch(path) else "/", 303)


def back(request: Request, anchor: str = "") -> Response:
    """To the page that sent the form."""
    sender = urlsplit(request.headers.get("referer", ""))
    return see(sender._replace(scheme="", netloc="", fragment=anchor).geturl())


def csv_download(request: Request, **tables: Callable[[Paging], Page[Any]]) -> Response | None:
    """The whole of the table that `?csv=` names, if it names one."""
    if (table := request.query_params.get("csv")) is None:
        return None
    if table not in tables:
        raise NotFound(f"This page has no table {table!r}. It has {', '.join(tables)}.")
    name = "-".join(dict.fromkeys([*request.scope["path"].removeprefix("/collections").split("/")[1:], table]))
    return cast(Response, ListRequest(None, None, True, name).reply(tables[table]))
