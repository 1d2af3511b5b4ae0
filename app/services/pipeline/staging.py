"""Results that are computed but not yet published."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection, select

from app.db.bulk import among, fetch_binary, upsert
from app.db.tables import staged_results

Record = dict[str, Any]  # a row of a result table, less its ids


class Result(BaseModel):
    kind: ClassVar[str]
    day: date
    revision: int
    basis: str
    data_through: datetime | None = None


class DayResult(Result):
    kind = "day"
    topics: list[Record] = []
    alarms: list[Record] = []


class WeekResult(Result):
    kind = "week"
    stories: list[Record] = []
    words: list[Record] = []
    pairs: list[Record] = []
    fit: Record = {}


R = TypeVar("R", bound=Result)


def stage(db: Connection, run_id: int, result: Result) -> None:
    row = {"job_id": run_id, "kind": result.kind, "day": result.day, "revision": result.revision}
    upsert(db, staged_results, [row | {"result": result.model_dump_json().encode()}])


def revisions(db: Connection, run_id: int, kind: type[Result]) -> dict[date, int]:
    query = select(*staged_results.c["day", "revision"]).where(staged_results.c.job_id == run_id)
    return dict(db.execute(query.where(staged_results.c.kind == kind.kind)).all())


def load(db: Connection, run_id: int, kind: type[R], days: Iterable[date]) -> list[R]:
    query = select(staged_results.c.result).where(staged_results.c.job_id == run_id, staged_results.c.kind == kind.kind)
    rows = fetch_binary(db, query.where(among(staged_results.c.day, days)).order_by(staged_results.c.day))
    return [kind.model_validate_json(result) for (result,) in rows]
