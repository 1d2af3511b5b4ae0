"""The tables of the comparison with other methods. All that comes from an article's text goes with its row."""

from sqlalchemy import (
    BigInteger,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.dialects.postgresql import JSONB

from app.db.tables import created_at, metadata, owner, required, serial


def _article() -> Column[int]:
    return Column("key", BigInteger, ForeignKey("articles.key", ondelete="CASCADE"), nullable=False)


embeddings = Table(
    "embeddings",
    metadata,
    _article(),
    required("model", Text),
    required("vector", LargeBinary),  # little-endian float32
    PrimaryKeyConstraint("key", "model"),
)

groupings = Table(
    "groupings",
    metadata,
    serial(),
    owner(),
    required("week", Date),
    required("method", Text),
    required("model", Text),
    required("basis", Text),
    required("articles", Integer),
    required("run_id", BigInteger),
    required("seconds", Double),
    created_at(),
    UniqueConstraint("collection_id", "week", "method"),
)

grouped_articles = Table(
    "grouped_articles",
    metadata,
    owner("grouping"),
    required("group_number", Integer),
    required("place", Integer),
    _article(),
    required("words", JSONB),  # those of the group's words that this article has, with their weights
    PrimaryKeyConstraint("grouping_id", "group_number", "place"),
    Index("grouped_articles_by_key", "key"),
)
