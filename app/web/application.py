"""The API with the dashboard."""

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from app.api.application import create_api
from app.web.errors import error_page
from app.web.guard import Guard
from app.web.routes import (
    analysis,
    comparison,
    configuring,
    entrance,
    importing,
    keys,
    now,
    outside,
    stories,
    topics,
    weeks,
    words,
)

PAGES = [entrance, now, weeks, comparison, stories, topics, words, importing, outside, configuring, analysis, keys]


def _create_dashboard(api: FastAPI) -> FastAPI:
    dashboard = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(api.exception_handlers, error_page))
    dashboard.state = api.state
    for module in PAGES:
        dashboard.include_router(module.router)
    dashboard.mount("/static", StaticFiles(packages=[("app.web", "static")]))
    dashboard.add_middleware(Guard)
    return dashboard


def create_app() -> FastAPI:
    """The dashboard is an application of its own, with its own errors and headers. It gets what the API has not."""
    api = create_api()
    dashboard, not_found = _create_dashboard(api), api.router.default

    async def the_rest(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and scope["path"].split("/")[1:2] != ["v1"]
        await (dashboard if is_page else not_found)(scope, receive, send)

    api.router.default = the_rest
    return api
