"""The HTTP API."""

from asyncio import Semaphore
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api import openapi, problems
from app.api.access import RateLimit
from app.api.middleware import Bodies, ETags
from app.api.observing import Observing
from app.api.reply_cache import ReplyCache
from app.api.routes import (
    articles,
    bursts,
    collections,
    comparison,
    feeds,
    health,
    imports,
    jobs,
    keys,
    models,
    reports,
    stories,
    topics,
    webhooks,
    weeks,
)
from app.db.engine import POOL_SIZE

RESOURCES = [collections, articles, imports, jobs, models, topics, bursts, weeks, stories]
RESOURCES += [reports, comparison, feeds, webhooks, keys]
DESCRIPTION = """
Topic bursts and weekly top stories from a stream of Japanese news.

Send `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents with a stable `code`.
"""


def create_api() -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="wadai",
        version=version("wadai"),
        description=DESCRIPTION,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.connections = Semaphore(POOL_SIZE)
    app.state.importers = Semaphore(POOL_SIZE // 2)
    app.state.rate_limit = RateLimit()
    app.include_router(health.router)
    for resource in RESOURCES:
        app.include_router(resource.router, prefix="/v1", responses=openapi.errors(*openapi.ERROR_CODES))
    problems.install(app)
    app.add_middleware(ReplyCache)
    app.add_middleware(ETags)
    app.add_middleware(Bodies)
    app.add_middleware(Observing)

    generate = app.openapi
    app.openapi = cache(lambda: openapi.complete(generate()))  # type: ignore[method-assign]
    return app
