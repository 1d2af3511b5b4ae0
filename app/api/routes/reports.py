from collections.abc import AsyncIterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response

from app.api.access import Admin, CollectionAccess, CollectionInPath, Credentials, Reader, admitted, key_in
from app.api.lists import CSV_REPLY, InSectionOrGaps, Listing
from app.api.routes.weeks import RevisionNumber, WeekInPath
from app.services import keys
from app.services.desk import atom, report
from app.services.desk.atom import AtomToken, CreatedAtomToken, NewAtomToken
from app.services.desk.language import LanguageCode, preferred_language
from app.services.desk.report import ReportFormat
from app.services.paging import Page
from app.services.schema import Id
from app.services.settings import StoryOrder

router = APIRouter(prefix="/collections/{collection}", tags=["reports"])

REPORT_TYPES = {"html": "text/html", "markdown": "text/markdown"}
ATOM_TYPE = "application/atom+xml"
_BY_LANGUAGE = {"Vary": "Accept-Language"}


def _text_reply(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string"}} for media_type in media_types}}}


async def _language(
    request: Request, lang: Annotated[LanguageCode | None, Query(description="By default Accept-Language's.")] = None
) -> LanguageCode:
    return lang or preferred_language(request.headers.get("accept-language"))


async def _feed_reader(
    request: Request,
    credentials: Credentials,
    collection: CollectionInPath,
    token: Annotated[str | None, Query(description="A feed token, in place of a key.")] = None,
) -> AsyncIterator[CollectionAccess]:
    identify = atom.token_holder if token else keys.authenticate
    async with admitted(request, token or key_in(credentials), "read", collection, identify=identify) as access:
        yield access


InLanguage = Annotated[LanguageCode, Depends(_language)]
FeedReader = Annotated[CollectionAccess, Depends(_feed_reader, scope="function")]


@router.get("/weeks/{day}/report", response_class=Response, responses=_text_reply(*REPORT_TYPES.values()))
def get_week_report(
    at: Reader,
    day: WeekInPath,
    language: InLanguage,
    section: InSectionOrGaps,
    format: ReportFormat = "html",
    order: StoryOrder | None = None,
    revision: RevisionNumber = None,
    limit: Annotated[int, Query(ge=1, le=100, description="The number of stories.")] = report.STORIES,
) -> Response:
    """The week, ready to send: one self-contained HTML file, or Markdown."""
    text = report.week_report(at.db, at.collection, day, format, language, section, order, revision, limit)
    return Response(text, headers=_BY_LANGUAGE, media_type=REPORT_TYPES[format])


@router.get("/feed.atom", response_class=Response, responses=_text_reply(ATOM_TYPE))
def get_atom_feed(at: FeedReader, request: Request, language: InLanguage) -> Response:
    """The latest closed weeks and alarms, for feed readers."""
    path = f"collections/{quote(at.collection.name)}"
    own_url = f"{request.base_url}v1/{path}/feed.atom?{request.url.query}".removesuffix("?")
    text = atom.feed(at.db, at.collection, language, own_url, f"{request.base_url}{path}")
    return Response(text, headers=_BY_LANGUAGE, media_type=ATOM_TYPE)


@router.post("/feed-tokens", status_code=201)
def create_feed_token(at: Admin, new: NewAtomToken | None = None) -> CreatedAtomToken:
    """A token that opens `feed.atom` and nothing else. It is shown this once: only its hash is stored."""
    return atom.create_token(at.db, at.collection, new or NewAtomToken())


@router.get("/feed-tokens", responses=CSV_REPLY)
def list_feed_tokens(at: Admin, listing: Listing) -> Page[AtomToken]:
    return listing.reply(lambda paging: atom.list_tokens(at.db, at.collection, paging))


@router.delete("/feed-tokens/{token_id}", status_code=204)
def revoke_feed_token(at: Admin, token_id: Id) -> None:
    atom.revoke_token(at.db, at.collection, token_id)
