"""The order of a story's articles, and which of them has the headline that tells it best."""

import re

import numpy as np
from scipy.sparse import csr_array

from app.analysis import vocabulary
from app.analysis.corpus import Corpus
from app.analysis.morphemes import Ints
from app.analysis.stories.matrices import Floats, entry_rows, ones

_PLAIN_LENGTH = 30  # characters; a longer headline has to say more to be as good
# Marks of a teaser, a quotation or a reaction, where a report would state the fact.
_TEASER = re.compile(r"[?？!！…‥【“]|\.\.|[―─]{2}|「[^」]{8}|とは|なぜ|受け(?!\w)|[かねよ][」\s]|か$")
_TEASER_DISCOUNT = 0.8
# An event is told when the coverage sets in: earlier headlines only expect it, and later ones take it as known.
_BUSTLE_SECONDS = 24 * 3600
_BUSTLE_POWER = 0.25


def order_articles(week: Corpus, members: csr_array, vectors: csr_array, weights: csr_array) -> list[Ints]:
    """Each story's rows: the best headline, then the rest from the most central. `weights` are the stories' words."""
    stories, rows = entry_rows(members), members.indices
    centrality = _dots(vectors[rows], stories, weights)
    titled = ones(week.title_counts)
    # A word counts by its weight in the story and by how many of the headlines find room for it.
    holders = members @ titled
    told = _dots(titled[rows], stories, (weights * holders).sqrt())
    # Words that few of the other headlines have are a side angle.
    typical = _dots(titled[rows], stories, holders.sqrt()) / np.diff(titled.indptr)[rows].clip(min=1)
    titles = [week.titles[index] for index in rows.tolist()]
    lengths = np.array([len(title) for title in titles])
    teasers = np.array([len(_TEASER.findall(title)) for title in titles])
    merit = (
        _bustle(week, stories, rows) ** _BUSTLE_POWER
        * told
        * typical
        * np.sqrt(centrality / lengths.clip(min=_PLAIN_LENGTH))
        * _TEASER_DISCOUNT**teasers
    )

    is_headline = np.zeros(len(rows), bool)
    is_headline[np.lexsort((rows, -centrality, -merit, stories))[members.indptr[:-1]]] = True
    return np.split(rows[np.lexsort((rows, -centrality, ~is_headline, stories))], members.indptr[1:-1])


def _bustle(week: Corpus, stories: Ints, rows: Ints) -> Floats:
    """How many articles the story has from six hours before each to 18 hours after."""
    moments = stories << 32 | (week.times - week.times[0] + _BUSTLE_SECONDS)[rows]
    ordered, starts = np.sort(moments), moments - _BUSTLE_SECONDS // 4
    return np.asarray(ordered.searchsorted(starts + _BUSTLE_SECONDS) - ordered.searchsorted(starts), float)


def _dots(articles: csr_array, stories: Ints, weights: csr_array) -> Floats:
    """Each article's dot product with its story's row of `weights`, without a copy of that row for each."""
    weights.sort_indices()
    owners = entry_rows(articles)
    found = vocabulary.look_up(
        entry_rows(weights) << 32 | weights.indices, weights.data, stories[owners] << 32 | articles.indices
    )
    return np.bincount(owners, found * articles.data, len(stories)).astype(float)
