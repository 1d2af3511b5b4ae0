"""A file of articles as one Corpus a day, with no database."""

from collections import defaultdict
from pathlib import Path
from zoneinfo import ZoneInfo

from app.analysis.corpus import REPEAT_DAYS, Corpus, count_day
from app.analysis.tokens import Passages, Text, passages, tokenise
from app.analysis.words import Dictionary
from app.ingest.reader import Reading
from app.ingest.types import Article, ReadOptions

JAPAN = ZoneInfo("Asia/Tokyo")


def read_days(path: Path) -> list[Corpus]:
    """An article's key is its place in the file."""
    texts: dict[int, list[Text]] = defaultdict(list)
    with path.open("rb") as file:
        for key, row in enumerate(Reading(file, ReadOptions(JAPAN))):
            if isinstance(row, Article) and row.published_at:
                time = row.published_at.astimezone(JAPAN)
                text = Text(key, row.id, int(time.timestamp()), row.source or "", row.title or "", row.body or "")
                texts[time.toordinal()].append(text)
    seen: dict[int, Passages] = {}
    days = []
    for day in sorted(texts):
        tokens = tokenise(texts[day], Dictionary())
        days.append(count_day(day, tokens, [seen[past] for past in range(day - REPEAT_DAYS, day) if past in seen]))
        seen[day] = passages(tokens)
    return days
