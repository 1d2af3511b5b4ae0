"""The real BERTopic and the real embedding model, in a real worker. Run it with `make test-bertopic`."""

import json
from datetime import date
from importlib.util import find_spec

import numpy as np
import pytest

from app.analysis.comparison.bertopic import FEWEST_ARTICLES, find_groups
from app.analysis.comparison.embedding import Encoder
from app.analysis.corpus import count_day
from app.analysis.tokens import Text, tokenise
from app.analysis.words import Dictionary, normalise
from app.cli.demo_news import demo_articles, planted_events
from app.errors import Unavailable
from tests.support.server import serving

pytestmark = pytest.mark.skipif(not find_spec("bertopic"), reason="needs the extra `bertopic`: make test-bertopic")

LAST_DAY, DAYS = date(2024, 3, 2), 14


def corpus_of(titles):
    texts = [Text(i, str(i), i, "", title, "") for i, title in enumerate(titles)]
    return count_day(1, tokenise(texts, Dictionary()), [])


def test_bertopic_finds_the_weeks_top_story_with_japanese_words():
    articles = demo_articles(LAST_DAY, days=DAYS, per_day=20)
    with serving() as server:
        imported = server.run("import", "news", "-", stdin="\n".join(map(json.dumps, articles)))
        assert imported.returncode == 0, imported.stderr
        server.finish_job("news")
        ran = server.run("compare", "news", "--run", "--json")
        assert ran.returncode == 0, ran.stderr
    comparison = json.loads(ran.stdout)
    [method] = [method for method in comparison["methods"] if method["name"] == "bertopic"]
    assert method["status"] == "ready"
    assert method["job"]["articles"] == sum(article["published_at"] >= comparison["week"] for article in articles)

    best = comparison["items"][0]
    assert best["headline"]["id"].startswith(tuple(event.id_prefix for event in planted_events(LAST_DAY, days=DAYS)))
    assert best["overlaps"]["bertopic"] >= 0.5
    text = normalise(" ".join(f"{article['title']} {article['body']}" for article in articles))
    words = [word for found in method["only_here"] for word in found["label"].split("・")]
    assert all(word in text for word in words)


def test_the_same_week_gives_the_same_topics_named_by_their_own_words():
    week = corpus_of([f"{word}、{n}回目" for word in ("能登半島地震", "政倫審") for n in range(15)] + ["。"])
    vectors = np.random.default_rng(0).normal(size=(len(week), 16)).astype(np.float32)
    vectors[:15, 0] += 20
    vectors[15:, 1] += 20
    groups = find_groups(week, vectors)
    assert [sorted(group.rows) for group in groups] == [list(range(15, 31)), list(range(15))]
    assert "政倫審" in dict(groups[0].words)
    assert "能登半島地震" in dict(groups[1].words)
    assert "政倫審" not in dict(groups[1].words)
    assert find_groups(week, vectors) == groups


@pytest.mark.parametrize("title", ["。", "地震", "地震と津波"])
def test_the_smallest_week_of_equal_articles_has_no_topics_or_covers_each_once(title):
    groups = find_groups(corpus_of([title] * FEWEST_ARTICLES), np.ones((FEWEST_ARTICLES, 16), np.float32))
    rows = [row for group in groups for row in group.rows]
    assert len(rows) == len(set(rows))
    assert all(word in title for group in groups for word, _ in group.words)


def test_a_model_folder_that_is_missing_is_named(tmp_path):
    with pytest.raises(Unavailable, match=r"nowhere.*WADAI_EMBEDDING_MODEL"):
        Encoder(str(tmp_path / "nowhere")).encode([("見出し", "")])
