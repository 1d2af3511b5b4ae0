import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import LdaModel
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis.packing import pack, unpack
from app.analysis.topics import dtm, slices
from app.analysis.topics import model as topic_model
from app.analysis.topics.describe import labels, match, top_words
from app.analysis.topics.model import METHODS, advance, default_topic_count, fit, mixtures, overall, topics_on
from app.analysis.topics.types import DayState, FitOptions, TopicModel
from app.errors import Invalid
from benchmarks.topic_task import make_task, score
from tests.support.themed_days import FIRST_DAY, article, day_of, ordinary_articles

each_method = pytest.mark.parametrize("method", METHODS)


def fitted(days, threads=1, progress=lambda share: None, **options):
    return fit(days, FitOptions(**options), progress, threads)


def ordinary_days(count, seed=0, **shape):
    rng = np.random.default_rng(seed)
    return [day_of(offset, ordinary_articles(rng, **shape)) for offset in range(count)]


def leaders(model, state, count=1):
    return [word for topic in top_words(topics_on(model, state), count) for word, _ in topic]


def carried(model, state, days):
    states = {}
    for day in days:
        state = states[int(day.days[0])] = advance(model, state, day)
    return states


def fingerprint(result):
    return pack(result.model), [pack(state) for state in result.states.values()], result.perplexity, result.coherence


