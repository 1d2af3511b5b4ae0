"""A fresh `wadai serve` to measure, and the yardsticks to measure it by."""

import asyncio
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from itertools import islice
from threading import Event, Thread
from time import perf_counter
from urllib.parse import quote

import numpy as np
import orjson
import psutil

from benchmarks.synthetic import Article
from tests.support.server import Server, serving

UPLOAD_ARTICLES = 5000
CLIENTS = 32


def timed(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


@contextmanager
def fresh_server(**settings: object) -> Iterator[Server]:
    context = serving(requests_per_second=10**6, **settings)
    server = context.__enter__()
    try:
        yield server
    finally:
        with redirect_stdout(io.StringIO()):  # the server's log
            context.__exit__(None, None, None)


def as_uploads(articles: Iterable[Article]) -> list[bytes]:
    lines = map(orjson.dumps, articles)
    return list(iter(lambda: b"\n".join(islice(lines, UPLOAD_ARTICLES)), b""))


def upload(server: Server, collection: str, uploads: Sequence[bytes]) -> None:
    for body in uploads:
        server.http.post(f"/v1/collections/{collection}/articles", content=body).raise_for_status()


@dataclass
class Cost:
    seconds: float
    gigabytes: float


def analyse(server: Server, collection: str, uploads: Sequence[bytes]) -> Cost:
    """From the first upload to the last result, with the peak memory of all processes together (PSS)."""
    peak, done = 0, Event()

    def watch() -> None:
        nonlocal peak
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_full_info().pss for process in server.descendants()))
            if done.wait(2):
                return

    watcher = Thread(target=watch)
    watcher.start()
    began = perf_counter()
    upload(server, collection, uploads)
    job = server.http.post(f"/v1/collections/{collection}/jobs", json={"kind": "analyze"}).headers["location"]
    while (state := server.http.get(job).json())["finished_at"] is None:
        done.wait(min(0.5, 0.02 + (perf_counter() - began) / 100))
    seconds = perf_counter() - began
    done.set()
    watcher.join()
    if state["state"] != "succeeded":
        raise RuntimeError(state["error"])
    return Cost(seconds, peak / 1e9)


def p95(server: Server, paths: Sequence[str], requests: int) -> float:
    """Seconds, with 32 clients that each send a request as soon as the last is answered. The paths take turns."""
    head = f"HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.key}\r\n\r\n"
    waiting = (f"GET {quote(paths[n % len(paths)], '/?=&')} {head}".encode() for n in range(requests))
    times: list[float] = []

    # Bare sockets: an HTTP library would cost more than the server does.
    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        for request in waiting:
            began = perf_counter()
            writer.write(request)
            headers = await reader.readuntil(b"\r\n\r\n")
            if not headers.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(headers)
            await reader.readexactly(int(headers.partition(b"content-length: ")[2].split()[0]))
            times.append(perf_counter() - began)
        writer.close()

    async def all_clients() -> None:
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    asyncio.run(all_clients())
    return float(np.percentile(times, 95))
