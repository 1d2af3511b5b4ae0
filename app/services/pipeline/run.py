"""A run of the pipeline: words, counts, model, results, publish. Each stage does only what is out of date."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from sqlalchemy import Connection, exists, func, select

from app.db.tables import days, jobs, models
from app.errors import Conflict, Invalid
from app.services import collections
from app.services.collections import Collection
from app.services.jobs.attempt import Attempt, FanOut, Handler
from app.services.jobs.queue import unfinished
from app.services.models import UNSEEN_SHARE, prune
from app.services.pipeline import computing, counting, fitting, publishing, staging, tokenising
from app.services.pipeline.plan import Plan, Redo
from app.services.pipeline.requests import ARCHIVE_ARTICLES
from app.services.schema import ALL_DAYS, Period
from app.services.transactions import reading

BATCH_ARTICLES = 4000  # enough to outweigh a job's overhead, and few enough that a live update soon finds a free worker
DAY_OVERHEAD = 40  # what a day costs apart from its articles, in articles
RETRAIN_WINDOW = timedelta(365)


@dataclass(frozen=True)
class Recipe:
    days: Redo
    weeks: Redo
    fit: Literal["never", "if_missing", "if_swamped", "if_outdated", "always"]

    @property
    def thorough(self) -> bool:
        """Whether it may change what was told of days whose own articles stand as they were."""
        return self.days is not Redo.CHANGED


RECIPES = {
    "update": Recipe(Redo.CHANGED, Redo.CHANGED, "if_swamped"),
    "retrain": Recipe(Redo.CHANGED, Redo.CHANGED, "always"),
    "analyze": Recipe(Redo.OUTDATED, Redo.OUTDATED, "if_outdated"),
    "activate": Recipe(Redo.OUTDATED, Redo.OUTDATED, "never"),
    "train": Recipe(Redo.ALL, Redo.ALL, "always"),
    "bursts": Recipe(Redo.ALL, Redo.CHANGED, "if_missing"),
    "rank": Recipe(Redo.NONE, Redo.ALL, "never"),
}


class Run:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.db, self.notes = attempt, attempt.db, attempt.notes
        self.recipe = RECIPES[attempt.kind]
        self.collection = collections.load(self.db, attempt.collection_id)
        first, last = (attempt.params.get(end) for end in ("from", "to"))
        self.period = Period.between(first and date.fromisoformat(first), last and date.fromisoformat(last))

    def resume(self) -> FanOut | None:
        stages: list[tuple[str, float, Callable[[], list[dict[str, Any]] | None]]] = [
            ("words", 0.35, self._words),
            ("counts", 0.5, self._counts),
            ("model", 0.7, self._model),
            ("results", 0.95, self._results),
        ]
        if "pending_at_start" not in self.notes:
            self.notes |= {"pending_at_start": self._pending(), "revision": self.collection.revision, "stages_done": 0}
        for stage, progress, plan_stage in stages[self.notes["stages_done"] :]:
            self.attempt.report(stage)
            batches = plan_stage()
            if batches is None:
                return None
            if len(batches) == 1:
                STEPS[stage](self.attempt, self.collection, batches[0])
            self.notes["stages_done"] += 1
            if len(batches) > 1:
                return FanOut(stage, batches, progress)
            self.attempt.report(progress=progress)
            self.attempt.checkpoint()
        self.attempt.report("publish")
        publishing.publish(self.attempt, self.period, self.recipe.thorough)
        return None

    def _words(self) -> list[dict[str, Any]]:
        due = tokenising.due_days(self.db, self.collection, self.recipe.thorough)
        return [{"days": batch} for batch in _batches(due)]

    def _counts(self) -> list[dict[str, Any]]:
        due = counting.due_days(self.db, self.collection, self.recipe.thorough)
        return [{"days": batch} for batch in _batches(due)]

    def _model(self) -> list[dict[str, Any]] | None:
        """None ends the run here."""
        if self.attempt.kind == "update" and self._another_run_will_do_it():
            return None
        model_id = self.attempt.params.get("model_id")
        if model_id and not self.db.scalar(select(exists().where(models.c.id == model_id))):
            raise Conflict(f"Model {model_id} is no longer kept.")
        if self._needs_fit():
            self.db.commit()
            model_id = fitting.fit_model(self.db, self.collection, self._fitting_period(), self._report_fit)
            if model_id is None and self.attempt.kind == "train":
                raise Invalid("There is nothing to train on: at least 1 article with a noun is needed.")
            prune(self.db, collections.change(self.db, self.collection.id))
        self.notes |= {"model_id": model_id or self.collection.model_id, "switch": model_id is not None}
        return [] if self.attempt.params.get("activate", True) else None

    def _results(self) -> list[dict[str, Any]]:
        plan, model_id = Plan(self.db, self.collection), self.notes["model_id"]
        due_days = plan.due_days(self.recipe.days, self.period, model_id)
        due_weeks = plan.due_weeks(self.recipe.weeks, self.period)
        for _ in fitting.carry_forward(self.db, plan, model_id, due_days) if model_id else ():
            self.attempt.checkpoint()
        day_sizes = {day: plan.size([day]) for day in due_days}
        week_sizes = {week: plan.size(plan.days_by_week[week]) + 7 * DAY_OVERHEAD for week in due_weeks}
        # A batch first loads weeks of baselines, so these batches are larger.
        batches = [{"days": batch, "model_id": model_id} for batch in _batches(day_sizes, 4 * BATCH_ARTICLES)]
        batches += [{"weeks": batch} for batch in _batches(week_sizes, 4 * BATCH_ARTICLES)]
        if sum(day_sizes.values()) + sum(week_sizes.values()) < 2 * BATCH_ARTICLES and len(batches) == 2:
            return [batches[0] | batches[1]]
        return batches

    def _pending(self) -> int:
        pending = select(func.coalesce(func.sum(days.c.pending), 0)).where(days.c.collection_id == self.collection.id)
        return int(self.db.execute(pending).scalar_one())

    def _another_run_will_do_it(self) -> bool:
        """Analysing half an archive is wasted work, and so is a second fit beside the one that was asked for."""
        pending = self._pending()
        if pending - self.notes["pending_at_start"] > ARCHIVE_ARTICLES:
            return True
        asked = (jobs.c.collection_id == self.collection.id) & (jobs.c.kind == "analyze") & (jobs.c.params == {})
        is_large = pending > ARCHIVE_ARTICLES or self._needs_fit()
        return is_large and bool(self.db.scalar(select(exists().where(unfinished, asked))))

    def _needs_fit(self) -> bool:
        fit = self.recipe.fit
        if self.attempt.kind == "retrain":  # an admin may have rolled back since it was queued
            return self.collection.settings.auto_retrain
        if fit in ("never", "always") or self.collection.model_id is None:
            return fit != "never"
        if fit == "if_swamped" and self.collection.settings.auto_retrain:
            seen = self.db.execute(
                select(models.c.articles).where(models.c.id == self.collection.model_id)
            ).scalar_one()
            return bool(self._pending() > UNSEEN_SHARE * (seen + self._pending()))
        return fit == "if_outdated" and fitting.is_outdated(self.db, self.collection)

    def _fitting_period(self) -> Period:
        if self.attempt.kind != "retrain":
            return self.period if self.attempt.kind == "train" else ALL_DAYS
        # It leaves the past as it was told, so its cost need not grow with the archive.
        newest = collections.describe(self.db, self.collection).last_day or date.max
        return Period(min(newest, self.collection.settings.today()) - RETRAIN_WINDOW)

    def _report_fit(self, share: float) -> None:
        self.attempt.report(progress=0.5 + 0.2 * share)


def _batches(sizes: Mapping[date, int], limit: int = BATCH_ARTICLES) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for day, size in sizes.items():
        if room <= 0:
            batches.append([])
            room = limit
        batches[-1].append(day.isoformat())
        room -= size + DAY_OVERHEAD
    return batches


def _dates(batch: dict[str, Any], name: str) -> list[date]:
    return [date.fromisoformat(day) for day in batch.get(name, ())]


Step = Callable[[Attempt, Collection, dict[str, Any]], None]


def _day_by_day(work: Callable[[Connection, Collection, date], None]) -> Step:
    """Words and counts follow from the articles alone, so each day is committed for any run to use."""

    def step(attempt: Attempt, collection: Collection, batch: dict[str, Any]) -> None:
        for day in _dates(batch, "days"):
            work(attempt.db, collection, day)
            attempt.checkpoint()

    return step


def _compute(attempt: Attempt, collection: Collection, batch: dict[str, Any]) -> None:
    with reading() as snapshot:
        plan = Plan(snapshot, collection)
        for results in (
            computing.day_results(snapshot, plan, batch.get("model_id"), _dates(batch, "days")),
            computing.week_results(snapshot, plan, _dates(batch, "weeks")),
        ):
            for result in results:
                staging.stage(attempt.db, attempt.run_id, result)
                attempt.checkpoint()


STEPS: dict[str, Step] = {
    "words": _day_by_day(tokenising.tokenise_day),
    "counts": _day_by_day(counting.count),
    "results": _compute,
}


def _run_step(attempt: Attempt) -> None:
    STEPS[attempt.kind](attempt, collections.load(attempt.db, attempt.collection_id), attempt.params)


HANDLERS: dict[str, Handler] = dict.fromkeys(RECIPES, lambda attempt: Run(attempt).resume())
HANDLERS |= dict.fromkeys(STEPS, _run_step)
