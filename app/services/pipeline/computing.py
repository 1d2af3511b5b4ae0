"""The fourth stage: each day's bursts and each week's stories."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime
from functools import lru_cache

import numpy as np
from sqlalchemy import Connection

from app.analysis.bursts import DaySummary, detect
from app.analysis.corpus import Corpus, concatenate
from app.analysis.ranking import rank_words, score_stories
from app.analysis.stories.week import find_stories
from app.analysis.topics.model import mixtures, topics_on
from app.analysis.totals import Totals, add
from app.services.models import base_rates
from app.services.pipeline import stored
from app.services.pipeline.fitting import StoredModel, weighted_words
from app.services.pipeline.plan import BACKGROUND_WEEKS, Plan
from app.services.pipeline.staging import DayResult, WeekResult

DAY_WORDS = 10
WEEK_WORDS = 1000


def _newest(corpus: Corpus) -> datetime:
    return datetime.fromtimestamp(int(corpus.times.max()), UTC)


def day_results(db: Connection, plan: Plan, model_id: int | None, days: Sequence[date]) -> Iterator[DayResult]:
    model = StoredModel.load(db, model_id) if model_id and days else None
    baselines = stored.Window(db, plan.collection.id, DaySummary)
    for day in days:
        result = DayResult(day=day, revision=plan.counts[day].revision, basis=plan.day_basis(day, model_id))
        if corpus := stored.load(db, plan.collection.id, Corpus, [day]).get(day):
            result.data_through = _newest(corpus)
            if model:
                _add_topics(result, plan, model, corpus, baselines.over([*plan.baseline(day), day]))
        yield result


def _add_topics(result: DayResult, plan: Plan, model: StoredModel, corpus: Corpus, earlier: list[DaySummary]) -> None:
    state = model.state_on(plan.db, result.day, corpus, plan.counts[result.day].digest)
    topics = topics_on(model.model, state)
    shares = mixtures(model.model, topics, corpus)
    bursts = detect(corpus, earlier, topics, shares, base_rates(plan.db, model.id), plan.burst_options)

    largest = shares.max(axis=1)
    typical_first = np.argsort(-largest, kind="stable")[: np.count_nonzero(largest)]
    keys, belongs_to = corpus.keys[typical_first], shares.argmax(axis=1)[typical_first]
    result.topics = [
        {
            "topic_id": model.topic_ids[topic],
            "burst": bursts.burst[topic],
            "score": bursts.score[topic],
            "words": words,
            "article_keys": keys[belongs_to == topic].tolist(),
        }
        for topic, words in enumerate(weighted_words(topics, DAY_WORDS))
    ]
    result.alarms = [
        {
            "topic_id": model.topic_ids[alarm.topic],
            "burst": bursts.burst[alarm.topic],
            "score": alarm.score,
            "words": [{"word": word, "contribution": contribution} for word, contribution in alarm.words],
            "article_keys": corpus.keys[alarm.rows].tolist(),
        }
        for alarm in bursts.alarms
    ]


def week_results(db: Connection, plan: Plan, weeks: Sequence[date]) -> Iterator[WeekResult]:
    @lru_cache(2 * BACKGROUND_WEEKS)
    def week_totals(week: date) -> Totals:
        return add(stored.load(db, plan.collection.id, Totals, plan.days_by_week[week]).values())

    for week in weeks:
        result = WeekResult(day=week, revision=plan.week_revision(week), basis=plan.week_basis(week))
        if corpora := stored.load(db, plan.collection.id, Corpus, plan.days_by_week[week]):
            _add_stories(result, plan, concatenate(corpora.values()), list(map(week_totals, plan.background(week))))
        yield result


def _add_stories(result: WeekResult, plan: Plan, corpus: Corpus, background: list[Totals]) -> None:
    stories = find_stories(corpus, background)
    ranked = rank_words(corpus, background, plan.ranking_options)
    papers = score_stories(ranked, corpus, [story.rows for story in stories])
    result.data_through = _newest(corpus)
    result.words = [vars(word) for word in ranked.words[:WEEK_WORDS]]
    result.pairs = [vars(pair) | {"day": date.fromordinal(pair.day)} for pair in ranked.pairs]
    result.fit = {
        "stable": ranked.fit and asdict(ranked.fit),
        "mf_floor": ranked.mf_floor,
        "bottom": asdict(ranked.bottom),
        "distribution": [dict(zip(("count", "observed", "fitted"), row, strict=True)) for row in ranked.distribution],
    }
    result.stories = [
        {name: getattr(story, name) for name in ("label", "keywords", "score", "parts", "signature")}
        | {name: getattr(paper, name) for name in ("mf_ib", "two_tf_ib", "paper_score", "tf_idf")}
        | {
            "position": position,
            "paper_word": paper.word,
            "paper_pair": paper.pair,
            "article_keys": corpus.keys[story.rows].tolist(),
            "reprint_keys": corpus.keys[sorted(set(story.rows) - set(story.independent))].tolist(),
        }
        for position, (story, paper) in enumerate(zip(stories, papers, strict=True))
    ]
