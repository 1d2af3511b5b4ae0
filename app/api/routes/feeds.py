from fastapi import APIRouter

from app.api.access import Admin, AdminCreator, CollectionInPath
from app.api.lists import CSV_REPLY, Listing
from app.services import collections
from app.services.outside import feeds
from app.services.outside.feeds import Feed, FeedEdit, NewFeed
from app.services.paging import Page
from app.services.schema import Id

router = APIRouter(prefix="/collections/{collection}/feeds", tags=["feeds"])


@router.post("", status_code=201)
def create_feed(at: AdminCreator, collection: CollectionInPath, new: NewFeed) -> Feed:
    """It is first polled within seconds. Like an import, the first feed creates the collection."""
    return feeds.create_feed(at.db, collections.find_or_create(at.db, collection), new)


@router.get("", responses=CSV_REPLY)
def list_feeds(at: Admin, listing: Listing) -> Page[Feed]:
    """Each feed with its health."""
    return listing.reply(lambda paging: feeds.list_feeds(at.db, at.collection, paging))


@router.get("/{feed_id}")
def get_feed(at: Admin, feed_id: Id) -> Feed:
    return feeds.get_feed(at.db, at.collection, feed_id)


@router.patch("/{feed_id}")
def edit_feed(at: Admin, feed_id: Id, edit: FeedEdit) -> Feed:
    """Pause or resume it, or change its timing."""
    return feeds.edit_feed(at.db, at.collection, feed_id, edit)


@router.post("/{feed_id}/poll", status_code=202)
def poll_feed(at: Admin, feed_id: Id) -> Feed:
    """Poll it within seconds, whatever its interval or back-off."""
    return feeds.poll_soon(at.db, at.collection, feed_id)


@router.delete("/{feed_id}", status_code=204)
def delete_feed(at: Admin, feed_id: Id) -> None:
    """Its articles stay. To remove them, undo its import."""
    feeds.delete_feed(at.db, at.collection, feed_id)
