"""The errors that users are told about. Each has an HTTP status and a stable code."""

from typing import Any


class WadaiError(Exception):
    """`details` become further members of the problem document, such as `field` or `line`."""

    status = 500
    code = "internal_error"

    def __init__(self, message: str, *, code: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.details = details


class Unauthorized(WadaiError):
    status, code = 401, "unauthorized"


class Forbidden(WadaiError):
    status, code = 403, "forbidden"


class NotFound(WadaiError):
    status, code = 404, "not_found"


class Conflict(WadaiError):
    status, code = 409, "conflict"


class Gone(WadaiError):
    status, code = 410, "gone"


class TooLarge(WadaiError):
    status, code = 413, "too_large"


class Invalid(WadaiError):
    status, code = 422, "invalid"


class TooMany(WadaiError):
    status, code = 429, "too_many"


class Unavailable(WadaiError):
    status, code = 503, "unavailable"
