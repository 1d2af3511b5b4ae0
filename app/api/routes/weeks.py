from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query

from app.api.access import Reader
from app.api.lists import CSV_REPLY, Days, InSectionOrGaps, Listing
from app.services.results import stories, weeks
from app.services.results.freshness import Results
from app.services.results.stories import Story
from app.services.results.weeks import Pair, Week, WeekName, WeekResults, WeekWords
from app.services.settings import StoryOrder

router = APIRouter(prefix="/collections/{collection}/weeks", tags=["weeks"])

WeekInPath = Annotated[
    WeekName,
    Path(
        description="Any day of the week, `latest` (the last closed week with articles) or `current`.",
        examples=["latest"],
    ),
]
RevisionNumber = Annotated[int | None, Query(ge=1, lt=2**31, description="An earlier revision of a closed week.")]


@router.get("", responses=CSV_REPLY)
def list_weeks(at: Reader, listing: Listing, period: Days) -> Results[Week]:
    """The weeks that have articles, the newest first."""
    return listing.reply(lambda paging: weeks.list_weeks(at.db, at.collection, paging, period))


@router.get("/{day}/stories", responses=CSV_REPLY)
def list_week_stories(
    at: Reader,
    day: WeekInPath,
    listing: Listing,
    section: InSectionOrGaps,
    order: StoryOrder | None = None,
    revision: RevisionNumber = None,
    include_hidden: bool = False,
) -> WeekResults[Story]:
    """The week's top stories."""
    return listing.reply(
        lambda paging: stories.week_stories(at.db, at.collection, day, paging, order, section, revision, include_hidden)
    )


@router.get("/{day}/words", responses=CSV_REPLY)
def list_week_words(
    at: Reader,
    day: WeekInPath,
    listing: Listing,
    revision: RevisionNumber = None,
    order: Literal["mf_ib", "mf", "tf_idf"] = "mf_ib",
) -> WeekWords:
    """The week's words, with the stable distribution that was fitted to their counts."""
    return listing.reply(lambda paging: weeks.week_words(at.db, at.collection, day, paging, revision, order))


@router.get("/{day}/pairs", responses=CSV_REPLY)
def list_week_pairs(
    at: Reader, day: WeekInPath, listing: Listing, revision: RevisionNumber = None
) -> WeekResults[Pair]:
    """Each day's top pairs of words, by 2TF-ib."""
    return listing.reply(lambda paging: weeks.week_pairs(at.db, at.collection, day, paging, revision))
