"""A story's label and keywords.

The label is a headline with everything struck out that the story's other headlines do not also say. What is left keeps
its order and its particles, so it reads as a short headline and holds no wording of one article alone.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np

from app.analysis.compounds import headline_units
from app.analysis.morphemes import analyse, code_points
from app.analysis.words import fold_width

_KEYWORDS = 8
_LONGEST_LABEL = 32
_CANDIDATES = 3
_COMPARED = 40
_SHARED_BY = 0.1
_LONGEST_TITLE = 120
_PIECE_DISCOUNT = 0.9
_COMPOUND_SHARE = 0.6
_TAG = re.compile(r"【[^】]{0,5}】|\([^)]*\)|\[[^]]*]|(?:\||\s[-–—]\s).*")
_LINK = re.compile(r"[のがをにでとへはもや、・]|から|への|での|との|[.,:-]")
# Dropping one of these would state as a fact what the headline denies or only expects.
_QUALIFIER = re.compile(
    r"[ぁ-ん]{0,4}?(?:ず|ない|なし)|[へか](?![ぁ-ん\w])|を?(?:否定|拒否|見送り?|中止|撤回|延期|断念|失敗|未遂)"
)


class Wording(NamedTuple):
    titles: list[str]  # the best first
    signature: dict[str, float]  # the heaviest first


class _Phrase(NamedTuple):
    start: int
    end: int
    worth: float


def describe(stories: Sequence[Wording]) -> list[tuple[str, list[str]]]:
    """Each story's label and keywords."""
    titles = [[_plain(title) for title in story.titles[:_COMPARED]] for story in stories]
    runs = iter(_runs([title for own in titles for title in own[:_CANDIDATES]]))
    described = []
    for own, story in zip(titles, stories, strict=True):
        keywords = _keywords(story.signature, "\n".join(own))
        labels = [_strike_out(title, next(runs), own, story.signature) for title in own[:_CANDIDATES]]
        worth, label = max(labels, key=lambda candidate: candidate[0], default=(0.0, ""))
        described.append((label if worth else " ".join(keywords[:3]), keywords))
    return described


def _plain(title: str) -> str:
    return " ".join(_TAG.sub(" ", fold_width(title[:_LONGEST_TITLE])).split())


def _runs(titles: list[str]) -> list[list[list[int]]]:
    """For each title, its runs of nouns and numbers, each as the positions at which it may be cut."""
    bounds = [0, *accumulate(len(title) + 1 for title in titles)]
    morphemes = analyse(code_points("\n".join([*titles, ""])), bounds)
    starts, ends, joined = headline_units(morphemes)
    owners = np.searchsorted(bounds, starts, side="right") - 1
    offsets = np.array(bounds)[owners]
    found: list[list[list[int]]] = [[] for _ in titles]
    for owner, start, end, continues in zip(
        *(part.tolist() for part in (owners, starts - offsets, ends - offsets, joined)), strict=True
    ):
        if continues:
            found[owner][-1].append(end)
        else:
            found[owner].append([start, end])
    return found


def _strike_out(title: str, runs: list[list[int]], titles: list[str], signature: dict[str, float]) -> tuple[float, str]:
    """The shared wording of one of `titles`, and how much of the story it tells."""
    needed = max(2, round(_SHARED_BY * len(titles)))
    phrases = []
    for cuts in runs:
        shares = [sum(title[start:end] in other for other in titles) for start, end in pairwise(cuts)]
        for shared, units in groupby(zip(pairwise(cuts), shares, strict=True), lambda unit: unit[1] >= needed):
            spans, counts = zip(*units, strict=True)
            start, end = spans[0][0], spans[-1][1]
            if shared and end - start <= _LONGEST_LABEL:
                phrases.append(_Phrase(start, end, max(counts)))

    kept: list[_Phrase] = []
    room, said = _LONGEST_LABEL + 1, ""
    for phrase in sorted(phrases, key=lambda phrase: -phrase.worth):
        text = title[phrase.start : phrase.end]
        if len(text) < room and text not in said:
            kept.append(phrase)
            room, said = room - len(text) - 1, f"{said} {text}"
    kept.sort()
    # One character on its own says nothing.
    links = [bool(_LINK.fullmatch(title, left.end, right.start)) for left, right in pairwise(kept)]
    label, pieces = "", 0
    for phrase, before, after in zip(kept, [False, *links], [*links, False], strict=False):
        if phrase.end - phrase.start > 1 or before or after:
            qualifier = None if after else _QUALIFIER.match(title, phrase.end)
            label += title[phrase.start : phrase.end]
            label += (
                title[phrase.end : kept[kept.index(phrase) + 1].start]
                if after
                else f"{qualifier[0] if qualifier else ''} "
            )
            pieces += not after
    folded = label.casefold()
    told = sum(weight for word, weight in signature.items() if word in folded)
    return told * _PIECE_DISCOUNT**pieces, label.strip()


def _keywords(signature: dict[str, float], titles: str) -> list[str]:
    """The leading words, a compound standing for its parts where it is nearly as heavy, spelled as in the titles."""
    chosen: list[str] = []
    for word, weight in signature.items():
        whole = max(
            (other for other in signature if word in other and signature[other] >= _COMPOUND_SHARE * weight), key=len
        )
        if len(whole) > 1 and not any(word in other or other in whole or whole in other for other in chosen):
            chosen.append(whole)
    folded = titles.casefold()
    spelled = []
    for word in chosen[:_KEYWORDS] or list(signature)[:_KEYWORDS]:
        start = folded.find(word)
        original = titles[start : start + len(word)]
        spelled.append(original if original.casefold() == word else word)
    return spelled
