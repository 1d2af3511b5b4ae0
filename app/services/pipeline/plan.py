"""Which days and weeks are out of date, and what each is made from."""

from collections import defaultdict
from datetime import date
from enum import Enum, auto

from sqlalchemy import Connection, select

from app.analysis.bursts import BASELINE_DAYS, BurstOptions
from app.analysis.ranking import RankingOptions
from app.analysis.words import canonical_word
from app.db.tables import day_counts, days, weeks
from app.services.collections import Collection
from app.services.schema import Period, digest

BACKGROUND_WEEKS, FEWEST_BACKGROUND_WEEKS = 13, 4


class Redo(Enum):
    NONE = auto()
    CHANGED = auto()  # its own articles changed
    OUTDATED = auto()  # or anything else that it is made from: other days, the model, the settings
    ALL = auto()


class Plan:
    """A `basis` is a fingerprint of everything that a result is made from."""

    def __init__(self, db: Connection, collection: Collection) -> None:
        self.db, self.collection = db, collection
        settings = collection.settings
        query = select(*day_counts.c["day", "revision", "digest", "articles"]).order_by(day_counts.c.day)
        self.counts = {row.day: row for row in db.execute(query.where(day_counts.c.collection_id == collection.id))}
        self.days_by_week: defaultdict[date, list[date]] = defaultdict(list)
        for day in self.counts:
            self.days_by_week[settings.week_of(day)].append(day)
        self._weeks_with_articles = [week for week, its in self.days_by_week.items() if self.size(its)]
        self.burst_options = BurstOptions(
            settings.alarm_by, settings.alarm_threshold, settings.s, settings.common_word_cutoff
        )
        bottom_word = settings.bottom_word and canonical_word(settings.bottom_word, collection.dictionary)
        self.ranking_options = RankingOptions(settings.mf_floor, bottom_word, settings.bottom_rank)

    def size(self, some_days: list[date]) -> int:
        return sum(self.counts[day].articles for day in some_days)

    def days_with_articles(self, period: Period) -> list[date]:
        return [day for day, count in self.counts.items() if count.articles and day in period]

    def baseline(self, day: date) -> list[date]:
        return [other for other in Period.before(day, BASELINE_DAYS) if other in self.counts]

    def background(self, week: date) -> list[date]:
        """The 13 weeks before or, where these are too few, the nearest other weeks."""
        window = Period.before(week, 7 * BACKGROUND_WEEKS)
        chosen = [other for other in self._weeks_with_articles if other in window]
        if len(chosen) < FEWEST_BACKGROUND_WEEKS:
            others = [other for other in self._weeks_with_articles if other != week and other not in window]
            chosen += sorted(others, key=lambda other: abs(other - week))[: FEWEST_BACKGROUND_WEEKS - len(chosen)]
        return sorted(chosen)

    def day_basis(self, day: date, model_id: int | None) -> str:
        return digest(self._digests([*self.baseline(day), day]), model_id, self.burst_options)

    def week_basis(self, week: date) -> str:
        counts = [self._digests(self.days_by_week[one]) for one in (week, *self.background(week))]
        return digest(counts, self.ranking_options)

    def week_revision(self, week: date) -> int:
        """A sum, so that it rises whenever one of the days' revisions does."""
        return sum(self.counts[day].revision for day in self.days_by_week[week])

    def due_days(self, redo: Redo, period: Period, model_id: int | None) -> list[date]:
        query = select(*days.c["day", "analysed_revision", "basis"]).where(days.c.collection_id == self.collection.id)
        told = {row.day: row for row in self.db.execute(query)}
        return [
            day
            for day, count in self.counts.items()
            if redo is not Redo.NONE and day in period
            if redo is Redo.ALL
            or told[day].analysed_revision < count.revision
            or (redo is Redo.OUTDATED and told[day].basis != self.day_basis(day, model_id))
        ]

    def due_weeks(self, redo: Redo, period: Period) -> list[date]:
        told = {
            row.week: row for row in self.db.execute(select(weeks).where(weeks.c.collection_id == self.collection.id))
        }
        return [
            week
            for week in self.days_by_week
            if any(day in period for day in Period.week(week))
            if redo is Redo.ALL
            or week not in told
            or told[week].analysed_revision < self.week_revision(week)
            or (redo is Redo.OUTDATED and told[week].basis != self.week_basis(week))
        ]

    def _digests(self, some_days: list[date]) -> list[str]:
        return [self.counts[day].digest for day in some_days if self.counts[day].articles]
