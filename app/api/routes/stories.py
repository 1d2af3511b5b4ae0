from fastapi import APIRouter

from app.api.access import Reader, Writer
from app.api.lists import CSV_REPLY, Days, InSectionOrGaps, Listing
from app.api.routes.weeks import RevisionNumber
from app.services.articles import Article
from app.services.results import editing, stories
from app.services.results.editing import StoryEdit
from app.services.results.freshness import Results
from app.services.results.stories import Story, StoryDetail
from app.services.schema import Id
from app.services.settings import StoryOrder

router = APIRouter(prefix="/collections/{collection}/stories", tags=["stories"])


@router.get("", responses=CSV_REPLY)
def list_top_stories(
    at: Reader,
    listing: Listing,
    period: Days,
    section: InSectionOrGaps,
    order: StoryOrder | None = None,
    thread_id: Id | None = None,
) -> Results[Story]:
    """The top stories of any period, a thread counted once. With `thread_id`: that thread's weeks, in order."""
    return listing.reply(
        lambda paging: stories.top_stories(at.db, at.collection, paging, period, order, section, thread_id)
    )


@router.get("/{story_id}")
def get_story(at: Reader, story_id: Id, revision: RevisionNumber = None) -> StoryDetail:
    return stories.get_story(at.db, at.collection, story_id, revision)


@router.patch("/{story_id}")
def edit_story(at: Writer, story_id: Id, edit: StoryEdit) -> StoryDetail:
    """Hide, relabel or merge a story, or choose its headline. The choice outlasts later runs."""
    return editing.edit_story(at.db, at.collection, story_id, edit)


@router.get("/{story_id}/articles", responses=CSV_REPLY)
def list_story_articles(
    at: Reader, story_id: Id, listing: Listing, revision: RevisionNumber = None
) -> Results[Article]:
    """The headline first, then the most central."""
    return listing.reply(lambda paging: stories.story_articles(at.db, at.collection, story_id, paging, revision))
