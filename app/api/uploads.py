"""Receiving a file, sent raw or as a form."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.errors import Invalid
from app.services.importing import ImportOptions, ImportReport, import_file

IN_MEMORY_BYTES = 8 << 20


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[tuple[BinaryIO, str | None]]:
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with request.form(max_files=1, max_fields=50) as form:
            files = [value for _, value in form.multi_items() if isinstance(value, UploadFile)]
            if not files:
                raise Invalid("The form holds no file. With curl, use -F file=@NAME.", field="file")
            yield files[0].file, files[0].filename
    else:
        with SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
            async for chunk in request.stream():
                file.write(chunk)
            file.seek(0)
            yield cast(BinaryIO, file), None


async def import_upload(request: Request, collection: str, options: ImportOptions) -> ImportReport:
    """The caller has checked the key. No database connection is held while the bytes arrive."""
    async with _received(request) as (file, filename), request.app.state.importers:
        options = replace(options, filename=options.filename or (filename and filename.replace("\0", "")[:500]))
        return await run_in_threadpool(import_file, collection, file, options)
