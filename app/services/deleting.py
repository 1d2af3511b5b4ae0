"""Deleting articles, and taking them out of every stored result at once."""

from collections.abc import Collection as Many
from datetime import date

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from app.analysis.words import normalise
from app.db.bulk import among
from app.db.tables import alarms, article_words, articles, deleted_articles, stories, topic_days, week_revisions
from app.errors import NotFound
from app.services import collections
from app.services.changes import Tally
from app.services.collections import Collection
from app.services.schema import Period


def delete_article(db: Connection, collection: Collection, article_id: str) -> None:
    collection = collections.change(db, collection.id, articles=True)
    named = articles.c.id == article_id
    article = db.execute(select(articles).where(articles.c.collection_id == collection.id, named)).first()
    if article is None:
        raise NotFound(f"There is no article {article_id!r}.", code="article_not_found")
    remove_articles(db, collection, named)
    _drop_its_own_words(db, collection, article.day, normalise(f"{article.title}\n{article.body}"))
    db.execute(insert(deleted_articles).values(collection_id=collection.id, id=article_id))


def remove_articles(db: Connection, collection: Collection, which: ColumnElement[bool]) -> int:
    removal = delete(articles).where(articles.c.collection_id == collection.id, which)
    removed = db.execute(removal.returning(articles.c.key, articles.c.day, articles.c.revision)).all()
    tally = Tally(db, collection)
    for article in removed:
        tally.remove(article.day, article.revision)
    tally.save()
    touched = {article.day for article in removed}
    gone = among(article_words.c.day, touched) & among(article_words.c.key, (article.key for article in removed))
    db.execute(delete(article_words).where(article_words.c.collection_id == collection.id, gone))
    scrub(db, collection, touched)
    return len(removed)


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


def _drop_its_own_words(db: Connection, collection: Collection, day: date, text: str) -> None:
    """A week's word list can hold a word that this article alone used. All other results show shared words only."""
    ours = week_revisions.c.collection_id == collection.id
    query = select(week_revisions.c.week, week_revisions.c.revision, week_revisions.c.words)
    for row in db.execute(query.where(ours, week_revisions.c.week == collection.settings.week_of(day))).all():
        words = [word for word in row.words if word["articles"] > 1 or word["word"] not in text]
        if len(words) < len(row.words):
            same = (week_revisions.c.week == row.week) & (week_revisions.c.revision == row.revision)
            db.execute(update(week_revisions).where(ours, same).values(words=words))
