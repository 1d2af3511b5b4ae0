from typing import Annotated, Any

from fastapi import APIRouter, Body
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from app.api.access import Admin, CollectionInPath, Creator, Reader, ServerReader, Writer
from app.api.lists import CSV_REPLY, Listing
from app.services import collections, configuring
from app.services.collections import CollectionView
from app.services.configuring import Entry, NewEntry
from app.services.paging import Page
from app.services.schema import Id
from app.services.settings import CollectionSettings

router = APIRouter(prefix="/collections", tags=["collections"])


@router.get("", responses=CSV_REPLY)
def list_collections(at: ServerReader, listing: Listing) -> Page[CollectionView]:
    return listing.reply(lambda paging: collections.list_collections(at.db, paging, at.caller.collection))


@router.get("/{collection}")
def get_collection(at: Reader) -> CollectionView:
    return collections.describe(at.db, at.collection)


@router.put("/{collection}")
def put_collection(
    at: Creator, collection: CollectionInPath, settings: CollectionSettings | None = None
) -> CollectionView:
    """Create the collection, or replace its settings. Results that depend on them are made again."""
    found = collections.find_or_create(at.db, collection)
    return configuring.change_settings(at.db, found, lambda _: settings or CollectionSettings())


@router.patch("/{collection}")
def update_collection(
    at: Writer, changes: Annotated[dict[str, Any], Body(examples=[{"topics": 40}])]
) -> CollectionView:
    """Change the settings that the body names."""
    try:
        return configuring.change_settings(at.db, at.collection, lambda settings: settings.patched(changes))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


@router.delete("/{collection}", status_code=204)
def delete_collection(at: Admin) -> None:
    collections.remove(at.db, at.collection)


@router.get("/{collection}/dictionary", responses=CSV_REPLY)
def list_dictionary(at: Reader, listing: Listing) -> Page[Entry]:
    return listing.reply(lambda paging: configuring.list_entries(at.collection, paging))


@router.post("/{collection}/dictionary", status_code=201)
def add_dictionary_entry(at: Writer, entry: NewEntry) -> Entry:
    """The entry takes effect on stored articles too, by an `analyze` job that this call queues."""
    return configuring.add_entry(at.db, at.collection, entry)


@router.delete("/{collection}/dictionary/{entry_id}", status_code=204)
def delete_dictionary_entry(at: Writer, entry_id: Id) -> None:
    configuring.remove_entry(at.db, at.collection, entry_id)
