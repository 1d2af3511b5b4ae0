import gzip
import io
import lzma
import subprocess
import sys
import tracemalloc

import pytest

from app.ingest import limits
from app.ingest.limits import MB
from app.ingest.reader import Reading
from app.ingest.types import Article, ReadOptions
from tests.unit.ingest.files import JST, ROWS, Result, as_csv, as_jsonl, as_rss, as_workbook, as_zip, refusal

CAPPED_READER = """
import io, resource, sys, zoneinfo
from app.errors import WadaiError
from app.ingest.reader import Reading
from app.ingest.types import ReadOptions
resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
try:
    for _ in Reading(io.BytesIO(sys.stdin.buffer.read()), ReadOptions(zoneinfo.ZoneInfo("UTC"))):
        pass
except WadaiError as error:
    print(error.code, "limit" in error.message)
"""


def gigabytes(piece, start="", pack=gzip.compress):
    return pack(start.encode()) + pack(piece * (4 * MB // len(piece))) * 1000


BOMBS = {
    "gzip": (lambda: gigabytes(b"\0"), "line_too_long"),
    "xz": (lambda: gigabytes(b"a", as_jsonl() + '{"a": "', lzma.compress), "unpacked_too_large"),
    "zip": (lambda: as_zip({"a.csv": b"a" * 40 * MB}), "unpacked_too_large"),
    "empty lines": (lambda: gigabytes(b"\n", as_jsonl()), "too_many_rows"),
    "wide empty rows": (lambda: gigabytes(b"," * 500 + b"\n", as_csv()), "too_many_rows"),
    "bad rows": (lambda: gigabytes(b",x,\n", as_csv()), "too_many_rejections"),
    "layers": (lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"a")))), "archive_too_deep"),
    "deep JSON": (lambda: b"[" * 100_000, "json_too_complex"),
    "wide JSON": (lambda: b"[" + b"[]," * 3_000_000 + b"[]]", "json_too_complex"),
    "columns": (lambda: b"a," * 100_000, "too_many_columns"),
    "distant cells": (
        lambda: as_workbook({"a": [["a"]]}, lambda book: book["a"].cell(10**6, 16_000, 1)),
        "document_too_large",
    ),
    "large grid": (
        lambda: as_workbook({"a": [["a"]]}, lambda book: book["a"].cell(10**6, 90, 1)),
        "document_too_large",
    ),
}


@pytest.mark.parametrize(("make", "code"), BOMBS.values(), ids=BOMBS)
def test_bombs_are_refused_under_a_cap_on_memory_and_time(make, code):
    child = subprocess.run([sys.executable, "-c", CAPPED_READER], input=make(), capture_output=True, check=True)
    assert child.stdout.decode().split() == [code, "True"]


def test_a_feed_that_stalls_its_parser(monkeypatch):
    monkeypatch.setattr(limits, "PARSER_SECONDS", 1)
    assert refusal(as_rss([f"<author>{'a' * 400_000}</author>"])).code == "document_too_large"


@pytest.mark.parametrize(
    ("limit", "data"),
    [
        ("MAX_UPLOAD_BYTES", as_csv()),
        ("MAX_UNPACKED_BYTES", gzip.compress(as_csv().encode(), mtime=0)),
        ("MAX_DOCUMENT_BYTES", '[{"date": "2024-05-03", "title": "朝市"}]'),
        ("MAX_FEED_BYTES", as_rss([])),
        ("MAX_ARCHIVE_MEMBERS", as_zip({"a": as_csv(), "b": as_csv()})),
        ("MAX_ARCHIVE_INDEX_BYTES", as_zip({"a": as_csv()})),
    ],
    ids=lambda value: value if str(value).startswith("MAX") else "",
)
def test_sizes(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 1)
    assert refusal(data).status == 413


@pytest.mark.parametrize(
    "line",
    [
        lambda: as_jsonl([ROWS[0] | {"body": "a" * (limits.MAX_BODY_CHARS + 1)}]),
        lambda: as_jsonl([ROWS[0] | {"title": "a" * (limits.MAX_TITLE_CHARS + 1)}]),
        lambda: as_jsonl([ROWS[0] | {"source": "a" * (limits.MAX_LABEL_CHARS + 1)}]),
        lambda: as_jsonl([ROWS[0] | {"url": "https://news.example/" + "a" * limits.MAX_URL_CHARS}]),
        lambda: as_jsonl([ROWS[0] | {str(number): 0 for number in range(limits.MAX_COLUMNS)}]),
        lambda: as_jsonl([ROWS[0] | {"extra": "a" * limits.MAX_LINE_BYTES}]),
        lambda: '{"a":' * 2000 + "1" + "}" * 2000 + "\n",
    ],
)
def test_a_row_past_a_limit_costs_that_row(line):
    result = Result(as_jsonl() + line() + as_jsonl())
    assert (len(result.articles), result.rejected_lines) == (6, [4])
    assert "limit" in result.rejections[0].reason


@pytest.mark.parametrize("write", [as_csv, as_jsonl])
def test_memory_does_not_follow_the_size_of_the_file(write):
    def peak(rows):
        text = write([ROWS[0] | {"title": str(number**3), "body": "朝市。" * 200} for number in range(rows)])
        reading = Reading(io.BytesIO(gzip.compress(text.encode(), 1)), ReadOptions(JST))
        tracemalloc.start()
        try:
            assert sum(isinstance(result, Article) for result in reading) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(8000) < peak(1000) + MB
