from fastapi import APIRouter

from app.api.problems import documented
from app.services.health import require_ready
from app.services.transactions import reading

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def check_health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz", responses=documented(503))
def check_readiness() -> dict[str, str]:
    """Requests can be served and jobs accepted."""
    with reading() as db:
        require_ready(db)
    return {"status": "ready"}
