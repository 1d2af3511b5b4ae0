"""Days of articles given as words, for testing the methods without the tokeniser."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.words import word_id

VOCABULARY = 20_000


def day_of(day, articles, sources=None):
    """Each article is "title words" or "title words | body words"."""
    words = sorted({word for article in articles for word in article.split()} - {"|"}, key=word_id)
    columns = {word: column for column, word in enumerate(words)}

    def count(texts):
        cells = [(row, columns[word]) for row, text in enumerate(texts) for word in text.split() if word != "|"]
        rows_and_columns = np.array(cells, np.int32).reshape(-1, 2).T
        return csr_array((np.ones(len(cells), np.int32), tuple(rows_and_columns)), shape=(len(texts), len(words)))

    titles = [article.split("|")[0] for article in articles]
    return Corpus(
        keys=np.arange(len(articles)),
        times=np.arange(len(articles)) + day * 86_400,
        days=np.full(len(articles), day, np.int32),
        sources=sources or ["outlet"] * len(articles),
        titles=titles,
        word_ids=np.array([word_id(word) for word in words], np.int64),
        words=words,
        counts=count(articles),
        title_counts=count(titles),
    )


def background_articles(random, count, length=8):
    """Articles on nothing in particular, their words drawn by Zipf's law."""
    shares = 1 / np.arange(5, VOCABULARY + 5)
    drawn = random.choice(VOCABULARY, (count, length), p=shares / shares.sum())
    return [" ".join(f"w{number}x" for number in numbers) for numbers in drawn]