@each_method
@pytest.mark.parametrize("shape", [{}, {"length": 200, "words": 150}], ids=["short", "long"])
def test_articles_of_a_theme_share_a_topic(method, shape):
    days = ordinary_days(6, **shape)
    result = fitted(days, method=method, topics=4)
    shares = mixtures(result.model, topics_on(result.model, result.states[FIRST_DAY + 5]), days[5])
    by_theme = shares.argmax(axis=1).reshape(4, 8)
    assert sorted(by_theme[:, 0]) == [0, 1, 2, 3]
    assert (by_theme == by_theme[:, :1]).all()
    assert shares.sum(axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("shape", [{}, {"length": 200, "words": 150}], ids=["short", "long"])
def test_a_planted_change_of_words_is_followed_on_its_day(shape):
    rng = np.random.default_rng(1)
    repeats = shape.get("length", 12) // 3
    days = [
        day_of(
            offset,
            ordinary_articles(rng, themes="bcd", **shape)
            + [article(rng, "a", **shape) + ["before" if offset < 20 else "after"] * repeats for _ in range(8)],
        )
        for offset in range(40)
    ]
    result = fitted(days, topics=4)
    planted = [{"before", "after"} & set(leaders(result.model, state)) for state in result.states.values()]
    assert planted == [{"before"}] * 20 + [{"after"}] * 20


def test_the_chains_alone_follow_a_drift():
    days = [day_of(t, ordinary_articles(np.random.default_rng(t), shift=t // 2)) for t in range(40)]
    result = fitted(days, topics=4)
    ranks = []
    for offset in (0, 20, 39):
        state = result.states[FIRST_DAY + offset]
        ranks.append(
            np.mean([int(word[1:]) for word in leaders(result.model, replace(state, recent=state.recent[:0]))])
        )
    assert ranks == pytest.approx([0, 10, 19], abs=2)


@pytest.mark.parametrize("way", ["fit", "fit, outside the vocabulary", "advance"])
def test_a_word_first_seen_on_day_300_leads_its_topic(way, monkeypatch):
    rng = np.random.default_rng(2)
    event = [article(rng, "a", length=6) + ["quake"] * 4 for _ in range(16)]
    days = [*ordinary_days(300, each=4), day_of(300, ordinary_articles(rng, each=4) + event)]
    if "outside" in way:
        monkeypatch.setattr(topic_model, "MOST_WORDS", 160)
    result = fitted(days[:300] if way == "advance" else days, topics=4)
    before = result.states[FIRST_DAY + 299]
    state = advance(result.model, before, days[300]) if way == "advance" else result.states[FIRST_DAY + 300]
    assert ("quake" in result.model.words) == (way == "fit")
    assert "quake" in leaders(result.model, state)
    assert "quake" not in leaders(result.model, before)


@each_method
@pytest.mark.parametrize("way", ["fit", "advance"])
@pytest.mark.parametrize("seed", range(3))
def test_a_new_events_articles_land_in_one_topic_on_their_first_day(method, way, seed):
    rng = np.random.default_rng(seed)
    themes = "abcdefgh"
    event = [
        [f"name{number}" for number in rng.choice(6, 4, replace=False)]
        + [article(rng, theme, length=1)[0] for theme in rng.choice(list(themes), 4)]
        for _ in range(12)
    ]
    days = [*ordinary_days(20, seed, themes=themes), day_of(20, ordinary_articles(rng, themes=themes) + event)]
    result = fitted(days if way == "fit" else days[:20], method=method, topics=8)
    state = result.states.get(FIRST_DAY + 20) or advance(result.model, result.states[FIRST_DAY + 19], days[20])
    topics = mixtures(result.model, topics_on(result.model, state), days[20])[-12:].argmax(axis=1)
    assert max(Counter(topics).values()) >= 11


def test_advance_keeps_a_new_word_in_its_topic_and_forgets_it_later():
    rng = np.random.default_rng(3)
    result = fitted(ordinary_days(10), topics=4)
    first = day_of(10, ordinary_articles(rng) + [[*article(rng, "c"), "quake"] for _ in range(10)])
    second = day_of(11, [*ordinary_articles(rng), ["quake"]])
    later = [day_of(offset, ordinary_articles(rng)) for offset in range(12, 22)]
    states = carried(result.model, result.states[FIRST_DAY + 9], [first, second, *later])
    topics = mixtures(result.model, topics_on(result.model, states[FIRST_DAY + 11]), second).argmax(axis=1)
    assert topics[-1] == topics[16]  # an article of theme c
    assert states[FIRST_DAY + 21].new_words == []


def test_advance_moves_the_chains():
    rng = np.random.default_rng(4)
    result = fitted(ordinary_days(10), topics=4)
    days = [day_of(t, [words + [f"{words[0][0]}9"] * 3 for words in ordinary_articles(rng)]) for t in range(10, 16)]
    state = carried(result.model, result.states[FIRST_DAY + 9], days)[FIRST_DAY + 15]
    assert sorted(leaders(result.model, replace(state, recent=state.recent[:0]))) == ["a9", "b9", "c9", "d9"]


@pytest.mark.parametrize("shape", [{"each": 16}, {"each": 4, "length": 200, "words": 150}], ids=["short", "long"])
def test_held_out_perplexity_beats_static_lda_on_drifting_text(shape):
    days = [day_of(t, ordinary_articles(np.random.default_rng(t), shift=2 * t, **shape)) for t in range(20)]
    task = make_task(days, 4)
    bags = [bag for day in task.bags() for bag in day]
    static = LdaModel(bags, 4, dict(enumerate(task.days[0].words)), passes=5, random_state=0).get_topics().T
    theirs = score(task, np.stack([static] * len(days))).perplexity
    for method in METHODS:
        result = fitted(task.corpora(), method=method, topics=4)
        ours = np.stack([topics_on(result.model, state).probabilities for state in result.states.values()])
        assert score(task, ours).perplexity < 0.85 * theirs


@each_method
def test_the_stored_perplexity_is_near_that_of_the_true_topics(method):
    rng = np.random.default_rng(5)
    # Any of a theme's 200 words is equally likely.
    days = [day_of(t, [[f"{theme}{n}" for n in rng.choice(200, 20)] for theme in "abcd" * 20]) for t in range(20)]
    assert 195 < fitted(days, method=method, topics=4).perplexity < 260


def test_a_converged_fit_stops_early_and_reports_progress():
    shares = []
    result = fitted(ordinary_days(10), progress=shares.append, topics=4)
    assert result.rounds <= dtm.CYCLE * dtm.MOST_CYCLES / 2
    assert shares == sorted(shares)
    assert len(set(shares)) > result.rounds
    assert 0 < shares[0] < shares[-1] == 1


@each_method
def test_progress_can_cancel(method):
    def cancel(share):
        if share > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted(ordinary_days(5), 2, cancel, method=method)


@each_method
@pytest.mark.parametrize("large_day", [0, slices.LARGE_DAY], ids=["large days", "small days"])
def test_the_result_depends_on_the_seed_but_not_on_threads_or_keys(method, large_day, monkeypatch):
    monkeypatch.setattr(slices, "LARGE_DAY", large_day)
    days = ordinary_days(13)
    expected = fingerprint(fitted(days, method=method))
    assert fingerprint(fitted(days, 2, method=method)) == expected
    assert fingerprint(fitted([replace(day, keys=-day.keys) for day in days], 5, method=method)) == expected
    assert fingerprint(fitted(days, method=method, seed=-1)) != expected


def test_the_days_are_read_twice_at_most():
    days, reads = ordinary_days(4), Counter()

    class Lazy(Sequence):
        def __len__(self):
            return len(days)

        def __getitem__(self, index):
            reads[index] += 1
            return days[index]

    fitted(Lazy())
    assert max(reads.values()) <= 2


@each_method
def test_a_stored_model_and_state_give_the_same_topics(method):
    days = ordinary_days(4)
    result = fitted(days[:3], method=method)
    state = advance(result.model, result.states[FIRST_DAY + 2], days[3])
    model = unpack(TopicModel, pack(result.model))
    again = advance(model, unpack(DayState, pack(result.states[FIRST_DAY + 2])), days[3])
    assert np.array_equal(topics_on(model, again).probabilities, topics_on(result.model, state).probabilities)


def test_a_stray_day_years_before_costs_one_slice():
    rng = np.random.default_rng(6)
    days = ordinary_days(10)
    result = fitted([day_of(-9000, [article(rng, "a")]), *days], topics=4)
    assert list(result.states) == [FIRST_DAY - 9000, *range(FIRST_DAY, FIRST_DAY + 10)]
    assert sorted(word[0] for word in leaders(result.model, result.states[FIRST_DAY])) == list("abcd")
    assert len(pack(result.model)) < 1.2 * len(pack(fitted(days, topics=4).model))


def test_a_retrain_finds_the_same_topics():
    days = ordinary_days(14, themes="abcdefgh", each=4)
    old, new = overall(fitted(days[:10], topics=8).model), overall(fitted(days, topics=8, seed=1).model)
    themes = [label[0] for label in labels(old)]
    assert [themes[topic] for topic in match(old, new)] == [label[0] for label in labels(new)]


def test_an_article_with_no_known_word_has_no_topic():
    result = fitted(ordinary_days(2), topics=4)
    shares = mixtures(result.model, overall(result.model), day_of(2, [["unknown"], [], ["a0", "unknown"]]))
    assert shares.sum(axis=1) == pytest.approx([0, 0, 1], abs=1e-3)


@pytest.mark.parametrize("days", [[], [day_of(0, [])], [day_of(0, [[], []])]])
def test_no_words_is_a_clear_error(days):
    with pytest.raises(Invalid, match="at least one article with a word"):
        fitted(days)


def test_the_number_of_topics_follows_the_corpus():
    assert [default_topic_count([each] * 100) for each in (10, 80, 430, 5000)] == [8, 32, 64, 128]
    assert default_topic_count([5]) == 2
    assert default_topic_count([1] * 500 + [430] * 100) == 64
    assert fitted([day_of(0, [["a", "b"], ["b", "c"]] * 9)], topics=20).model.topic_count == 3


articles = st.lists(
    st.lists(st.sampled_from("abcdefg"), max_size=6).map(lambda words: words * 60), min_size=1, max_size=5
)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.dictionaries(st.integers(-5000, 5000), articles, min_size=1, max_size=4),
    st.lists(st.lists(st.sampled_from("afxyz"), max_size=4), max_size=3),
    st.sampled_from(sorted(METHODS)),
    st.sampled_from([None, 1, 20]),
    st.sampled_from([None, 1e-6, 100.0]),
    st.sampled_from([None, 1e-9, 100.0]),
)
def test_any_small_input_gives_proper_distributions(texts, tomorrow, method, topics, alpha, chain_variance):
    days = [*(day_of(offset, texts[offset]) for offset in sorted(texts)), day_of(5001, [["a"]])]
    result = fitted(days, method=method, topics=topics, alpha=alpha, chain_variance=chain_variance)
    assert list(result.states) == [day.days[0] for day in days]
    assert all(value is None or math.isfinite(value) for value in (result.perplexity, result.coherence))
    later = day_of(9000, tomorrow)
    advanced = [advance(result.model, previous, later) for previous in (None, result.states[FIRST_DAY + 5001])]
    for day, state in zip([*days, later, later], [*result.states.values(), *advanced], strict=True):
        on_day = topics_on(result.model, state)
        assert (on_day.probabilities > 0).all()
        assert on_day.probabilities.sum(axis=0) == pytest.approx(1, abs=1e-3)
        assert on_day.word_ids.tolist() == sorted(set(on_day.word_ids.tolist()))
        assert len(set(labels(on_day))) == result.model.topic_count
        totals = mixtures(result.model, on_day, day).sum(axis=1)
        assert np.minimum(totals, abs(totals - 1)).max(initial=0) < 1e-3
