"""Admin: keys, and the tokens of the Atom feed."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.services import keys
from app.services.desk import atom
from app.services.desk.atom import NewAtomToken
from app.services.keys import NewKey
from app.services.paging import EVERYTHING
from app.services.schema import Id
from app.web.access import Admin
from app.web.forms import Fields
from app.web.pages import back, csv_download, home_of, language_of, link, page

router = APIRouter(prefix="/collections/{collection}/admin")


@router.get("/keys")
def show_keys(at: Admin, request: Request) -> Response:
    listed, tokens = partial(keys.list_keys, at.db, at.caller), partial(atom.list_tokens, at.db, at.collection)
    return csv_download(request, keys=listed, tokens=tokens) or page(
        request, "admin/keys.html", keys=listed(EVERYTHING).items, tokens=tokens(EVERYTHING).items
    )


@router.post("/keys")
def create_key(fields: Fields, at: Admin, request: Request) -> Response:
    created = keys.create_key(at.db, at.caller, fields.to(NewKey))
    return page(request, "admin/secret.html", tab="keys", secret=created.key)


@router.post("/keys/{key_id}/revoke")
def revoke_key(at: Admin, request: Request, key_id: Id) -> Response:
    keys.revoke_key(at.db, at.caller, key_id)
    return back(request)


@router.post("/feed-tokens")
def create_feed_token(fields: Fields, at: Admin, request: Request) -> Response:
    created = atom.create_token(at.db, at.collection, fields.to(NewAtomToken))
    feed = f"{request.headers.get('origin', '')}/v1{home_of(at.collection.name)}/feed.atom"
    url = link(feed, token=created.token, lang=language_of(request))
    return page(request, "admin/secret.html", tab="keys", secret=url)


@router.post("/feed-tokens/{token_id}/revoke")
def revoke_feed_token(at: Admin, request: Request, token_id: Id) -> Response:
    atom.revoke_token(at.db, at.collection, token_id)
    return back(request)
