"""Text that is repeated across pages (headers, footers, error notices), told from reprints without a list of phrases.

A reprint repeats as a whole: the sentences that tell its headline are as widespread as the rest. A footer is far more
widespread than the text that tells the headline of the pages that it is on.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.analysis import vocabulary
from app.analysis.morphemes import Flags, Ints
from app.analysis.tokens import Passages, Tokens, passages

_BODY_PAGES = 3
_BODY_EXCESS = 2.5
_TITLE_PAGES = 10
# Without a source, the copies of a wire story look like one site repeating a title, unless it goes on for days.
_UNSOURCED_TITLE_PAGES = 100
_TITLE_DAYS = 4


def repeated_passages(tokens: Tokens, earlier: Sequence[Passages]) -> Flags:
    """For each passage, whether to leave it out."""
    today = passages(tokens)
    seen = np.array([vocabulary.look_up(day.hashes, day.articles, today.hashes) for day in (today, *earlier)])
    places = today.hashes.searchsorted(tokens.passage_hashes)
    pages, days = seen.sum(axis=0)[places], np.count_nonzero(seen, axis=0)[places]
    if not (pages > 1).any():
        return np.zeros(len(pages), bool)

    rows, articles = tokens.passage_rows, len(tokens.keys)
    sourced = np.array([bool(source) for source in tokens.sources])[rows]
    common_title = (pages >= np.where(sourced, _TITLE_PAGES, _UNSOURCED_TITLE_PAGES)) | (days >= _TITLE_DAYS)
    common_title &= tokens.in_title

    # How many pages carry each article's own text. An article whose body does not tell its title has none.
    headline = tokens.in_title & ~common_title
    telling = _shared_words(tokens, headline, ~tokens.in_title)
    untitled = np.bincount(rows[tokens.in_title], minlength=articles) == 0
    telling = np.where(untitled[rows], tokens.passage_sizes, telling)
    log_copies = _mean(rows, np.log(pages), telling, articles)

    excess = np.log(pages) - _mean(places, log_copies[rows], np.ones(len(rows)), len(today.hashes))[places]
    repeated: Flags = ~tokens.in_title & (pages >= _BODY_PAGES) & (excess >= np.log(_BODY_EXCESS))

    # A common title stays if it is all the title there is and the body tells it, as with a daily market report.
    told = 2 * _shared_words(tokens, ~tokens.in_title & ~repeated, common_title) >= tokens.passage_sizes
    has_headline = np.bincount(rows[headline], minlength=articles) > 0
    repeated |= common_title & (has_headline[rows] | ~told)
    return repeated


def _shared_words(tokens: Tokens, reference: Flags, asked: Flags) -> Ints:
    """For each `asked` passage, how many of its words are in the `reference` passages of the same article."""
    if not (asked.any() and reference.any()):
        return np.zeros(len(asked), np.intp)
    owners = np.repeat(np.arange(len(asked)), tokens.passage_sizes)
    cells = tokens.passage_rows[owners].astype(np.int64) * len(tokens.words) + tokens.columns
    known, wanted = np.sort(cells[reference[owners]]), asked[owners]
    found = vocabulary.look_up(known, np.ones(len(known), np.int8), cells[wanted])
    return np.bincount(owners[wanted][found > 0], minlength=len(asked))


def _mean(
    groups: Ints, values: NDArray[np.float64], weights: Ints | NDArray[np.float64], size: int
) -> NDArray[np.float64]:
    totals = np.bincount(groups, weights, size).clip(min=1)
    return np.asarray(np.bincount(groups, values * weights, size) / totals, float)
