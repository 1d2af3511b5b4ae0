"""A week's stories under every method, from stored results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from operator import attrgetter

from sqlalchemy import Connection

from app.analysis.comparison.agreement import Agreement, agreement, in_top
from app.analysis.comparison.methods import METHODS, OWN
from app.analysis.comparison.types import Grouping
from app.services import articles
from app.services.collections import Collection
from app.services.comparison import groups
from app.services.comparison.bursts import compare_bursts
from app.services.comparison.views import ComparedMethod, ComparedStory, Comparison, Finding, Overlaps, Ranks
from app.services.paging import Paging
from app.services.results.ranking import ranked_weeks
from app.services.results.stories import Story, article_keys, describe
from app.services.results.weeks import WeekName, find_revision, resolve_week, week_fields
from app.services.schema import Period


@dataclass(frozen=True)
class Own:
    """wadai's stories as a reader sees them, the best first, and each one's articles."""

    stories: list[Story]
    keys: list[list[int]]


@dataclass(frozen=True)
class Side:
    """A method's part of the comparison. `agreed` is None if it has no result."""

    method: ComparedMethod
    agreed: Agreement | None = None


def compare_week(db: Connection, collection: Collection, name: WeekName, paging: Paging) -> Comparison:
    """The stories are in the order of wadai's score, with the editor's choices applied."""
    week = resolve_week(db, collection, name)
    ranked = ranked_weeks(db, collection, Period(week, week), "score").get(week, [])
    entries = [entry for entry in ranked if entry.rank]
    own = Own(describe(db, collection, entries), article_keys(db, entries))
    sides = [
        _regrouped(db, collection, week, own, method_name, method)
        if isinstance(method, Grouping)
        else _reordered(own, method_name, method.description)
        for method_name, method in METHODS.items()
    ]
    ranks = [side.agreed.ranks for side in sides if side.agreed]
    page, cursor = paging.cut(range(len(entries)), ([story.id for story in own.stories], ranks))
    burst_measures, burst_days = compare_bursts(db, collection, week)
    return Comparison(
        items=[_compared(own.stories[place], place, sides) for place in page],
        next_cursor=cursor,
        methods=[side.method for side in sides],
        burst_measures=burst_measures,
        burst_days=burst_days,
        **week_fields(db, collection, week, find_revision(db, collection, week)),
    )


def _compared(story: Story, place: int, sides: Sequence[Side]) -> ComparedStory:
    others = [side.agreed.ranks[place] for side in sides if side.agreed and side.method.name != OWN]
    return ComparedStory(
        **story.model_dump(include={"id", "label", "headline", "article_count"}),
        ranks=Ranks(**{side.method.name: side.agreed and side.agreed.ranks[place] for side in sides}),
        overlaps=Overlaps(**{side.method.name: side.agreed and side.agreed.overlaps[place] for side in sides}),
        agreement=sum(in_top(rank) == in_top(story.rank) for rank in others) / len(others),
    )


def _reordered(own: Own, name: str, description: str) -> Side:
    """A figure of 0 means that the story has no word of its own: the method does not find it."""
    figures = list(map(attrgetter(name), own.stories))
    order = sorted((place for place, figure in enumerate(figures) if figure or name == OWN), key=lambda p: -figures[p])
    method = ComparedMethod(name=name, description=description, status="ready", needs_job=False)
    return _side(method, own, [own.keys[place] for place in order], lambda rank, _: _story(own, order[rank - 1], rank))


def _regrouped(db: Connection, collection: Collection, week: date, own: Own, name: str, grouping: Grouping) -> Side:
    method = ComparedMethod(name=name, description=grouping.description, status="ready", needs_job=True)
    advice = f"Start a `compare` job, or run `wadai compare {collection.name} --week {week} --run`."
    stored = groups.find(db, collection, week, name)
    if stored is None:
        method.status, method.note = "missing", f"It has not been run on this week. {advice}"
        return Side(method)
    method.job, enough = stored.job, stored.job.articles >= grouping.fewest_articles
    if stored.basis != groups.present_basis(db, collection, week):
        method.status, method.note = "outdated", f"The week's articles or words have changed since it ran. {advice}"
    elif not enough:
        method.status = "too_few_articles"
        method.note = f"It needs {grouping.fewest_articles} articles, and the week has {stored.job.articles}."
    if not enough:
        return Side(method)
    found = groups.article_keys(db, stored)

    def finding(rank: int, own_rank: int | None) -> Finding:
        number, keys = list(found.items())[rank - 1]
        return Finding(
            story_id=own.stories[own_rank - 1].id if own_rank else None,
            label=groups.label(db, stored, number),
            headline=articles.headlines(db, collection, keys[:1])[keys[0]],
            article_count=len(keys),
            own_rank=own_rank,
            rank=rank,
        )

    return _side(method, own, list(found.values()), finding)


def _side(
    method: ComparedMethod, own: Own, theirs: list[list[int]], finding: Callable[[int, int | None], Finding]
) -> Side:
    agreed = agreement(own.keys, theirs)
    figures = {name: getattr(agreed, name) for name in ("contains", "in_top_ten", "rank_correlation")}
    figures["groups"] = len(theirs)
    figures["only_wadai"] = [_story(own, rank - 1, agreed.ranks[rank - 1]) for rank in agreed.only_ours]
    figures["only_here"] = [finding(rank, own_rank) for rank, own_rank in agreed.only_theirs.items()]
    return Side(method.model_copy(update=figures), agreed)


def _story(own: Own, place: int, rank: int | None) -> Finding:
    story = own.stories[place]
    shown = story.model_dump(include={"label", "headline", "article_count"})
    return Finding(**shown, story_id=story.id, own_rank=story.rank, rank=rank)
