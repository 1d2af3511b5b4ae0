"""Admin: the dictionary and the desk's settings."""

import re
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BeforeValidator

from app.services import configuring
from app.services.configuring import NewEntry
from app.services.paging import Paging
from app.services.schema import Id, Input, Name
from app.services.settings import StoryOrder, Weekday, ZoneName
from app.web.access import Reader, Writer
from app.web.forms import Fields
from app.web.pages import csv_download, home_of, page, see

router = APIRouter(prefix="/collections/{collection}/admin")


def _lines(text: str | None) -> list[str]:
    return [line for line in (text or "").splitlines() if line.strip()]


def _aliases(text: str | None) -> dict[str, str]:
    pairs = [re.split("[=＝]", line, maxsplit=1) for line in _lines(text)]
    if lone := [pair[0] for pair in pairs if len(pair) < 2]:
        raise ValueError(f"write {lone[0]!r} as SPELLING = NAME")
    return dict(pairs)


class SettingsForm(Input):
    own_sources: Annotated[list[Name], BeforeValidator(_lines)]
    source_aliases: Annotated[dict[Name, Name], BeforeValidator(_aliases)]
    time_zone: ZoneName
    week_start: Weekday
    story_order: StoryOrder
    auto_retrain: bool = False


@router.get("/dictionary")
def show_dictionary(at: Reader, request: Request, cursor: str | None = None) -> Response:
    entries = partial(configuring.list_entries, at.collection)
    return csv_download(request, dictionary=entries) or page(
        request, "admin/dictionary.html", entries=entries(Paging(500, cursor))
    )


@router.post("/dictionary")
def add_entry(fields: Fields, at: Writer) -> Response:
    configuring.add_entry(at.db, at.collection, fields.to(NewEntry))
    return see(f"{home_of(at.collection.name)}/admin/dictionary")


@router.post("/dictionary/{entry_id}/delete")
def delete_entry(at: Writer, entry_id: Id) -> Response:
    configuring.remove_entry(at.db, at.collection, entry_id)
    return see(f"{home_of(at.collection.name)}/admin/dictionary")


@router.get("/settings")
def show_settings(at: Reader, request: Request) -> Response:
    return page(request, "admin/settings.html", settings=at.collection.settings)


@router.post("/settings")
def change_settings(fields: Fields, at: Writer) -> Response:
    changes = fields.to(SettingsForm).model_dump()
    configuring.change_settings(at.db, at.collection, lambda settings: settings.patched(changes))
    return see(f"{home_of(at.collection.name)}/admin/settings?saved=1")
