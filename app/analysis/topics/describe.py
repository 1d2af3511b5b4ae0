"""Topics in words, and the same topic in two models."""

import numpy as np
from numpy.typing import NDArray

from app.analysis.lookup import places_of
from app.analysis.topics.types import DayTopics, Floats

LABEL_WORDS = 3
LABEL_CANDIDATES = 20
COMPOUND_SHARE = 0.5
SAME_TOPIC = 0.5
GROUP = 64


def top_rows(probabilities: Floats, count: int) -> NDArray[np.intp]:
    """Each topic's most probable words [K, count], as rows."""
    size, topic_count = probabilities.shape
    count = min(count, size)
    # The count-th largest of the maxima of groups of words is a floor that few words reach: only those are sorted.
    groups = max(count, min(size, GROUP))
    peaks = probabilities[: size - size % groups].reshape(-1, groups, topic_count).max(axis=0)
    rows, topics = np.divmod(np.flatnonzero(probabilities >= np.sort(peaks, axis=0)[-count]), topic_count)
    order = np.lexsort((-probabilities[rows, topics], topics))
    firsts = topics[order].searchsorted(np.arange(topic_count))
    return np.asarray(rows[order][firsts[:, None] + np.arange(count)])


def top_words(topics: DayTopics, count: int) -> list[list[tuple[str, float]]]:
    rows = top_rows(topics.probabilities, count)
    probabilities = np.take_along_axis(topics.probabilities.T, rows, axis=1)
    return [
        [(topics.words[row], probability) for row, probability in zip(*topic, strict=True)]
        for topic in zip(rows.tolist(), probabilities.tolist(), strict=True)
    ]


def labels(topics: DayTopics) -> list[str]:
    """A few words that are both common in the topic and particular to it. No two labels are alike."""
    result: list[str] = []
    for topic, rows in enumerate(top_rows(topics.probabilities, LABEL_CANDIDATES)):
        own = topics.probabilities[rows, topic]
        weights = own * np.sqrt(own / topics.probabilities[rows].sum(axis=1))
        words = _without_parts({topics.words[rows[i]]: float(own[i]) for i in np.argsort(-weights, kind="stable")})
        choices = ["・".join(words[:count]) for count in range(LABEL_WORDS, LABEL_WORDS + 3)]
        result.append(next((label for label in choices if label not in result), f"{choices[0]} ({topic + 1})"))
    return result


def _without_parts(candidates: dict[str, float]) -> list[str]:
    """In order, less words that overlap an earlier one. A part that mostly occurs in a compound gives way to it."""
    chosen: list[str] = []
    for word, probability in candidates.items():
        wholes = [
            other for other in candidates if _holds(other, word) and candidates[other] >= COMPOUND_SHARE * probability
        ]
        whole = max(wholes, key=len)
        if not any(_overlap(whole, other) for other in chosen):
            chosen.append(whole)
    return chosen


def _holds(whole: str, part: str) -> bool:
    """Latin text is compared word by word: "ai" is no part of "rain"."""
    return f" {part} " in f" {whole} " if whole.isascii() else part in whole


def _overlap(one: str, other: str) -> bool:
    """One holds the other, or ends in two or more characters that begin the other."""
    return any(
        _holds(left, right)
        or (not left.isascii() and any(left.endswith(right[:size]) for size in range(2, len(right))))
        for left, right in ((one, other), (other, one))
    )


def match(old: DayTopics, new: DayTopics) -> list[int | None]:
    """For each new topic, the old one that it continues: the closest pairs first, one to one."""
    in_old, in_new = places_of(old.word_ids, new.word_ids)
    before, after = old.probabilities, new.probabilities
    lengths = np.outer(np.linalg.norm(after, axis=0), np.linalg.norm(before, axis=0))
    similarity = after[in_new].T @ before[in_old] / lengths
    matches: list[int | None] = [None] * len(similarity)
    while similarity.max() >= SAME_TOPIC:
        new_topic, old_topic = divmod(int(similarity.argmax()), similarity.shape[1])
        matches[new_topic] = old_topic
        similarity[new_topic] = similarity[:, old_topic] = 0
    return matches
