"""How up to date a period's results are."""

from datetime import datetime
from typing import Any, Generic, Literal

from pydantic import Field
from sqlalchemy import Connection, bindparam, func, select

from app.db.tables import days
from app.services.collections import Collection
from app.services.paging import Page, T
from app.services.schema import ALL_DAYS, Period, View

Status = Literal["no_articles", "not_analysed", "updating", "ready"]


class Freshness(View):
    status: Status = Field(description="Only under `ready` does an empty list mean that nothing happened.")
    run_id: int | None = Field(description="The latest job that made any of these results.")
    data_through: datetime | None = Field(description="The time of the newest article that was used.")
    pending_articles: int = Field(description="Articles of this period that the results do not reflect yet.")


class Results(Freshness, Page[T], Generic[T]):
    pass


_SUMMARY = select(
    func.coalesce(func.sum(days.c.articles), 0).label("articles"),
    func.coalesce(func.sum(days.c.pending), 0).label("pending"),
    func.bool_or(days.c.revision > days.c.analysed_revision).label("behind"),
    func.max(days.c.run_id).label("run_id"),
    func.max(days.c.data_through).label("data_through"),
).where(days.c.collection_id == bindparam("collection"), days.c.day.between(bindparam("first"), bindparam("last")))


def freshness(db: Connection, collection: Collection, period: Period = ALL_DAYS) -> dict[str, Any]:
    """The fields of `Freshness`."""
    row = db.execute(_SUMMARY, {"collection": collection.id, "first": period.first, "last": period.last}).one()
    status = "ready"
    if not row.articles:
        status = "no_articles"
    elif row.behind:
        status = "not_analysed" if row.run_id is None else "updating"
    return {
        "status": status,
        "run_id": row.run_id,
        "data_through": row.data_through and row.data_through.astimezone(collection.settings.zone),
        "pending_articles": row.pending,
    }
