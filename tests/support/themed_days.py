"""Made-up articles on known themes, as lists of words, for testing topic models."""

import numpy as np

from tests.support import word_days

FIRST_DAY = 739_000


def day_of(offset, articles):
    return word_days.day_of(FIRST_DAY + offset, [" ".join(words) for words in articles])


def article(rng, theme, length=12, words=40, shift=0):
    """Words such as `b7` of one theme, the first ones commonest. `shift` slides the theme's vocabulary along."""
    chances = 1 / np.arange(3, words + 3)
    return [f"{theme}{rank + shift}" for rank in rng.choice(words, length, p=chances / chances.sum()).tolist()]


def ordinary_articles(rng, each=8, themes="abcd", **shape):
    return [article(rng, theme, **shape) for theme in themes for _ in range(each)]
