"""Signing in and out, and choosing a collection."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.errors import Unauthorized
from app.services import collections
from app.services.desk import sessions
from app.services.paging import EVERYTHING
from app.services.schema import CollectionName
from app.services.transactions import writing
from app.web.access import COOKIE, Visitor
from app.web.pages import csv_download, home_of, page, see

router = APIRouter()


@router.get("/sign-in")
def show_sign_in(request: Request) -> Response:
    return page(request, "sign_in.html", refused=False)


@router.post("/sign-in")
def sign_in(request: Request, key: Annotated[str, Form()] = "", next: str = "/") -> Response:
    try:
        with writing() as db:
            token = sessions.sign_in(db, key.strip())
    except Unauthorized:
        return page(request, "sign_in.html", 403, refused=True)
    response = see(next)
    # Behind a proxy only the browser's Origin tells that the connection is encrypted.
    secure = request.headers.get("origin", str(request.base_url)).startswith("https:")
    lifetime = int(sessions.LIFETIME.total_seconds())
    response.set_cookie(COOKIE, token, lifetime, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    with writing() as db:
        sessions.sign_out(db, request.cookies.get(COOKIE, ""))
    response = see("/sign-in")
    response.delete_cookie(COOKIE)
    return response


@router.get("/")
def show_front(at: Visitor) -> Response:
    found = collections.list_collections(at.db, EVERYTHING, at.caller.collection).items
    return see(home_of(found[0].name) if len(found) == 1 else "/collections")


@router.get("/collections")
def show_collections(at: Visitor, request: Request) -> Response:
    listed = partial(collections.list_collections, at.db, only=at.caller.collection)
    return csv_download(request, collections=listed) or page(request, "collections.html", found=listed(EVERYTHING))


@router.post("/collections")
def create_collection(at: Visitor, name: Annotated[CollectionName, Form()]) -> Response:
    at.caller.require("write", name)
    return see(home_of(collections.find_or_create(at.db, name).name))
