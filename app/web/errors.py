"""Errors as pages."""

from urllib.parse import urlencode

from fastapi import Request, Response

from app.api import problems
from app.web.pages import here, page, see


async def error_page(request: Request, error: Exception) -> Response:
    known = problems.as_wadai_error(error)
    if known.status == 401:
        is_deep_link = request.method == "GET" and here(request) != "/"
        return see("/sign-in?" + urlencode({"next": here(request)}) if is_deep_link else "/sign-in")
    return page(request, "error.html", status=known.status, error=known)
