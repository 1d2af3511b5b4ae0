"""One week's stories, from its text: wadai against BERTopic, by CPU time on one thread.

python -m benchmarks.stories CORPUS
"""

import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from time import process_time
from typing import TypeVar

from threadpoolctl import threadpool_limits

from app.analysis.comparison.bertopic import find_groups
from app.analysis.comparison.embedding import Encoder
from app.analysis.corpus import Corpus, concatenate, count_day, totals
from app.analysis.ranking import RankingOptions, rank_words, score_stories
from app.analysis.stories.week import find_stories
from app.analysis.tokens import Text, tokenise
from app.analysis.totals import add
from app.analysis.words import Dictionary
from app.config import get_settings
from app.ingest.reader import Reading
from app.ingest.types import Article, ReadOptions
from benchmarks.corpus_days import JAPAN, read_days

T = TypeVar("T")
BACKGROUND_DAYS = 91
REPEATS = 5


def lines(corpus_path: Path) -> Iterator[str]:
    """On the corpus's last seven days. Loading and compiling are left out on both sides."""
    days = read_days(corpus_path)
    earlier, week = days[-7 - BACKGROUND_DAYS : -7], concatenate(days[-7:])
    background = [add(map(totals, earlier[start : start + 7])) for start in range(0, len(earlier), 7)]
    texts = _texts(corpus_path, week)
    case = f"stories of {len(week):,} articles"

    with threadpool_limits(1):
        _, words = _warm(lambda: count_day(0, tokenise(texts, Dictionary()), []))
        stories, grouping = _warm(lambda: [story.rows for story in find_stories(week, background)])
        _, scoring = _warm(lambda: score_stories(rank_words(week, background, RankingOptions()), week, stories))
    ours = words + grouping + scoring
    yield f"{case}: wadai {ours:.2f} s (words {words:.2f}, stories {grouping:.2f}, MF-ib and tf-idf {scoring:.2f})"
    if not find_spec("bertopic"):
        yield f"{case}: BERTopic is not installed; it is the extra `bertopic`"
        return

    encoder, articles = Encoder(get_settings().embedding_model), [(text.title, text.body) for text in texts]
    encoder.encode(articles[:32])
    with threadpool_limits(1):
        vectors, embedding = _timed(lambda: encoder.encode(articles))
        _, clustering = _warm(lambda: find_groups(week, vectors))
    theirs = embedding + clustering
    yield (
        f"{case}: BERTopic {theirs:.1f} s (embeddings {embedding:.1f}, topics {clustering:.1f}); "
        f"wadai is {theirs / ours:.0f} times as fast"
    )


def _texts(corpus_path: Path, week: Corpus) -> list[Text]:
    keys = set(week.keys.tolist())
    with corpus_path.open("rb") as file:
        rows = enumerate(Reading(file, ReadOptions(JAPAN)))
        bodies = {key: row.body or "" for key, row in rows if key in keys and isinstance(row, Article)}
    return [
        Text(key, str(key), time, source, title, bodies[key])
        for key, time, source, title in zip(
            week.keys.tolist(), week.times.tolist(), week.sources, week.titles, strict=True
        )
    ]


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    started = process_time()
    return work(), process_time() - started


def _warm(work: Callable[[], T]) -> tuple[T, float]:
    """The result, and the median time of some more runs."""
    return work(), median(_timed(work)[1] for _ in range(REPEATS))


if __name__ == "__main__":
    for line in lines(Path(sys.argv[1])):
        print(line, flush=True)
