"""Deleting articles, and taking them out of every stored result at once."""

from collections import defaultdict
from collections.abc import Collection as Many
from datetime import date

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from app.db.bulk import among
from app.db.tables import alarms, article_words, articles, deleted_articles, stories, topic_days
from app.errors import NotFound
from app.services import collections
from app.services.changes import Tally
from app.services.collections import Collection
from app.services.forgetting import forget_words
from app.services.schema import Period


def delete_article(db: Connection, collection: Collection, article_id: str) -> None:
    collection = collections.change(db, collection.id, articles=True)
    if not remove_articles(db, collection, articles.c.id == article_id):
        raise NotFound(f"There is no article {article_id!r}.", code="article_not_found")
    db.execute(insert(deleted_articles).values(collection_id=collection.id, id=article_id))


def remove_articles(db: Connection, collection: Collection, which: ColumnElement[bool]) -> int:
    removal = delete(articles).where(articles.c.collection_id == collection.id, which)
    tally = Tally(db, collection)
    keys_by_day: defaultdict[date, list[int]] = defaultdict(list)
    for article in db.execute(removal.returning(*articles.c["key", "day", "former_days", "revision"])):
        tally.remove(article.day, article.revision)
        for day in (article.day, *(article.former_days or ())):
            keys_by_day[day].append(article.key)
    tally.save()
    scrub(db, collection, keys_by_day.keys())
    for week in sorted(set(map(collection.settings.week_of, keys_by_day))):
        days = Period.week(week)
        deleted = among(article_words.c.key, (key for day in days for key in keys_by_day.get(day, ())))
        forget_words(db, collection, week, deleted)
        ours = article_words.c.collection_id == collection.id
        db.execute(delete(article_words).where(ours, days.holds(article_words.c.day), deleted))
    return tally.removed.total()


def scrub(db: Connection, collection: Collection, touched: Many[date]) -> None:
    """Take articles that no longer exist out of these days' results, and out of all revisions of their weeks."""
    firsts = {first for day in touched for first in Period.before(day, 6)} | set(touched)
    for table, dated in (
        (topic_days, among(topic_days.c.day, touched)),
        (alarms, among(alarms.c.day, touched)),
        (stories, among(stories.c.week, firsts)),
    ):
        listed = func.unnest(table.c.article_keys).table_valued("key", with_ordinality="place").render_derived()
        stored = exists().where(articles.c.key == listed.c.key)
        kept = func.array(
            select(listed.c.key).where(stored).order_by(listed.c.place).correlate(table).scalar_subquery()
        )
        ours = (table.c.collection_id == collection.id) & dated
        db.execute(update(table).where(ours, table.c.article_keys != kept).values(article_keys=kept))
        if table is not topic_days:
            db.execute(delete(table).where(ours, func.cardinality(table.c.article_keys) == 0))
