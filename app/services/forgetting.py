"""Taking out of stored results the words that only deleted articles had."""

from collections.abc import Callable
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, select, update

from app.analysis.words import canonical_word, query_words, word_id
from app.db.tables import alarms, article_words, stories, topic_days, week_revisions
from app.services.collections import Collection
from app.services.schema import Period

NO_LABEL = "…"
Row = dict[str, Any]


def forget_words(db: Connection, collection: Collection, week: date, deleted: ColumnElement[bool]) -> None:
    """`deleted` picks the articles' rows in the word index, which are still there."""
    days = Period.week(week)
    used = select(func.unnest(article_words.c.word_ids))
    used = used.where(article_words.c.collection_id == collection.id, days.holds(article_words.c.day))
    gone = set(db.scalars(used.where(deleted).except_(used.where(~deleted))))
    if not gone:
        return

    def remain(*words: str) -> bool:
        return not any(word_id(canonical_word(word, collection.dictionary)) in gone for word in words)

    def word_list(row: Row) -> Row:
        return {"words": [word for word in row["words"] if remain(word["word"])]}

    def week_lists(row: Row) -> Row:
        return word_list(row) | {"pairs": [pair for pair in row["pairs"] if remain(*pair["words"])]}

    def story(row: Row) -> Row:
        keywords = list(filter(remain, row["keywords"]))
        label_remains = remain(*query_words(row["label"], collection.dictionary))
        return {
            "label": row["label"] if label_remains else " ".join(keywords) or NO_LABEL,
            "keywords": keywords,
            "signature": {word: weight for word, weight in row["signature"].items() if remain(word)},
            "paper_word": row["paper_word"] if remain(row["paper_word"] or "") else None,
            "paper_pair": row["paper_pair"] if remain(*row["paper_pair"] or ()) else None,
        }

    for table in (topic_days, alarms):
        _rewrite(db, collection, table, days.holds(table.c.day), word_list)
    _rewrite(db, collection, week_revisions, week_revisions.c.week == week, week_lists)
    _rewrite(db, collection, stories, stories.c.week == week, story)


def _rewrite(
    db: Connection, collection: Collection, table: Table, where: ColumnElement[bool], clean: Callable[[Row], Row]
) -> None:
    for row in map(
        dict, db.execute(select(table).where(table.c.collection_id == collection.id, where)).mappings().all()
    ):
        if changes := {name: value for name, value in clean(row).items() if value != row[name]}:
            identity = {column.name: row[column.name] for column in table.primary_key}
            db.execute(update(table).filter_by(**identity).values(changes))
