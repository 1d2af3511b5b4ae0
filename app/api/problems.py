"""Errors as RFC 9457 problem documents."""

import json
from errno import ENOSPC
from http import HTTPStatus
from typing import Any

import psycopg
import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import ValidationError
from sqlalchemy.exc import OperationalError, TimeoutError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.errors import Invalid, Unavailable, WadaiError
from app.services.schema import PATTERN_RULES

MEDIA_TYPE = "application/problem+json"
FAULTS_LISTED = 20
_CODES = {404: "not_found", 405: "method_not_allowed", 413: "too_large"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}

log = structlog.get_logger()


def as_wadai_error(error: Exception) -> WadaiError:
    match error:
        case WadaiError():
            return error
        case RequestValidationError() | ValidationError():
            faults = [_fault(fault) for fault in error.errors()[:FAULTS_LISTED]]
            detail = "; ".join(f"{fault['field']}: {fault['reason']}" for fault in faults)
            return Invalid(detail, field=faults[0]["field"], errors=faults)
        case HTTPException():
            known = WadaiError(str(error.detail), code=_CODES.get(error.status_code, "bad_request"))
            known.status = error.status_code
            return known
        case ClientDisconnect():
            return Invalid("The request ended before its body did.")
        case OperationalError() | psycopg.OperationalError() | TimeoutError() | OSError():
            cause = getattr(error, "orig", error)
            log.warning("storage_unavailable", error=type(cause).__name__)
            if isinstance(cause, psycopg.errors.DiskFull) or getattr(cause, "errno", None) == ENOSPC:
                return Unavailable("The server's disk is full. What was acknowledged is kept.", code="disk_full")
            return Unavailable("The database did not answer. Try again.", code="database_unavailable")
    return WadaiError("wadai failed on this request. The server's log has the cause.")


def _fault(fault: Any) -> dict[str, str]:
    place = [str(part) for part in fault["loc"] if not (isinstance(part, str) and "[" in part)]
    if len(place) > 1 and place[0] in ("body", "query", "path"):
        del place[0]
    if fault["type"] == "json_invalid":
        return {"field": "body", "reason": f"not valid JSON at character {place[0]}"}
    reason = PATTERN_RULES.get(fault.get("ctx", {}).get("pattern")) or fault["msg"].removeprefix("Value error, ")
    return {"field": ".".join(place) or "body", "reason": reason}


def problem_response(error: Exception) -> Response:
    known = as_wadai_error(error)
    title = HTTPStatus(known.status).phrase
    problem = {"type": "about:blank", "title": title, "status": known.status, "code": known.code}
    headers = {**_HEADERS.get(known.status, {}), **(getattr(error, "headers", None) or {})}
    # The standard library's encoder, because it can echo a lone surrogate from the request.
    body = json.dumps(problem | {"detail": known.message} | known.details, ensure_ascii=False)
    return Response(body.encode(errors="replace"), known.status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        return problem_response(error)

    expected = (WadaiError, RequestValidationError, HTTPException, ClientDisconnect, OSError)
    for kind in (*expected, OperationalError, psycopg.OperationalError, TimeoutError, Exception):
        app.add_exception_handler(kind, handle)
