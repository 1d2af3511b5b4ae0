"""One log format for wadai and its libraries: JSON lines, or plain text on a terminal, and never a secret."""

import logging
import re
import sys
from typing import Any

import structlog
from structlog.typing import EventDict

from app.config import get_settings

HIDDEN = "***"
SECRET_NAME = r"(?:\w*_)?(?:key|token|secret|password|authorization)"
SECRET_FIELD = re.compile(SECRET_NAME, re.IGNORECASE)
SECRET_IN_TEXT = re.compile(
    r"(://[^/:@\s]*:)[^/\s]+(?=@)"
    r"|(\bBearer )[^\s'\"]+"
    rf"|(\b{SECRET_NAME}=)[^&\s'\"]+"
    r"|(\bwadai_|\bwhsec_)[\w+/=-]{24,}",
    re.IGNORECASE,
)


def hide_secrets(text: str) -> str:
    if admin_key := get_settings().admin_key:
        text = text.replace(admin_key, HIDDEN)
    return SECRET_IN_TEXT.sub(lambda match: match[match.lastindex or 0] + HIDDEN, text)


def _hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: HIDDEN if SECRET_FIELD.fullmatch(str(name)) else _hidden(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(item) for item in value]
    return value if value is None or isinstance(value, int | float) else hide_secrets(str(value))


def _without_secrets(_logger: Any, _method: str, event: EventDict) -> EventDict:
    return dict(_hidden(event))


def configure_logs() -> None:
    """Send structlog's and the standard library's records to stderr. Calling it again does no harm."""
    stamp: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamp, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    render: Any = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(ensure_ascii=False)
    )
    handler = logging.StreamHandler(sys.__stderr__)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamp,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                _without_secrets,
                render,
            ],
        )
    )
    level = get_settings().log_level.upper()
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.captureWarnings(True)
    # These log every task, request or compiler pass; httpx would log feeds' and webhooks' whole URLs.
    for library in ("alembic", "celery", "gensim", "httpcore", "httpx", "kombu", "numba", "uvicorn"):
        logging.getLogger(library).setLevel("ERROR" if level == "ERROR" else "WARNING")
