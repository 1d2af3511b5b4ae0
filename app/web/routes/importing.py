"""Importing a file, with a dry run first, and undoing an import."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from app.api.access import CollectionInPath
from app.api.routes.imports import import_options
from app.api.uploads import import_upload
from app.ingest.limits import MAX_UPLOAD_BYTES, size
from app.services import importing
from app.services.importing import ImportOptions
from app.services.paging import Paging
from app.services.schema import Id
from app.web.access import Reader, Writer, signed_in
from app.web.pages import back, csv_download, page

router = APIRouter(prefix="/collections/{collection}")


@router.get("/admin/import")
def show_import(at: Reader, request: Request) -> Response:
    made = partial(importing.list_imports, at.db, at.collection)
    return csv_download(request, imports=made) or page(
        request, "admin/import.html", imports=made(Paging(30)), largest=size(MAX_UPLOAD_BYTES)
    )


@router.post("/articles")
async def import_file(
    request: Request, collection: CollectionInPath, options: Annotated[ImportOptions, Depends(import_options)]
) -> Response:
    async with signed_in(request, "write", collection):
        pass
    return page(request, "admin/imported.html", report=await import_upload(request, collection, options))


@router.post("/admin/imports/{import_id}/undo")
def undo_import(at: Writer, request: Request, import_id: Id) -> Response:
    importing.undo(at.db, at.collection, import_id)
    return back(request)
