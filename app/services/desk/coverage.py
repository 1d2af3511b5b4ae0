"""Who covers what: a story's outlets, and the sections that a reader can choose from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import pairwise

from sqlalchemy import Connection, func, select

from app.db.tables import articles, days
from app.services.articles import Article
from app.services.collections import Collection
from app.services.schema import Period
from app.services.settings import OWN

SAMPLED_DAYS, MOST_CHOICES = 14, 300
STRAY_SHARE, LULL = 0.1, timedelta(hours=12)


@dataclass
class OutletCoverage:
    name: str
    ours: bool
    first: Article | None
    daily_counts: Counter[date] = field(default_factory=Counter)


@dataclass(frozen=True)
class SectionChoices:
    categories: list[str]
    outlets: list[str]


def outbreak(times: Sequence[datetime]) -> datetime:
    """When a story broke, from its articles' times in order.

    A story gathers a few like-worded articles from before its event, and they must not pass for the scoop.
    """
    early = times[: int(STRAY_SHARE * len(times)) + 1]
    return max((later for earlier, later in pairwise(early) if later - earlier > LULL), default=times[0])


def by_outlet(collection: Collection, members: Sequence[Article]) -> list[OutletCoverage]:
    """In the order in which they had the story. One that has only strays comes last, with no first article."""
    settings, in_order = collection.settings, sorted(members, key=lambda article: article.published_at)
    ours, start = settings.spellings(OWN), outbreak([article.published_at for article in in_order])
    found: dict[str, OutletCoverage] = {}
    for article in sorted(in_order, key=lambda article: article.published_at < start):
        if article.source:
            name, first = settings.outlet(article.source), article if article.published_at >= start else None
            found.setdefault(name, OutletCoverage(name, name in ours, first)).daily_counts[article.day] += 1
    return list(found.values())


def section_choices(db: Connection, collection: Collection, period: Period) -> SectionChoices:
    """The busiest first, by the period's last days with articles, so that a year costs no more than a fortnight."""
    sampled = select(days.c.day).where(days.c.collection_id == collection.id, days.c.articles > 0)
    sampled = sampled.where(period.holds(days.c.day)).order_by(days.c.day.desc()).limit(SAMPLED_DAYS)
    query = select(articles.c.category, articles.c.source, func.count()).group_by("category", "source")
    query = query.where(articles.c.collection_id == collection.id, articles.c.day.in_(db.scalars(sampled).all()))
    categories: Counter[str] = Counter()
    outlets: Counter[str] = Counter()
    for category, source, count in db.execute(query.order_by("category", "source")):
        categories[category] += count
        outlets[collection.settings.outlet(source)] += count
    return SectionChoices(*([name for name, _ in of.most_common(MOST_CHOICES) if name] for of in (categories, outlets)))
