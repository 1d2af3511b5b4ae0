from fastapi import APIRouter

from app.api.access import Reader
from app.api.lists import CSV_REPLY, Listing
from app.api.routes.weeks import WeekInPath
from app.services.comparison.views import Comparison
from app.services.comparison.week import compare_week

router = APIRouter(prefix="/collections/{collection}", tags=["comparison"])


@router.get("/weeks/{day}/comparison", responses=CSV_REPLY)
def compare_methods(at: Reader, day: WeekInPath, listing: Listing) -> Comparison:
    """The week's stories with their rank under each method, and its bursts under each measure.

    BERTopic takes part once a `compare` job has run on the week.
    """
    return listing.reply(lambda paging: compare_week(at.db, at.collection, day, paging))
