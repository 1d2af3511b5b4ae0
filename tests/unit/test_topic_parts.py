import os
import subprocess
import sys

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import minimize

from app.analysis.topics import model as topic_model
from app.analysis.topics.chains import find_mode
from app.analysis.topics.describe import labels, match, top_rows, top_words
from app.analysis.topics.types import DayTopics, FitOptions
from app.analysis.words import word_id
from tests.support.themed_days import day_of, ordinary_articles


def topics_of(*topics):
    words = sorted({word for topic in topics for word in topic}, key=word_id)
    table = np.array([[topic.get(word, 1e-6) for topic in topics] for word in words], np.float32)
    return DayTopics(np.array([word_id(word) for word in words]), words, table / table.sum(axis=0))


@pytest.mark.parametrize("variance", [0.005, 0.02, 0.5])
def test_a_chain_reaches_its_posterior_mode(variance):
    counts = np.array([2, 0, 3, 1, 0, 25, 14, 0, 3, 1], np.float32)
    exposure = np.array([100, 80, 120, 90, 0, 150, 100, 60, 100, 110], np.float32)
    gaps = np.array([1, 1, 3, 1, 1, 1, 30, 1, 1])

    def cost(logits):
        return exposure @ np.exp(logits) - counts @ logits + np.sum(np.diff(logits) ** 2 / (2 * variance * gaps))

    rates = np.exp(minimize(cost, np.full(10, -3.0)).x)
    factors = counts[:, None].copy()
    find_mode(factors, exposure, np.array([0, *(1 / (variance * gaps)), 0], np.float32))
    assert factors[:, 0] * counts.sum() / exposure.sum() == pytest.approx(rates, rel=0.01)


def test_coherence_is_gensims_npmi():
    texts = ordinary_articles(np.random.default_rng(0), each=30)
    result = topic_model.fit([day_of(0, texts)], FitOptions(topics=5), lambda share: None, 2)
    topics = [[word for word, _ in topic] for topic in top_words(topic_model.overall(result.model), 10)]
    reference = CoherenceModel(
        topics=topics, texts=texts, dictionary=Dictionary(texts), coherence="c_npmi", window_size=99, processes=1
    )
    assert result.coherence == pytest.approx(reference.get_coherence(), abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    arrays(np.float32, st.tuples(st.integers(1, 300), st.integers(1, 4)), elements=st.integers(0, 30)),
    st.integers(1, 100),
)
def test_top_rows_equal_a_full_sort(table, count):
    assert np.array_equal(top_rows(table, count), np.argsort(-table.T, axis=1, kind="stable")[:, :count])


def test_top_words_come_with_their_probabilities():
    topics = topics_of({"雪": 3, "雨": 1}, {"雨": 1})
    assert top_words(topics, 5)[0] == [("雪", pytest.approx(0.75)), ("雨", pytest.approx(0.25))]


def test_a_label_has_no_part_beside_its_compound():
    topic = {
        "霧ヶ瀬": 10,
        "沖地震": 9,
        "霧ヶ瀬沖": 9,
        "霧ヶ瀬沖地震": 8,
        "地震": 11,
        "避難": 5,
        "避難所": 1,
        "断水": 4,
        "道路": 3,
    }
    assert labels(topics_of(topic)) == ["霧ヶ瀬沖地震・避難・断水"]


def test_a_label_has_no_two_pieces_of_one_longer_name():
    topic = {"星ノ沢市立": 9, "市立病院": 8, "医師": 5, "救急": 4}
    assert labels(topics_of(topic)) == ["星ノ沢市立・医師・救急"]


def test_a_label_keeps_a_latin_word_inside_another():
    assert labels(topics_of({"rain": 9, "ai": 8, "open ai": 2, "model": 1})) == ["rain・ai・model"]


def test_labels_are_distinct_even_for_equal_topics():
    assert len(set(labels(topics_of(*[{"雪": 3, "雨": 1}] * 5)))) == 5


def test_match_is_one_to_one_and_leaves_new_topics_alone():
    old = topics_of({"雪": 5, "雨": 3}, {"株": 5, "円": 3}, {"棋士": 1})
    new = topics_of({"株": 5, "円": 1, "金利": 2}, {"株": 5, "円": 3}, {"選挙": 1}, {"雪": 4, "雨": 4, "風": 1})
    assert match(old, new) == [None, 1, None, 0]
    assert match(old, topics_of({"選挙": 1})) == [None]


FIT_IN_A_NEW_PROCESS = """
import hashlib
import numpy as np
from app.analysis.packing import pack
from app.analysis.topics.model import fit
from app.analysis.topics.types import FitOptions
from tests.support.themed_days import day_of, ordinary_articles

days = [day_of(t, ordinary_articles(np.random.default_rng(t), each=20)) for t in range(10)]
result = fit(days, FitOptions(topics=32), lambda share: None, 1)
print(hashlib.sha256(pack(result)).hexdigest())
"""


def test_newly_compiled_and_cached_kernels_give_the_same_model(tmp_path, pytestconfig):
    def digest(blas_threads):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": blas_threads}
        command = [sys.executable, "-c", FIT_IN_A_NEW_PROCESS]
        return subprocess.check_output(command, env=environment, cwd=pytestconfig.rootpath)

    assert digest("1") == digest("2")
