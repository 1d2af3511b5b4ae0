"""tomotopy's DTModel, with the settings of its own example, on one worker."""

from time import process_time

import numpy as np

from benchmarks.topic_task import Fitted, Task

ITERATIONS = 1000
PHI_VARIANCE = 0.01


def fit(task: Task) -> Fitted:
    import tomotopy  # in the dependency group `benchmarks`

    model = tomotopy.DTModel(k=task.topic_count, t=len(task.days), phi_var=PHI_VARIANCE, seed=0)
    for t, day in enumerate(task.bags()):
        for bag in day:
            model.add_doc([str(word) for word, count in bag for _ in range(count)], timepoint=t)
    started = process_time()
    model.train(ITERATIONS, workers=1)
    seconds = process_time() - started
    topics = np.array([[model.get_topic_word_dist(k, t) for k in range(model.k)] for t in range(len(task.days))])
    return Fitted(seconds, topics[:, :, np.argsort([int(word) for word in model.used_vocabs])].transpose(0, 2, 1))
