"""The table of methods. The API, the command, the dashboard and the job all follow it."""

from functools import partial

from app.analysis.comparison import bertopic, count_bursts, thresholds
from app.analysis.comparison.types import BurstMeasure, Grouping, Reordering

OWN = "score"  # the method that the others are compared with

METHODS: dict[str, Reordering | Grouping] = {
    OWN: Reordering("wadai's own score"),
    "paper_score": Reordering("The second paper's 2 · MF-ib + 2TF-ib"),
    "tf_idf": Reordering("The tf-idf of the story's best word"),
    "bertopic": Grouping("BERTopic's topics, by size", bertopic.find_groups, bertopic.FEWEST_ARTICLES, "bertopic"),
}

BURST_MEASURES: dict[str, BurstMeasure] = {
    OWN: BurstMeasure("wadai's own score", partial(thresholds.measure, "score")),
    "burst": BurstMeasure("The first paper's bz", partial(thresholds.measure, "burst")),
    "count": BurstMeasure("Kleinberg's automaton on the topic's article counts", count_bursts.measure),
}

GROUPINGS = {name: method for name, method in METHODS.items() if isinstance(method, Grouping)}
