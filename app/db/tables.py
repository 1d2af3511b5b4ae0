"""The schema, in the order that data flows: articles, words, counts, model, results."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Sequence,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

metadata = MetaData()
Time = DateTime(timezone=True)

# Topics, stories and alarms keep their ids from run to run, so ids are drawn before rows are written.
result_ids = Sequence("result_ids", metadata=metadata)


def serial(name: str = "id") -> Column[int]:
    return Column(name, BigInteger, Identity(), primary_key=True)


def required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=default)


def owner(table: str = "collection", *, nullable: bool = False) -> Column[int]:
    return Column(f"{table}_id", BigInteger, ForeignKey(f"{table}s.id", ondelete="CASCADE"), nullable=nullable)


def created_at() -> Column[Any]:
    return required("created_at", Time, func.now())


collections = Table(
    "collections",
    metadata,
    serial(),
    Column("name", Text, nullable=False, unique=True),
    required("settings", JSONB),
    required("dictionary", JSONB, "[]"),
    required("revision", BigInteger, "0"),  # raised by each change to the articles
    required("version", BigInteger, "0"),  # raised by each change that a reader could see
    Column("model_id", BigInteger),
    created_at(),
)

api_keys = Table(
    "api_keys",
    metadata,
    serial(),
    required("name", Text),
    Column("digest", Text, nullable=False, unique=True),
    required("scope", Text),
    Column("collection", Text),  # by name: a key may come before its collection's first import
    created_at(),
)

imports = Table(
    "imports",
    metadata,
    serial(),
    owner(),
    Column("filename", Text),
    *(required(name, Integer, "0") for name in ("created", "updated", "unchanged", "suppressed", "rejected")),
    Column("undone_at", Time),
    created_at(),
    Index("imports_by_collection", "collection_id", "id"),
)

# `articles` and `article_words` have no foreign keys: checking them row by row would double the cost of COPY.
articles = Table(
    "articles",
    metadata,
    serial("key"),
    required("collection_id", BigInteger),
    required("import_id", BigInteger),
    required("revision", BigInteger),
    required("published_at", Time),
    required("day", Date),
    required("id", Text(collation="C")),
    required("title", Text),
    required("body", Text),
    Column("source", Text),
    Column("url", Text),
    Column("category", Text),
    Column("former_days", ARRAY(Date)),  # before corrections: old revisions list the article there
    # Led by the id: the planner takes a new collection for empty, and cannot choose between indexes that lead with it.
    UniqueConstraint("id", "collection_id"),
    Index("articles_by_time", "collection_id", "day", "published_at"),
)

deleted_articles = Table(
    "deleted_articles", metadata, owner(), required("id", Text), PrimaryKeyConstraint("collection_id", "id")
)

days = Table(
    "days",
    metadata,
    owner(),
    required("day", Date),
    required("revision", BigInteger),
    required("articles", Integer),
    required("pending", Integer),
    # What the day's published results were made from.
    required("analysed_revision", BigInteger, "0"),
    Column("basis", Text),
    Column("run_id", BigInteger),
    Column("data_through", Time),
    PrimaryKeyConstraint("collection_id", "day"),
)

day_words = Table(
    "day_words",
    metadata,
    owner(),
    required("day", Date),
    required("revision", BigInteger),
    required("dictionary", Text),
    Column("tokens", LargeBinary),  # null once the day's last article is gone
    Column("passages", LargeBinary),
    PrimaryKeyConstraint("collection_id", "day"),
)

day_counts = Table(
    "day_counts",
    metadata,
    owner(),
    required("day", Date),
    required("revision", BigInteger),
    required("basis", Text),
    required("digest", Text),
    required("articles", Integer),
    Column("corpus", LargeBinary),
    Column("totals", LargeBinary),
    Column("summary", LargeBinary),
    PrimaryKeyConstraint("collection_id", "day"),
)

article_words = Table(
    "article_words",
    metadata,
    required("collection_id", BigInteger),
    required("key", BigInteger),
    required("digest", BigInteger),
    required("day", Date),
    required("word_ids", ARRAY(BigInteger)),  # a word of repeated text is there as ~id: found, but not counted
    PrimaryKeyConstraint("collection_id", "day", "key"),
    Index("article_words_by_word", "word_ids", postgresql_using="gin"),
)

models = Table(
    "models",
    metadata,
    serial(),
    owner(),
    required("revision", BigInteger),
    required("basis", Text),
    required("parameters", JSONB),
    required("topics", JSONB),
    required("articles", Integer),
    required("first_day", Date),
    required("last_day", Date),
    Column("perplexity", Double),
    Column("coherence", Double),
    required("fit_seconds", Double),
    required("arrays", LargeBinary),
    required("base_rates", LargeBinary),
    created_at(),
)

model_days = Table(
    "model_days",
    metadata,
    owner("model"),
    required("day", Date),
    required("counts_digest", Text),
    required("state", LargeBinary),
    PrimaryKeyConstraint("model_id", "day"),
)

topics = Table(
    "topics",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    owner(),
    required("label", Text),
    Column("edited_label", Text),
    required("words", JSONB),
    required("active", Boolean),  # a retired topic stays, for the days that were told with it
)

topic_days = Table(
    "topic_days",
    metadata,
    owner(),
    required("day", Date),
    required("topic_id", BigInteger),
    required("burst", Double),
    required("score", Double),
    required("words", JSONB),
    required("article_keys", ARRAY(BigInteger)),
    PrimaryKeyConstraint("collection_id", "day", "topic_id"),
    Index("topic_days_by_topic", "topic_id", "day"),
)

alarms = Table(
    "alarms",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    owner(),
    required("day", Date),
    required("topic_id", BigInteger),
    required("score", Double),
    required("burst", Double),
    required("words", JSONB),
    required("article_keys", ARRAY(BigInteger)),  # the headline first
    Column("story_id", BigInteger),
    required("episode_id", BigInteger),
    required("detected_at", Time, func.now()),
    required("hidden", Boolean, "false"),
    required("withdrawn", Boolean, "false"),  # kept, so that it has the same id and edits if it returns
    Index("alarms_by_day", "collection_id", "day"),
)

weeks = Table(
    "weeks",
    metadata,
    owner(),
    required("week", Date),
    required("closed", Boolean),
    required("revision", Integer),
    required("analysed_revision", BigInteger),
    required("basis", Text),
    PrimaryKeyConstraint("collection_id", "week"),
)

week_revisions = Table(
    "week_revisions",
    metadata,
    owner(),
    required("week", Date),
    required("revision", Integer),
    required("run_id", BigInteger),
    Column("data_through", Time),
    required("edits", JSONB),  # by story id
    required("words", JSONB),
    required("pairs", JSONB),
    required("fit", JSONB),
    created_at(),
    PrimaryKeyConstraint("collection_id", "week", "revision"),
)

stories = Table(
    "stories",
    metadata,
    owner(),
    required("week", Date),
    required("revision", Integer),
    required("id", BigInteger),
    required("position", Integer),
    required("thread_id", BigInteger),
    Column("topic_id", BigInteger),
    required("label", Text),
    required("keywords", ARRAY(Text)),
    *(required(name, Double) for name in ("score", "mf_ib", "two_tf_ib", "paper_score", "tf_idf")),
    required("parts", JSONB),
    Column("paper_word", Text),
    Column("paper_pair", ARRAY(Text)),
    required("signature", JSONB),
    required("article_keys", ARRAY(BigInteger)),  # the headline first
    required("reprint_keys", ARRAY(BigInteger)),
    PrimaryKeyConstraint("collection_id", "week", "revision", "id"),
    Index("stories_by_id", "id"),
    Index("stories_by_thread", "thread_id"),
)

jobs = Table(
    "jobs",
    metadata,
    serial(),
    owner(nullable=True),
    Column("parent_id", BigInteger, ForeignKey("jobs.id", ondelete="CASCADE")),
    required("kind", Text),
    required("params", JSONB),
    Column("lane", Text),  # a collection runs one job at a time in each lane
    required("priority", Integer),
    required("state", Text, "queued"),
    Column("stage", Text),
    required("progress", Double, "0"),
    required("progress_per_child", Double, "0"),
    required("children_left", Integer, "0"),
    required("notes", JSONB, "{}"),  # what one stage hands to the next, and at the end the result
    Column("error", Text),
    required("attempts", Integer, "0"),
    Column("backend_pid", Integer),
    Column("heartbeat_at", Time),
    required("not_before", Time, func.now()),
    created_at(),
    Column("started_at", Time),
    Column("finished_at", Time),
    Index("jobs_by_parent", "parent_id"),
    Index("jobs_by_collection", "collection_id", "id"),
    Index("jobs_unfinished", "priority", "id", postgresql_where=text("finished_at IS NULL")),
    Index("jobs_in_lane", "collection_id", "lane", unique=True, postgresql_where=text("state = 'running'")),
    Index(
        "jobs_waiting",
        "collection_id",
        "kind",
        "params",
        unique=True,
        postgresql_where=text("state = 'queued' AND parent_id IS NULL"),
    ),
)

# A run's results wait here, unseen, until one transaction publishes them all.
staged_results = Table(
    "staged_results",
    metadata,
    owner("job"),
    required("kind", Text),
    required("day", Date),
    required("revision", BigInteger),
    required("result", LargeBinary),
    PrimaryKeyConstraint("job_id", "kind", "day"),
)
