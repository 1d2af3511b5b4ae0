"""A story's score, as a product of parts that an editor can read."""

import numpy as np
from scipy.sparse import csr_array

from app.analysis.corpus import Corpus
from app.analysis.stories.matrices import Floats, membership, row_norms, with_values

_OUT = 0.5
_NOV = 2.0
_COH = 0.0
_PEAK = 0.0
_VOL = 0.0
_C = 2.0


def score_parts(week: Corpus, members: csr_array, sums: csr_array, novelty: Floats) -> dict[str, Floats]:
    """`members` marks each story's independent articles, and `sums` adds up their vectors."""
    articles = members.sum(axis=1).astype(float)
    outlets = np.unique(week.sources, return_inverse=True)[1]
    volume = np.bincount(outlets)
    by_outlet = members @ membership(outlets, len(volume)).T
    voices = by_outlet.power(_OUT) @ (volume / volume[outlets].mean()) ** -_VOL
    new = with_values(sums, sums.data**_C)
    days = members @ membership(week.days - week.days[0], 7).T
    return {
        "articles": articles,
        "independence": voices / articles,
        "novelty": ((new @ novelty) / new.sum(axis=1).clip(1e-9)) ** (_NOV * (_OUT if len(volume) == 1 else 1)),
        "focus": (row_norms(sums) / articles) ** _COH * (days.toarray().max(axis=1) / articles) ** _PEAK,
    }
