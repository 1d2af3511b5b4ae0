"""What the services' inputs and outputs have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Any

import orjson
import xxhash
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import ColumnElement

from app.errors import Invalid

FIRST_DAY, LAST_DAY = date(1800, 1, 1), date(2999, 12, 31)
STORABLE = r"^[^\x00]*$"  # PostgreSQL refuses NUL
COLLECTION_NAME = r"^\w[\w.-]*$"
PATTERN_RULES = {
    STORABLE: "it may not hold the character NUL",
    COLLECTION_NAME: "a name is letters, digits and _, with . or - after the first",
}


def _on_the_calendar(day: date) -> date:
    if not FIRST_DAY <= day <= LAST_DAY:
        raise ValueError(f"the day must be from {FIRST_DAY} to {LAST_DAY}")
    return day


Day = Annotated[date, AfterValidator(_on_the_calendar)]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500, pattern=STORABLE)]
ArticleId = Annotated[str, StringConstraints(min_length=1, max_length=2000, pattern=STORABLE)]
CollectionName = Annotated[str, StringConstraints(pattern=COLLECTION_NAME, max_length=64)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


@dataclass(frozen=True)
class Period:
    """The days from `first` to `last`, both included."""

    first: date = FIRST_DAY
    last: date = LAST_DAY

    def __post_init__(self) -> None:
        if self.first > self.last:
            raise Invalid(f"`from` ({self.first}) is after `to` ({self.last}).", field="from")

    @classmethod
    def between(cls, first: date | None, last: date | None) -> "Period":
        return cls(first or FIRST_DAY, last or LAST_DAY)

    @classmethod
    def week(cls, first: date) -> "Period":
        return cls(first, first + timedelta(6))

    @classmethod
    def before(cls, day: date, length: int) -> "Period":
        return cls(day - timedelta(length), day - timedelta(1))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __iter__(self) -> Iterator[date]:
        return map(date.fromordinal, range(self.first.toordinal(), self.last.toordinal() + 1))

    def holds(self, column: ColumnElement[Any]) -> ColumnElement[bool]:
        return column.between(self.first, self.last)


ALL_DAYS = Period()


def digest(*values: Any) -> str:
    """A fingerprint of plain values, the same in every process."""
    return xxhash.xxh3_64_hexdigest(orjson.dumps(values, option=orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS))
