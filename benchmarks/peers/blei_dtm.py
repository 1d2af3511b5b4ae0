"""David Blei and Sean Gerrish's C program (GitHub blei-lab/dtm), with the settings of its sample.sh."""

import resource
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.topic_task import Fitted, Task

SETTINGS = {
    "mode": "fit",
    "rng_seed": 0,
    "initialize_lda": "true",
    "top_chain_var": 0.005,
    "alpha": 0.01,
    "lda_sequence_min_iter": 6,
    "lda_sequence_max_iter": 20,
    "lda_max_em_iter": 10,
}


def fit(task: Task, program: Path) -> Fitted:
    days = task.bags()
    with TemporaryDirectory() as name:
        folder = Path(name)
        lines = [" ".join([str(len(bag)), *(f"{word}:{count}" for word, count in bag)]) for day in days for bag in day]
        (folder / "news-mult.dat").write_text("\n".join(lines) + "\n")
        (folder / "news-seq.dat").write_text("".join(f"{count}\n" for count in [len(days), *map(len, days)]))
        settings = SETTINGS | {"ntopics": task.topic_count, "corpus_prefix": "news", "outname": "run"}
        command = [str(program.resolve()), *(f"--{key}={value}" for key, value in settings.items())]
        before = _children_seconds()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        seconds = _children_seconds() - before
        files = sorted(folder.glob("run/lda-seq/topic-*-var-e-log-prob.dat"))
        logs = np.stack([np.loadtxt(file).reshape(task.size, len(days)) for file in files])
    return Fitted(seconds, np.exp(logs).T)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
