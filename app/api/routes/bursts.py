from fastapi import APIRouter

from app.api.access import Reader, Writer
from app.api.lists import CSV_REPLY, Days, InSection, InSectionOrGaps, Listing
from app.services.results import bursts, rising, words
from app.services.results.bursts import Burst, BurstEdit
from app.services.results.freshness import Results
from app.services.results.rising import Rising
from app.services.results.words import WordHistory
from app.services.schema import Id, Name

router = APIRouter(prefix="/collections/{collection}", tags=["bursts"])


@router.get("/bursts", responses=CSV_REPLY)
def list_bursts(
    at: Reader,
    listing: Listing,
    period: Days,
    section: InSection,
    topic_id: Id | None = None,
    include_hidden: bool = False,
) -> Results[Burst]:
    """One item for each alarm, a topic on a day. The newest day first."""
    return listing.reply(
        lambda paging: bursts.list_bursts(at.db, at.collection, paging, period, section, topic_id, include_hidden)
    )


@router.get("/bursts/{burst_id}")
def get_burst(at: Reader, burst_id: Id) -> Burst:
    return bursts.get_burst(at.db, at.collection, burst_id)


@router.patch("/bursts/{burst_id}")
def edit_burst(at: Writer, burst_id: Id, edit: BurstEdit) -> Burst:
    return bursts.edit_burst(at.db, at.collection, burst_id, edit)


@router.get("/words/{word:path}/history", responses=CSV_REPLY)
def get_word_history(at: Reader, word: Name, listing: Listing, period: Days) -> WordHistory:
    """For each day the word's articles, bw and Kleinberg's state; and its burst periods."""
    return listing.reply(lambda paging: words.word_history(at.db, at.collection, word, paging, period))


@router.get("/rising", responses=CSV_REPLY)
def list_rising(at: Reader, listing: Listing, section: InSectionOrGaps) -> Rising:
    """The stories growing fastest in the 24 hours up to the newest article."""
    return listing.reply(lambda paging: rising.rising(at.db, at.collection, paging, section))
