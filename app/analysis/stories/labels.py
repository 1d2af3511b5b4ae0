"""A story's label and keywords.

The label is a headline with everything struck out that the story's other headlines do not also say. What is left keeps
its order and its particles, so it reads as a short headline and holds no wording of one article alone.
"""

import re
from collections.abc import Iterator, Sequence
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
# The share of the titles that must have a unit, the leading unit of a clause, and that of a compound cut short.
_UNIT_SHARE = 0.1
_CLAUSE_SHARE = 0.2
_CUT_SHARE = 0.4
_LONGEST_TITLE = 120
_PIECE_DISCOUNT = 0.9
_LATER_DISCOUNT = 0.7
_BARE_LENGTH = 6
_COMPOUND_SHARE = 0.45
_TAG = re.compile(r"【[^】]{0,5}】|\([^)]*\)|\[[^]]*]|(?:\||\s[-–—]\s).*")
_PARTICLE = re.compile(
    r"[のがをにでとへはもや]?[、・]?|から|への|での|との|さ[んま][がのに、]?|ら[がの]?|ぶり[のに]?|ご|-"
)
_VERB = re.compile(r"[のがをにでと]?(?P<stem>[一-鿿]{1,2}[ぁ-ん])[ぁ-ん]{0,2}")
_LAST_VERB = re.compile(r"[がをに]?(?P<stem>[一-鿿]{1,2}(?![のがをにでとへはもやか])[ぁ-ん]{1,3})(?!\w)")
_GRAMMAR = re.compile(r"[ぁ-ん]{0,4}?(?:ず|ない|なし)|さ[んま]|[へか](?!\w)")
_PLAN = re.compile(r"[にへを]?(?:向け|目指|めざ)|[のを]?(?:方針|意向|見通し|見込み)")
_DENIAL = re.compile(
    r"[をはがに]?(?P<stem>否定|拒否|見送り?|中止|撤回|延期|断念|失敗|未遂|[一-鿿]{1,2}[ぁ-ん]{0,3}(?:ず|ない))"
)


class Wording(NamedTuple):
    titles: list[str]  # the best first
    signature: dict[str, float]  # the heaviest first


class _Phrase(NamedTuple):
    start: int
    end: int
    titles: int  # how many have its commonest unit


def describe(stories: Sequence[Wording]) -> list[tuple[str, list[str]]]:
    """Each story's label and keywords."""
    titles = [[_plain(title) for title in story.titles[:_COMPARED]] for story in stories]
    described = []
    for own, story, (worth, label) in zip(titles, stories, _best_labels(titles, stories), strict=True):
        keywords = _keywords(story.signature, "\n".join(own))
        if not worth or len(label) <= _BARE_LENGTH:
            # A bare name does not say what happened.
            told = [label] if worth else []
            label = " ".join([*told, *(word for word in keywords if not worth or not _overlap(word, label))][:3])
        described.append((label, keywords))
    return described


def _best_labels(titles: list[list[str]], stories: Sequence[Wording]) -> list[tuple[float, str]]:
    """The worth and text of each story's best label. A later title is tried only if, left whole, it could win."""
    best = [(0.0, "")] * len(stories)
    for place in range(_CANDIDATES):
        discount = _LATER_DISCOUNT**place
        hopeful = [
            index
            for index, (own, story) in enumerate(zip(titles, stories, strict=True))
            if place < len(own) and _worth([own[place]], story.signature) * discount >= best[index][0]
        ]
        for index, runs in zip(hopeful, _runs([titles[index][place] for index in hopeful]), strict=True):
            pieces = _strike_out(titles[index][place], runs, titles[index])
            best[index] = max(best[index], (_worth(pieces, stories[index].signature) * discount, " ".join(pieces)))
    return best


def _worth(pieces: list[str], signature: dict[str, float]) -> float:
    """How much of the story these pieces of a title tell."""
    folded = " ".join(pieces).casefold()
    return sum(weight for word, weight in signature.items() if word in folded) * _PIECE_DISCOUNT ** len(pieces)


def _overlap(first: str, second: str) -> bool:
    return first.casefold() in second.casefold() or second.casefold() in first.casefold()


def _plain(title: str) -> str:
    return " ".join(_TAG.sub(" ", fold_width(title[:_LONGEST_TITLE])).split())


