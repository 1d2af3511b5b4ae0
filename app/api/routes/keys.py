from fastapi import APIRouter

from app.api.access import ServerAdmin
from app.api.lists import CSV_REPLY, Listing
from app.services import keys
from app.services.keys import CreatedKey, Key, NewKey
from app.services.paging import Page
from app.services.schema import Id

router = APIRouter(prefix="/keys", tags=["keys"])


@router.post("", status_code=201)
def create_key(at: ServerAdmin, new: NewKey) -> CreatedKey:
    """The key is shown this once: only its hash is stored."""
    return keys.create_key(at.db, at.caller, new)


@router.get("", responses=CSV_REPLY)
def list_keys(at: ServerAdmin, listing: Listing) -> Page[Key]:
    return listing.reply(lambda paging: keys.list_keys(at.db, at.caller, paging))


@router.delete("/{key_id}", status_code=204)
def revoke_key(at: ServerAdmin, key_id: Id) -> None:
    keys.revoke_key(at.db, at.caller, key_id)
