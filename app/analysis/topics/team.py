"""Threads for kernels. Work is split so that the result never depends on their number."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Team(ThreadPoolExecutor):
    def __init__(self, threads: int) -> None:
        self.size = max(threads, 1)
        super().__init__(self.size)

    def each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Like `map` without a future for each item: every thread, the caller's too, takes the next when free."""
        queue = iter(range(len(items)))
        results: dict[int, Result] = {}

        def work() -> None:
            for index in queue:
                results[index] = function(items[index])

        others = [self.submit(work) for _ in range(self.size - 1)]
        work()
        for other in others:
            other.result()
        return [results[index] for index in range(len(items))]

    def shares(self, items: Sequence[Item]) -> list[Sequence[Item]]:
        """A share for each thread, for work whose result is the same however it is split."""
        return [items[first :: self.size] for first in range(min(self.size, len(items)))]