def _uncut(text: str) -> str:
    """A text of the same length in which MeCab finds no gap inside 2.8, 15%, Wi-Fi or 選択的."""
    text = text.replace("的", "性")
    return re.sub(r"(?<=\d)(?:%|[.,](?=\d))", "0", re.sub(r"(?a)(?<=[A-Za-z])[-&](?=\w)", "x", text))


def _runs(titles: list[str]) -> list[list[list[int]]]:
    """For each title, its runs of nouns and numbers, each as the positions at which it may be cut."""
    bounds = [0, *accumulate(len(title) + 1 for title in titles)]
    morphemes = analyse(code_points(_uncut("\n".join([*titles, ""]))), bounds)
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


def _strike_out(title: str, runs: list[list[int]], titles: list[str]) -> list[str]:
    """The shared wording of one of `titles`, in pieces."""
    kept: list[_Phrase] = []
    room, said = _LONGEST_LABEL + 1, ""
    for phrase in sorted(_shared_phrases(title, runs, titles), key=lambda phrase: -phrase.titles):
        text = title[phrase.start : phrase.end]
        if len(text) < room and text not in said:
            kept.append(phrase)
            room, said = room - len(text) - 1, f"{said} {text}"

    clauses: list[_Phrase] = []
    for phrase in sorted(kept):
        if clauses and _is_link(title[clauses[-1].end : phrase.start], titles):
            last = clauses.pop()
            phrase = _Phrase(last.start, phrase.end, max(last.titles, phrase.titles))
        clauses.append(phrase)

    least = _CLAUSE_SHARE * len(titles)
    finished = [_finish(title, clause, titles) for clause in clauses if clause.titles >= least]
    return [piece for piece in finished if len(piece) > 1]


def _shared_phrases(title: str, runs: list[list[int]], titles: list[str]) -> Iterator[_Phrase]:
    """The stretches of each run whose units are all in other titles too."""
    needed = max(2, round(_UNIT_SHARE * len(titles)))
    for cuts in runs:
        units = [_Phrase(start, end, _holders(title[start:end], titles)) for start, end in pairwise(cuts)]
        most = max(unit.titles for unit in units)
        # A compound that has a leading word stays whole if it can: half of it may mean something else.
        if most >= needed and min(unit.titles for unit in units) >= 2:
            yield _Phrase(cuts[0], cuts[-1], most)
            continue
        for shared, members in groupby(units, lambda unit: unit.titles >= needed):
            stretch = list(members)
            most = max(unit.titles for unit in stretch)
            if shared and (stretch[-1].end == cuts[-1] or most >= _CUT_SHARE * len(titles)):
                yield _Phrase(stretch[0].start, stretch[-1].end, most)


def _holders(text: str, titles: list[str]) -> int:
    return len([title for title in titles if text in title])


def _is_link(gap: str, titles: list[str]) -> bool:
    if _PARTICLE.fullmatch(gap):
        return True
    verb = _VERB.fullmatch(gap)
    return verb is not None and _holders(verb["stem"], titles) >= 2


def _finish(title: str, clause: _Phrase, titles: list[str]) -> str:
    """A clause with its verb, if that is shared. Without what denies it, it would be false, so it is then left out."""
    text = title[clause.start : clause.end]
    if ending := _GRAMMAR.match(title, clause.end):
        return text + ending[0]
    if _PLAN.match(title, clause.end):
        return text + "へ"
    if denial := _DENIAL.match(title, clause.end):
        return text + denial[0] if _holders(denial["stem"], titles) >= 2 else ""
    verb = _LAST_VERB.match(title, clause.end)
    if verb and _holders(verb["stem"], titles) >= 2:
        return text + verb[0]
    # Cut from the middle of a sentence, 成立 or 逮捕 would read as done.
    return "" if len(text) <= 2 and clause.start and title[clause.end : clause.end + 1].isalpha() else text


def _keywords(signature: dict[str, float], titles: str) -> list[str]:
    """The leading words, a compound standing for its parts where it is nearly as heavy, spelled as in the titles."""
    chosen: list[str] = []
    for word, weight in signature.items():
        whole = max(
            (other for other in signature if word in other and signature[other] >= _COMPOUND_SHARE * weight), key=len
        )
        if len(whole) > 1 and not any(word in other or _overlap(whole, other) for other in chosen):
            chosen.append(whole)
            if len(chosen) == _KEYWORDS:
                break
    folded = titles.casefold()
    spelled = []
    for word in chosen or list(signature)[:_KEYWORDS]:
        start = folded.find(word)
        original = titles[start : start + len(word)]
        spelled.append(original if original.casefold() == word else word)
    return spelled
