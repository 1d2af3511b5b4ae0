"""Weeks and their revisions, with the second paper's words and pairs."""

from datetime import date, datetime
from typing import Any, Generic, Literal

from pydantic import Field
from sqlalchemy import Connection, Row, Select, select

from app.db.tables import days, stories, week_revisions, weeks
from app.errors import NotFound
from app.services.collections import Collection
from app.services.paging import Paging, T
from app.services.results.freshness import Results, freshness
from app.services.schema import ALL_DAYS, Day, Period, View

WeekName = Day | Literal["latest", "current"]
Revision = Row[*tuple[Any, ...]]


class WeekState(View):
    week: date = Field(description="The week's first day.")
    state: Literal["open", "closed"]
    revision: int = Field(description="0 until the week is analysed.")


class Week(WeekState):
    article_count: int
    pending_articles: int


class WeekResults(WeekState, Results[T], Generic[T]):
    pass


class Word(View):
    rank: int
    word: str
    count: int
    articles: int
    mf: float
    ib: float
    mf_ib: float
    tf_idf: float


class StableFit(View):
    alpha: float
    beta: float
    scale: float
    loc: float
    goodness: float = Field(description="The Kolmogorov-Smirnov distance between the counts and the fit.")


class BottomWord(View):
    rank: int
    count: int
    word: str | None


class CountShare(View):
    count: int
    observed: float
    fitted: float


class WeekWords(WeekResults[Word]):
    stable: StableFit | None = Field(None, description="Null if the week is too small to fit.")
    mf_floor: float | None = None
    bottom: BottomWord | None = None
    distribution: list[CountShare] = Field([], description="The share of words that have each count.")


class Pair(View):
    day: date
    words: list[str]
    articles: int
    two_tf: float
    two_tf_ib: float


def same_week(table: Any) -> Any:
    return (table.c.collection_id == weeks.c.collection_id) & (table.c.week == weeks.c.week)


def current(table: Any) -> Any:
    """Joins a table of revisions to `weeks`, leaving each week's latest."""
    return same_week(table) & (table.c.revision == weeks.c.revision)


def current_stories(collection: Collection, week: date, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = select(*columns).join_from(stories, weeks, current(stories)).order_by(stories.c.position)
    return query.where(weeks.c.collection_id == collection.id, weeks.c.week == week)


def find_revision(
    db: Connection, collection: Collection, week: date, revision: int | None = None, with_words: bool = False
) -> Revision | None:
    """The latest, unless one is named. None if the week is not analysed."""
    columns = [
        "week",
        "revision",
        "run_id",
        "data_through",
        "edits",
        *(("words", "pairs", "fit") if with_words else ()),
    ]
    query = select(weeks.c.closed, *week_revisions.c[*columns]).join_from(
        weeks, week_revisions, same_week(week_revisions)
    )
    query = query.where(week_revisions.c.revision == (weeks.c.revision if revision is None else revision))
    row = db.execute(query.where(weeks.c.collection_id == collection.id, weeks.c.week == week)).first()
    if row is None and revision is not None:
        raise NotFound(f"The week of {week} has no revision {revision}.", code="revision_not_found")
    return row


def _all_weeks(db: Connection, collection: Collection) -> list[Week]:
    told = {row.week: row for row in db.execute(select(weeks).where(weeks.c.collection_id == collection.id))}
    found: dict[date, Week] = {}
    query = select(*days.c["day", "articles", "pending"]).where(
        days.c.collection_id == collection.id, days.c.articles > 0
    )
    for day, articles, pending in db.execute(query.order_by(days.c.day.desc())):
        first = collection.settings.week_of(day)
        if first not in found:
            found[first] = Week(**_state(first, told.get(first)), article_count=0, pending_articles=0)
        found[first].article_count += articles
        found[first].pending_articles += pending
    return list(found.values())


def _state(week: date, told: Revision | None) -> dict[str, Any]:
    return {
        "week": week,
        "state": "closed" if told and told.closed else "open",
        "revision": told.revision if told else 0,
    }


def list_weeks(db: Connection, collection: Collection, paging: Paging, period: Period = ALL_DAYS) -> Results[Week]:
    """The newest first."""
    starts = Period(collection.settings.week_of(period.first), period.last)
    found = [week for week in _all_weeks(db, collection) if week.week in starts]
    page, cursor = paging.cut(found, [week.week for week in found])
    return Results(items=list(page), next_cursor=cursor, **freshness(db, collection, period))


def resolve_week(db: Connection, collection: Collection, name: WeekName) -> date:
    """`latest` falls back on the newest week with articles, and then on the current one."""
    settings = collection.settings
    if name == "latest":
        with_articles = select(days.c.day).where(days.c.collection_id == collection.id, days.c.articles > 0)
        with_articles = with_articles.order_by(days.c.day.desc()).limit(1)
        closed = select(weeks.c.week).where(weeks.c.collection_id == collection.id, weeks.c.closed)
        in_closed = closed.where(days.c.day.between(weeks.c.week, weeks.c.week + 6)).exists()
        return settings.week_of(
            db.scalar(with_articles.where(in_closed)) or db.scalar(with_articles) or settings.today()
        )
    return settings.week_of(settings.today() if name == "current" else name)


def week_fields(db: Connection, collection: Collection, week: date, told: Revision | None) -> dict[str, Any]:
    """The fields of `WeekResults`, but for its page."""
    fields = freshness(db, collection, Period.week(week)) | _state(week, told)
    if told:
        through: datetime | None = told.data_through
        fields |= {"run_id": told.run_id, "data_through": through and through.astimezone(collection.settings.zone)}
        fields["status"] = "updating" if fields["status"] == "not_analysed" else fields["status"]
    elif fields["status"] != "no_articles":
        fields |= {"status": "not_analysed", "run_id": None, "data_through": None}
    return fields


def week_words(
    db: Connection,
    collection: Collection,
    name: WeekName,
    paging: Paging,
    revision: int | None = None,
    order: Literal["mf_ib", "mf", "tf_idf"] = "mf_ib",
) -> WeekWords:
    week = resolve_week(db, collection, name)
    told = find_revision(db, collection, week, revision, with_words=True)
    words = sorted(told.words if told else [], key=lambda word: -word[order])
    page, cursor = paging.cut(list(enumerate(words, 1)), words)
    items = [Word(**word, rank=rank) for rank, word in page]
    return WeekWords(
        items=items, next_cursor=cursor, **(told.fit if told else {}), **week_fields(db, collection, week, told)
    )


def week_pairs(
    db: Connection, collection: Collection, name: WeekName, paging: Paging, revision: int | None = None
) -> WeekResults[Pair]:
    """Each day's top pairs, all together by 2TF-ib."""
    week = resolve_week(db, collection, name)
    told = find_revision(db, collection, week, revision, with_words=True)
    pairs = sorted(told.pairs if told else [], key=lambda pair: -pair["two_tf_ib"])
    page, cursor = paging.cut(pairs, pairs)
    return WeekResults(
        items=[Pair(**pair) for pair in page], next_cursor=cursor, **week_fields(db, collection, week, told)
    )
