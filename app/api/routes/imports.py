from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from app.api.access import CollectionInPath, Credentials, Reader, Writer, admitted, key_in
from app.api.lists import CSV_REPLY, Listing, Text
from app.api.uploads import import_upload
from app.errors import Invalid
from app.ingest.types import FIELDS, DateOrder
from app.services import importing
from app.services.importing import Import, ImportOptions, ImportReport, UndoneImport
from app.services.paging import Page
from app.services.schema import Id
from app.services.settings import ZoneName

router = APIRouter(prefix="/collections/{collection}", tags=["articles"])

_FILE = {"type": "string", "format": "binary"}
_UPLOAD = {
    "requestBody": {
        "required": True,
        "description": "Any supported file, as raw bytes under any content type, or as a form upload.",
        "content": {"application/octet-stream": {"schema": _FILE}},
    }
}


async def import_options(
    dry_run: Annotated[bool, Query(description="Show how the file would be read, and store nothing.")] = False,
    columns: Annotated[list[str] | None, Query(description="`FIELD=NAME`: the column that holds a field.")] = None,
    time_zone: Annotated[ZoneName | None, Query(description="The zone of times that name none.")] = None,
    date_order: Annotated[DateOrder | None, Query(description="How to read dates such as 03/04/2024.")] = None,
    restore_deleted: Annotated[bool, Query(description="Store articles again that were deleted.")] = False,
    filename: Text = None,
) -> ImportOptions:
    named = {field.strip(): name for field, _, name in (column.partition("=") for column in columns or ())}
    if any(field not in FIELDS or not name for field, name in named.items()):
        raise Invalid(f"Give each column as FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}.", field="columns")
    return ImportOptions(filename, time_zone, named, date_order, restore_deleted, dry_run)


async def _may_write(request: Request, credentials: Credentials, collection: CollectionInPath) -> None:
    async with admitted(request, key_in(credentials), "write", collection, load=False):
        pass


@router.post("/articles", openapi_extra=_UPLOAD, dependencies=[Depends(_may_write)])
async def import_articles(
    request: Request, collection: CollectionInPath, options: Annotated[ImportOptions, Depends(import_options)]
) -> ImportReport:
    """Store articles; the first import creates the collection. Good rows are kept, and bad ones named by line."""
    return await import_upload(request, collection, options)


@router.get("/imports", responses=CSV_REPLY)
def list_imports(at: Reader, listing: Listing) -> Page[Import]:
    return listing.reply(lambda paging: importing.list_imports(at.db, at.collection, paging))


@router.delete("/imports/{import_id}")
def undo_import(at: Writer, import_id: Id) -> UndoneImport:
    """Remove the articles that the import created. They can be imported again."""
    return importing.undo(at.db, at.collection, import_id)
