"""The running service, through HTTP and the command line. Each case yields lines to print."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from threading import Event, Thread
from time import perf_counter

import fugashi
import psycopg

from benchmarks.measuring import analyse, as_uploads, fresh_server, p95, timed, upload
from benchmarks.synthetic import Article, Stream
from tests.support.server import Server, wadai, wait_until

YEAR_ARTICLES = 158_000
STORING_ROUNDS = READING_ROUNDS = 5
NEWS = "/v1/collections/news"


def _warm_up(server: Server, stream: Stream) -> None:
    """Loads the kernels, and compiles them on the first run after an install."""
    analyse(server, "warm", as_uploads(stream.articles(9000, 28)))


def year(stream: Stream, share: float) -> Iterator[str]:
    count, days = int(YEAR_ARTICLES * share), int(365 * share)
    articles = list(stream.articles(count, days, with_bodies=True))
    tagger = fugashi.Tagger()
    bare = timed(lambda: [len(tagger(f"{article['title']}\n{article['body']}")) for article in articles])
    uploads = as_uploads(articles)
    articles.clear()
    with fresh_server() as server:
        _warm_up(server, stream)
        full = analyse(server, "news", uploads)
        yield (
            f"{count:,} full articles over {days} days: {full.seconds / bare:.2f}x bare fugashi "
            f"({full.seconds:.1f} s / {bare:.1f} s), {full.gigabytes:.2f} GB"
        )
        day = analyse(server, "news", as_uploads(stream.articles(count // days, 1, True, first_day=days)))
        yield f"one more day: {day.seconds / full.seconds:.1%} of that ({day.seconds:.2f} s)"
        yield from _reading(server)
        yield from _commands(server)


def _reading(server: Server) -> Iterator[str]:
    def items(path: str) -> list[dict]:
        return server.http.get(f"{NEWS}/{path}").json()["items"]

    def repeated(path: str) -> float:
        """The median of some rounds, as each is short."""
        return median(p95(server, [path], 10_000) for _ in range(READING_ROUNDS))

    words = [word["word"] for week in items("weeks") for word in items(f"weeks/{week['week']}/words?limit=10")]
    reads = {
        "a week's stories": [f"{NEWS}/weeks/{week['week']}/stories?limit=10" for week in items("weeks")],
        "a topic's history": [f"{NEWS}/topics/{topic['id']}/history?limit=366" for topic in items("topics")],
        "a search": [f"{NEWS}/articles?limit=20&q={word}" for word in words],
    }
    health = repeated("/healthz")
    idle = {}
    for name, paths in reads.items():
        idle[name] = repeated(paths[0])
        varied = p95(server, paths, 10_000)
        distinct = p95(server, [f"{paths[n % len(paths)]}&n={n}" for n in range(600)], 600)
        alone = median(timed(partial(server.http.get, f"{path}&alone")) for path in paths[:50])
        yield (
            f"{name}: p95 {idle[name] / health:.1f}x /healthz ({1000 * idle[name]:.1f} ms / {1000 * health:.1f} ms); "
            f"{varied / health:.1f}x over {len(paths)} such requests in turn; "
            f"{distinct / health:.0f}x if no request repeats; {1000 * alone:.1f} ms for one client's first request"
        )

    done = Event()

    def keep_training() -> None:
        while not done.is_set():
            server.finish_job("news", "train", activate=False)

    trainer = Thread(target=keep_training)
    trainer.start()
    done.wait(2)
    for name, paths in reads.items():
        yield f"{name} during training: {repeated(paths[0]) / idle[name]:.1f}x its idle p95"
    done.set()
    trainer.join()


def _commands(server: Server) -> Iterator[str]:
    commands: dict[str, Callable[[], object]] = {"--help": partial(wadai, "--help")}
    for name in ("top", "bursts", "report", "compare"):
        commands[name] = lambda name=name: server.run(name, "news").check_returncode()
    yield ", ".join(f"wadai {name} {median(timed(run) for _ in range(5)):.2f} s" for name, run in commands.items())
    pages = ["weeks", "topics", "bursts", "rising", "stories?limit=10", "stories?limit=10&category=world"]
    pages += ["words/日本/history", "articles?q=日本&limit=20", "weeks/latest/words", "weeks/latest/comparison"]
    yield ", ".join(f"{page} {1000 * timed(partial(server.http.get, f'{NEWS}/{page}')):.0f} ms" for page in pages)


def scaling(stream: Stream, share: float) -> Iterator[str]:
    """Each input against one a tenth of its size, on a server of its own."""
    cases = {
        "430,000 headlines": [(int(count * share), 365, {}) for count in (43_000, 430_000)],
        "ten years of days": [(int(40 * days * share), days, {}) for days in (365, 3650)],
        "a week of 50,000": [(int(count * share), 7, {}) for count in (5000, 50_000)],
        "K = 200": [(int(43_000 * share), 98, {"topics": topics}) for topics in (20, 200)],
    }
    for name, sizes in cases.items():
        costs = []
        for count, days, settings in sizes:
            uploads = as_uploads(stream.articles(count, days))
            with fresh_server() as server:
                _warm_up(server, stream)
                server.http.put(NEWS, json=settings).raise_for_status()
                costs.append(analyse(server, "news", uploads))
        small, large = costs
        yield (
            f"{name}, 10x the input: {large.seconds / small.seconds:.1f}x the time "
            f"({large.seconds:.1f} s / {small.seconds:.1f} s), {large.gigabytes / small.gigabytes:.1f}x the memory "
            f"({large.gigabytes:.2f} GB)"
        )


def live(stream: Stream, share: float) -> Iterator[str]:
    """How long 50 more articles take to reach the results of a very large open week."""
    for name, count, with_bodies in (
        ("headlines", int(50_000 * share), False),
        ("full articles", int(20_000 * share), True),
    ):
        with fresh_server() as server, psycopg.connect(server.database_url, autocommit=True) as db:
            _warm_up(server, stream)
            before = _database_bytes(db)
            analyse(server, "news", as_uploads(stream.articles(count, 7, with_bodies)))
            kilobytes = (_database_bytes(db) - before) / count / 1000
            began = perf_counter()
            upload(server, "news", as_uploads(stream.articles(50, 1, with_bodies, first_day=6)))
            wait_until(lambda: not server.http.get(NEWS).json()["pending_articles"])
            yield f"a week of {count:,} {name}: live in {perf_counter() - began:.1f} s, {kilobytes:.1f} kB an article"


def _database_bytes(db: psycopg.Connection) -> int:
    [(size,)] = db.execute("SELECT pg_database_size(current_database())")
    return size


def storing(stream: Stream, share: float) -> Iterator[str]:
    """The median of some rounds, as each is short."""
    for name, count, with_bodies in (("headlines", 100_000, False), ("full articles", 30_000, True)):
        articles = list(stream.articles(int(count * share), 100, with_bodies))
        rounds = sorted((_store(stream, articles) for _ in range(STORING_ROUNDS)), key=lambda pair: pair[0] / pair[1])
        ours, bare = rounds[STORING_ROUNDS // 2]
        yield f"storing {len(articles):,} {name}: {ours / bare:.1f}x a bare COPY ({ours:.2f} s / {bare:.2f} s)"


def _store(stream: Stream, articles: list[Article]) -> tuple[float, float]:
    """Seconds over HTTP, and for a COPY of ready rows into a table with the same columns and indexes."""
    uploads = as_uploads(articles)
    fields = ("id", "published_at", "title", "body", "source", "category")
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})
    rows = "".join(
        "\t".join(["1", "1", "1", article["published_at"][:10], *(article[f].translate(escapes) for f in fields)])
        + "\n"
        for article in articles
    ).encode()
    with fresh_server() as server, psycopg.connect(server.database_url, autocommit=True) as db:
        _warm_up(server, stream)
        db.execute("CREATE TABLE bare (LIKE articles INCLUDING ALL)")
        began = perf_counter()
        columns = ", ".join(("collection_id", "import_id", "revision", "day", *fields))
        with db.cursor().copy(f"COPY bare ({columns}) FROM STDIN") as copy:
            copy.write(rows)
        bare = perf_counter() - began
        return timed(partial(upload, server, "news", uploads)), bare
