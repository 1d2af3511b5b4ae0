"""Telling one event from an outlet's run of like ones: each house fire or signing names other people and places."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.stories.matrices import Floats, membership, ones, only, row_norms, unit_rows
from app.analysis.words import are_names

USUAL_AGREEMENT = 0.2
_UNSEEN_PAIRS = 1  # of the usual agreement, so that few names say little


def names_in(corpus: Corpus, words: csr_array) -> csr_array:
    """Ones at those entries of [rows, the corpus's words] that are names."""
    columns, places = vocabulary.used(words.indices, len(corpus.words))
    return ones(only(words, are_names(vocabulary.pick(corpus.words, columns))[places]))


def name_agreement(corpus: Corpus, members: csr_array) -> Floats:
    """For each group, the mean cosine between the names of two titles that have any."""
    rows = np.unique(members.indices)
    names = unit_rows(names_in(corpus, corpus.title_counts[rows]))
    groups = members[:, rows]
    named = groups @ (np.diff(names.indptr) > 0).astype(float)
    cosines = (row_norms(groups @ names) ** 2 - named).clip(min=0) / 2
    return np.asarray((cosines + _UNSEEN_PAIRS * USUAL_AGREEMENT) / (named * (named - 1) / 2 + _UNSEEN_PAIRS))


def one_outlet_share(corpus: Corpus, members: csr_array) -> Floats:
    """The share of each group's pairs of articles that come from one outlet."""
    by_outlet = members @ published(corpus).T
    articles = np.diff(members.indptr)
    return np.asarray((by_outlet.power(2).sum(axis=1) - articles) / np.maximum(articles * (articles - 1), 1))


def published(corpus: Corpus) -> csr_array:
    """[outlets, articles]"""
    numbers: dict[str, int] = {}
    outlets = np.array([numbers.setdefault(source, len(numbers)) for source in corpus.sources])
    return membership(outlets, len(numbers))
