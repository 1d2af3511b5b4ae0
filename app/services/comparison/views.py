"""What a comparison shows."""

from datetime import date, datetime
from typing import Literal

from pydantic import ConfigDict, Field

from app.services.articles import Headline
from app.services.results.weeks import WeekResults
from app.services.schema import View

MethodStatus = Literal["ready", "outdated", "missing", "too_few_articles"]


class ByMethod(View):
    """A model and not a dict, so that in CSV each method has a column."""

    model_config = ConfigDict(extra="allow")


class Ranks(ByMethod):
    """By method. Null where the method does not find the story, or has no result."""

    __pydantic_extra__: dict[str, int | None] = Field(init=False)


class Overlaps(ByMethod):
    """By method: F1 between the story's articles and its match's. Null where the method has no result."""

    __pydantic_extra__: dict[str, float | None] = Field(init=False)


class ComparedStory(View):
    id: int
    label: str
    headline: Headline
    article_count: int
    ranks: Ranks
    overlaps: Overlaps
    agreement: float = Field(description="The share of other methods that agree on whether it is in the top ten.")


class Finding(View):
    """A story, or another method's group, that is in one top ten and not in the other."""

    story_id: int | None = Field(description="The story itself, or the one that the group matches.")
    label: str
    headline: Headline
    article_count: int
    own_rank: int | None = Field(description="Under wadai's score.")
    rank: int | None = Field(description="Under this method.")


class JobResult(View):
    run_id: int
    model: str
    articles: int
    seconds: float = Field(description="The time that the week took, with any new embeddings.")
    created_at: datetime


class ComparedMethod(View):
    name: str
    description: str
    status: MethodStatus
    note: str | None = Field(None, description="Why it is not ready, and what to do.")
    needs_job: bool = Field(description="Whether its result comes from a `compare` job.")
    job: JobResult | None = None
    groups: int | None = Field(None, description="How many stories or topics it ranks.")
    contains: float | None = Field(None, description="The share of wadai's top ten that it has at any rank.")
    in_top_ten: float | None = Field(None, description="The share of wadai's top ten that is in its own.")
    rank_correlation: float | None = Field(None, description="Spearman's, over all the stories that both rank.")
    only_wadai: list[Finding] = []
    only_here: list[Finding] = []


class ComparedMeasure(View):
    name: str
    description: str
    bursts: int = Field(description="Topics and days of the week on which it finds a burst.")
    shared: int = Field(description="Those on which wadai's score finds one too.")


class BurstingTopic(View):
    topic_id: int
    label: str
    articles: int
    bursting: list[str] = Field(description="The measures that find a burst.")
    figures: dict[str, float] = Field(description="By measure.")


class BurstDay(View):
    day: date
    agree: bool = Field(description="Whether all measures name the same topics.")
    topics: list[BurstingTopic] = Field(description="Those that any measure names, the most agreed first.")


class Comparison(WeekResults[ComparedStory]):
    methods: list[ComparedMethod] = Field(description="The first is wadai's own.")
    burst_measures: list[ComparedMeasure]
    burst_days: list[BurstDay] = Field(description="The week's analysed days.")
