"""gensim's LdaSeqModel, with its defaults."""

from itertools import chain
from time import process_time

import numpy as np
from gensim.models import LdaSeqModel

from benchmarks.topic_task import Fitted, Task


def fit(task: Task) -> Fitted:
    days = task.bags()
    articles, words = list(chain.from_iterable(days)), dict(enumerate(task.days[0].words))
    started = process_time()
    model = LdaSeqModel(articles, list(map(len, days)), words, num_topics=task.topic_count, random_state=0)
    seconds = process_time() - started
    return Fitted(seconds, np.exp([topic.e_log_prob for topic in model.topic_chains]).T)
