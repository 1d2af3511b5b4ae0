"""BERTopic on a week's articles: UMAP, HDBSCAN and c-TF-IDF with the library's defaults, on wadai's words."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from app.analysis.comparison.types import Group, Vectors

if TYPE_CHECKING:
    from app.analysis.corpus import Corpus

SMALLEST_TOPIC = 10
FEWEST_ARTICLES = 2 * SMALLEST_TOPIC  # HDBSCAN finds two topics or none
TOPIC_WORDS = 20
SEED = 0


def find_groups(week: "Corpus", vectors: Vectors) -> list[Group]:
    """The largest first. Articles that BERTopic calls outliers are in no group."""
    from bertopic import BERTopic
    from hdbscan import HDBSCAN
    from sklearn.feature_extraction.text import CountVectorizer
    from umap import UMAP

    if len(np.unique(week.counts.indices)) < 2:  # c-TF-IDF fails on fewer words
        return []
    model = BERTopic(
        top_n_words=TOPIC_WORDS,
        umap_model=UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=SEED, n_jobs=1),
        # A worker's process cannot start others.
        hdbscan_model=HDBSCAN(min_cluster_size=SMALLEST_TOPIC, prediction_data=True, core_dist_n_jobs=1),
        vectorizer_model=CountVectorizer(analyzer=str.split),
    )
    topic_of = np.array(model.fit_transform(_documents(week), vectors)[0])
    groups = []
    for topic in range(topic_of.max() + 1):
        rows = np.flatnonzero(topic_of == topic)
        closeness = vectors[rows] @ vectors[rows].mean(axis=0) / np.linalg.norm(vectors[rows], axis=1)
        words = [(week.words[int(term)], float(weight)) for term, weight in model.get_topic(topic) if term.isdigit()]
        groups.append(Group(rows[np.argsort(-closeness, kind="stable")].tolist(), words))
    return sorted(groups, key=lambda group: (-len(group.rows), min(group.rows)))


def _documents(week: "Corpus") -> list[str]:
    """Each word as its column's number: BERTopic would cut a word at a space, and strip all that is not ASCII."""
    counts = week.counts
    return [
        " ".join(map(str, np.repeat(counts.indices[start:end], counts.data[start:end]).tolist()))
        for start, end in pairwise(counts.indptr.tolist())
    ]
