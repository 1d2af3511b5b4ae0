"""A collection's own settings, and its calendar."""

from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, model_validator

from app.services.schema import Input, Name

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
StoryOrder = Literal["score", "paper"]
OWN = "own"

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "topics": 20,
        "alpha": 0.01,
        "alarm_by": "burst",
        "mf_floor": 4.5,
        "story_order": "paper",
    },
}

_zone_names = cache(available_timezones)


def _known_zone(name: str) -> str:
    if name not in _zone_names() or name == "localtime":
        raise ValueError(f"{name!r} is not a time zone; use a name such as Asia/Tokyo or UTC")
    return name


ZoneName = Annotated[str, AfterValidator(_known_zone)]


class CollectionSettings(Input):
    preset: Literal["default", "paper"] = Field(
        "default", description="`paper` puts the two papers' constants in the settings that you leave out."
    )
    time_zone: ZoneName = Field("Asia/Tokyo", description="Where days begin, and the zone of times that name none.")
    week_start: Weekday = Field("sunday", description="The first day of a week.")
    close_after_hours: float = Field(3, ge=0, le=168, description="How long after its end a week closes.")
    auto_retrain: bool = Field(True, description="Whether wadai fits new models by itself.")
    retrain_days: float = Field(7, gt=0, le=3650, description="The age at which a model is fitted again.")
    topic_model: Literal["dtm", "online_lda"] = Field("dtm", description="The kind of topic model.")
    topics: int | None = Field(None, ge=2, le=500, description="K, the number of topics. Null follows the corpus.")
    alpha: float | None = Field(None, ge=0.001, le=10, description="α, the prior on an article's topics.")
    chain_variance: float | None = Field(None, ge=1e-5, le=1, description="How far a topic's words drift in a day.")
    seed: int = Field(0, ge=0, lt=2**31, description="The seed of the fit.")
    alarm_by: Literal["score", "burst"] = Field("score", description="Raise alarms by wadai's score, or by bz.")
    alarm_threshold: float | None = Field(None, gt=0, le=1e6, description="Null takes the measure's own threshold.")
    s: float = Field(2, gt=1, le=100, description="Kleinberg's s: the burst state's rate over the base rate.")
    gamma: float = Field(1, ge=0, le=1000, description="Kleinberg's γ: the cost of entering the burst state.")
    gamma_log_n: bool = Field(False, description="Multiply γ by ln n, as Kleinberg does.")
    common_word_cutoff: float = Field(0.015, gt=0, le=1, description="Words with p0 above this add nothing to bz.")
    mf_floor: float | None = Field(None, ge=0, le=100, description="The least MF that is ranked. Null follows volume.")
    bottom_word: Name | None = Field(None, description="ib's bottom word. Null chooses it by rule.")
    bottom_rank: int | None = Field(None, ge=1, le=10**7, description="ib's bottom word, by its rank.")
    story_order: StoryOrder = Field("score", description="The order of stories where a request names none.")
    own_sources: list[Name] = Field([], max_length=1000, description=f"Your outlets; `{OWN}` names them in filters.")
    source_aliases: dict[Name, Name] = Field({}, max_length=5000, description="Spellings of outlets, to their names.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(preset := given.get("preset"), str):
            return PRESETS.get(preset, {}) | given
        return given

    @model_validator(mode="after")
    def _one_bottom(self) -> "CollectionSettings":
        if self.bottom_word and self.bottom_rank:
            raise ValueError("give bottom_word or bottom_rank, not both")
        return self

    def patched(self, changes: dict[str, Any]) -> "CollectionSettings":
        current = self.model_dump()
        if "preset" in changes:
            for name in {name for preset in PRESETS.values() for name in preset}:
                del current[name]
        return CollectionSettings.model_validate(current | changes)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def today(self) -> date:
        return datetime.now(self.zone).date()

    def week_of(self, day: date) -> date:
        return day - timedelta((day.weekday() - get_args(Weekday).index(self.week_start)) % 7)

    def closing_time(self, week: date) -> datetime:
        return datetime.combine(week + timedelta(7), time(), self.zone) + timedelta(hours=self.close_after_hours)

    def outlet(self, source: str) -> str:
        return self.source_aliases.get(source, source)

    def spellings(self, source: str) -> set[str]:
        """Every stored spelling that a filter on `source` means."""
        names = {self.outlet(name) for name in (self.own_sources if source == OWN and self.own_sources else [source])}
        return names | {alias for alias, name in self.source_aliases.items() if name in names}
