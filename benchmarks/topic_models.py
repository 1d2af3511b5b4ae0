"""wadai's dynamic topic model against each peer that is installed: speed on one core, perplexity and coherence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter, process_time
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from app.analysis.topics.model import fit, topics_on
from app.analysis.topics.types import Fit, FitOptions
from benchmarks.corpus_days import read_days
from benchmarks.peers import blei_dtm, gensim_dtm, tomotopy_dtm
from benchmarks.topic_task import Fitted, Scores, Task, make_task, score

REPEATS = 5  # wadai's fits are short, so their median is taken


@dataclass(frozen=True)
class Options:
    blei: Path | None = None  # the built program
    skip: tuple[str, ...] = ()  # of "blei", "gensim" and "tomotopy"
    short_days: int = 14
    topics: int = 20


class Row(NamedTuple):
    """`ratio` is the peer's time over wadai's."""

    case: str
    peer: str
    ratio: float
    peer_seconds: float
    wadai_seconds: float
    peer_scores: Scores
    wadai_scores: Scores


def run(corpus_path: Path, options: Options) -> Iterator[Row]:
    """Blei's program and gensim get the first days only: the whole corpus would take them hours."""
    days = read_days(corpus_path)
    peers: dict[str, Callable[[Task], Fitted]] = {}
    if options.blei:
        peers["blei"] = partial(blei_dtm.fit, program=options.blei)
    if find_spec("tomotopy"):
        peers["tomotopy"] = tomotopy_dtm.fit
    peers["gensim"] = gensim_dtm.fit
    peers = {name: peer for name, peer in peers.items() if name not in options.skip}

    with threadpool_limits(1):
        whole = make_task(days, options.topics)
        yield _two_threads(whole)
        yield from _compare(whole, {name: peer for name, peer in peers.items() if name == "tomotopy"})
        yield from _compare(make_task(days[: options.short_days], options.topics), peers)


def _compare(task: Task, peers: dict[str, Callable[[Task], Fitted]]) -> Iterator[Row]:
    ours = _fit_wadai(task, 1, process_time)
    our_scores = score(task, ours.topics)
    for name, peer in peers.items():
        seconds, topics = peer(task)
        yield Row(_case(task), name, seconds / ours.seconds, seconds, ours.seconds, score(task, topics), our_scores)


def _two_threads(task: Task) -> Row:
    one, two = _fit_wadai(task, 1, perf_counter), _fit_wadai(task, 2, perf_counter)
    if not np.array_equal(one.topics, two.topics):
        raise AssertionError("Two threads gave other topics than one.")
    scores = score(task, one.topics)
    case = f"{_case(task)}, two threads"
    return Row(case, "wadai on one", one.seconds / two.seconds, one.seconds, two.seconds, scores, scores)


def _fit_wadai(task: Task, threads: int, clock: Callable[[], float]) -> Fitted:
    """The product's whole `fit` with its defaults, its own perplexity and coherence included."""
    days = task.corpora()

    def timed() -> tuple[float, Fit]:
        started = clock()
        result = fit(days, FitOptions(topics=task.topic_count), lambda _: None, threads)
        return clock() - started, result

    _, result = timed()  # compiles or loads the kernels
    seconds = float(np.median([timed()[0] for _ in range(REPEATS)]))
    return Fitted(seconds, np.stack([topics_on(result.model, state).probabilities for state in result.states.values()]))


def _case(task: Task) -> str:
    return f"{len(task.days)} days, {sum(map(len, task.days)):,} articles"


def lines(corpus_path: Path, options: Options) -> Iterator[str]:
    yield "Each pair is the peer / wadai."
    for row in run(corpus_path, options):
        scores = zip(Scores._fields, row.peer_scores, row.wadai_scores, strict=True)
        figures = [
            f"{row.ratio:,.2f}x",
            f"seconds {row.peer_seconds:.3f} / {row.wadai_seconds:.3f}",
            *(f"{name.replace('_', ' ')} {theirs:.4g} / {ours:.4g}" for name, theirs, ours in scores),
        ]
        yield f"{row.case}, against {row.peer}: {', '.join(figures)}"
