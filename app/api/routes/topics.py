from fastapi import APIRouter

from app.api.access import Reader, Writer
from app.api.lists import CSV_REPLY, Days, Listing
from app.services.articles import Article
from app.services.results import topics
from app.services.results.freshness import Results
from app.services.results.topics import DayOrder, HistoryDay, RankedTopic, Topic, TopicDetail, TopicEdit
from app.services.schema import Day, Id, Period

router = APIRouter(prefix="/collections/{collection}", tags=["topics"])


@router.get("/topics", responses=CSV_REPLY)
def list_topics(at: Reader, listing: Listing) -> Results[Topic]:
    return listing.reply(lambda paging: topics.list_topics(at.db, at.collection, paging))


@router.get("/topics/{topic_id}")
def get_topic(at: Reader, topic_id: Id, day: Day | None = None) -> TopicDetail:
    """A topic's label and top words, overall or on a day."""
    return topics.get_topic(at.db, at.collection, topic_id, day)


@router.patch("/topics/{topic_id}")
def edit_topic(at: Writer, topic_id: Id, edit: TopicEdit) -> TopicDetail:
    return topics.edit_topic(at.db, at.collection, topic_id, edit)


@router.get("/topics/{topic_id}/history", responses=CSV_REPLY)
def get_topic_history(at: Reader, topic_id: Id, listing: Listing, period: Days) -> Results[HistoryDay]:
    """Day by day, the oldest first. A day without articles is a zero."""
    return listing.reply(lambda paging: topics.history(at.db, at.collection, topic_id, paging, period))


@router.get("/topics/{topic_id}/articles", responses=CSV_REPLY)
def list_topic_articles(
    at: Reader, topic_id: Id, listing: Listing, period: Days, day: Day | None = None
) -> Results[Article]:
    """The articles whose most probable topic this is."""
    days = Period(day, day) if day else period
    return listing.reply(lambda paging: topics.topic_articles(at.db, at.collection, topic_id, paging, days))


@router.get("/days/{day}/topics", responses=CSV_REPLY)
def list_day_topics(at: Reader, day: Day, listing: Listing, order: DayOrder = "score") -> Results[RankedTopic]:
    return listing.reply(lambda paging: topics.day_topics(at.db, at.collection, day, paging, order))
