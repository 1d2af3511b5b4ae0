"""Runs wadai and each installed peer on your corpus, and prints ratios.

python -m benchmarks CORPUS [--full-text FILE] [--blei PROGRAM] [--only CASE]...
"""

import argparse
from functools import cache
from pathlib import Path

from benchmarks import service, stories, topic_models
from benchmarks.synthetic import Stream

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path, help="JSON Lines of articles, some months long")
parser.add_argument("--headlines", type=Path, help="another corpus for the service's cases")
parser.add_argument("--full-text", type=Path, help="a corpus with long bodies, if the first has none")
parser.add_argument("--blei", type=Path, help="the built program of GitHub blei-lab/dtm")
parser.add_argument("--skip", action="append", default=[], choices=["blei", "gensim", "tomotopy"])
parser.add_argument("--only", action="append", choices=["models", "stories", "year", "scaling", "live", "storing"])
parser.add_argument("--share", type=float, default=1, help="shrinks the service's inputs, for a quick look")
given = parser.parse_args()


@cache
def stream() -> Stream:
    return Stream(given.headlines or given.corpus, given.full_text or given.corpus)


cases = {
    "models": lambda: topic_models.lines(given.corpus, topic_models.Options(given.blei, tuple(given.skip))),
    "stories": lambda: stories.lines(given.headlines or given.corpus),
    "year": lambda: service.year(stream(), given.share),
    "scaling": lambda: service.scaling(stream(), given.share),
    "live": lambda: service.live(stream(), given.share),
    "storing": lambda: service.storing(stream(), given.share),
}
for name in given.only or cases:
    for line in cases[name]():
        print(line, flush=True)
