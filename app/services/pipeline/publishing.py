"""The last stage: switching a run's results on, all in the transaction that ends its job."""

from collections import defaultdict
from datetime import date

from sqlalchemy import Connection, select

from app.db import locks
from app.db.tables import days, weeks
from app.services import collections, deleting, models
from app.services.collections import Collection
from app.services.jobs.attempt import Attempt
from app.services.pipeline import computing, linking, staging
from app.services.pipeline.plan import Plan
from app.services.pipeline.publish_days import publish_days
from app.services.pipeline.publish_weeks import publish_week
from app.services.pipeline.staging import DayResult, WeekResult
from app.services.results.announcing import announce_alarms, announce_week
from app.services.schema import Period
from app.services.transactions import reading


def publish(attempt: Attempt, period: Period, thorough: bool) -> None:
    db, run_id = attempt.db, attempt.id
    # Catching up can take a while, so it has a lock of its own, which holds up other runs but no upload.
    locks.hold(db, locks.Lock.PUBLISH, attempt.collection_id)
    _catch_up(attempt, period, thorough)

    collection = collections.change(db, attempt.collection_id)
    if attempt.notes["switch"]:
        models.switch_to(db, collection, attempt.notes["model_id"])
    told_days = {row.day: row for row in db.execute(_day_states.where(days.c.collection_id == collection.id))}
    told_weeks = _told_weeks(db, collection)

    # Never replace results that were made from later articles. A run that wadai began does not retell equal ones.
    margin = 0 if thorough else 1
    due: defaultdict[date, list[date]] = defaultdict(list)
    for day, revision in staging.revisions(db, run_id, DayResult).items():
        if revision >= told_days[day].analysed_revision + margin:
            due[collection.settings.week_of(day)].append(day)
    due_weeks = {
        week
        for week, revision in staging.revisions(db, run_id, WeekResult).items()
        if revision >= told_weeks.get(week, 0) + margin and week == collection.settings.week_of(week)
    }

    for week in sorted(due.keys() | due_weeks):
        attempt.report()
        day_results = staging.load(db, run_id, DayResult, due[week])
        new_alarms = publish_days(db, collection, run_id, day_results)
        week_results = staging.load(db, run_id, WeekResult, {week} & due_weeks)
        event = publish_week(db, collection, run_id, week_results[0]) if week_results else None
        # An article may have been deleted since the run read it.
        if changed := [
            d for d in Period.week(week) if d in told_days and told_days[d].revision > attempt.notes["revision"]
        ]:
            deleting.scrub(db, collection, changed)
        linking.link_week(db, collection, week)
        announce_alarms(db, collection, new_alarms)
        if event:
            announce_week(db, collection, week, event)


_day_states = select(*days.c["day", "revision", "analysed_revision"])


def _told_weeks(db: Connection, collection: Collection) -> dict[date, int]:
    query = select(*weeks.c["week", "analysed_revision"]).where(weeks.c.collection_id == collection.id)
    return dict(db.execute(query).all())


def _catch_up(attempt: Attempt, period: Period, thorough: bool) -> None:
    """Another run may have published meanwhile. Redo the days that would otherwise be left with the wrong model."""
    db, notes = attempt.db, attempt.notes
    collection = collections.load(db, attempt.collection_id)
    staged = staging.revisions(db, attempt.id, DayResult)
    if notes["switch"] and thorough:
        told = db.execute(_day_states.where(days.c.collection_id == collection.id, period.holds(days.c.day)))
        redo = [row.day for row in told if row.analysed_revision > staged.get(row.day, notes["revision"])]
    elif not notes["switch"] and notes["model_id"] != collection.model_id:
        redo, notes["model_id"] = list(staged), collection.model_id
    else:
        return
    with reading() as snapshot:
        for result in computing.day_results(snapshot, Plan(snapshot, collection), notes["model_id"], sorted(redo)):
            staging.stage(db, attempt.id, result)
