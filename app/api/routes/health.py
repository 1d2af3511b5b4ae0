from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api.access import ServerReader
from app.api.openapi import errors
from app.services import metrics
from app.services.health import require_ready
from app.services.transactions import reading

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def check_health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz", responses=errors(503))
def check_readiness() -> dict[str, str]:
    """Requests can be served and jobs accepted."""
    with reading() as db:
        require_ready(db)
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse, responses=errors(401, 429, 503))
def get_metrics(at: ServerReader) -> PlainTextResponse:
    """In Prometheus's text format."""
    return PlainTextResponse(metrics.exposition(at.db, at.caller), media_type=CONTENT_TYPE_PLAIN_0_0_4)
