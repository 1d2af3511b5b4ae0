"""Each part of a story's score, against the formulas of docs/methods/stories.md worked on a small week."""

from math import sqrt

import numpy as np
import pytest
from scipy.sparse import csr_array

from app.analysis.stories.scoring import score_parts
from app.analysis.stories.vectors import WeekVectors
from tests.support.word_days import day_of

STORY = [{"東京": 0.6, "工場": 0.8}] * 3 + [{"工場": 0.6, "住民": 0.8}]
OTHERS = [{f"weather{number}x": 1 / 3 for number in range(9)}] + [{"株価": 1}] * 3
NOVELTY = {"東京": 1, "工場": 0.5}
FAMILIARITY = {"東京": 0.25, "工場": 0.5, "住民": 1}


def parts_of(sources, stories=2):
    """The first story's parts. The second is the weather report, which has more words than can lead a story."""
    week = day_of(0, [" ".join(article) for article in STORY + OTHERS], list(sources))

    def by_word(values):
        return np.array([values.get(word, 0) for word in week.words], np.float32)

    vectors = csr_array(np.array([by_word(article) for article in STORY + OTHERS]))
    members = csr_array(np.array([[1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 0, 0, 0]][:stories], np.float32))
    parts = score_parts(week, members, WeekVectors(vectors, by_word(NOVELTY), by_word(FAMILIARITY)))
    return {name: float(values[0]) for name, values in parts.items()}


def test_each_part():
    # Outlet a has three of the story's articles and b has one. Each has half of the week.
    voices = 3**0.75 + 1
    a, b = 3**0.75 / voices, 1 / voices
    cosine = sqrt(3 / 15) * sqrt(1 / 5)  # 工場 is 3 of a's 15 words and 1 of b's 5
    tokyo, factory, residents = 1.8**2, 3.0**2, 0.8**2  # the squared sums of the story's vectors
    squares = tokyo + factory + residents
    assert parts_of("aaababbb") == pytest.approx(
        {
            "articles": 4,
            "independence": voices / 4,
            "breadth": 1 / (a * a + b * b + 2 * a * b * cosine),
            "novelty": (tokyo + factory / 2) / squares,
            "standing": 1 + (tokyo / 4 + factory / 2 + residents) / squares,
            "named": (0.3 + 3 / 4) ** 0.2,
            "cast": ((0.15 + (3 + 0.2) / (3 + 1)) / 0.35) ** (0.75 * 3 / 6),
            "focus": (sqrt(squares) / 4) ** 0.7,
            "variety": sqrt(sqrt(4) * 3 / 8),
        },
        rel=1e-5,
    )


def test_a_collections_only_outlet_is_not_discounted():
    parts = parts_of("aaaaaaaa")
    assert (parts["independence"], parts["breadth"]) == pytest.approx((1, 1), rel=1e-5)


def test_the_parts_do_not_depend_on_the_weeks_other_stories():
    assert parts_of("aaababbb", stories=1) == pytest.approx(parts_of("aaababbb"))
