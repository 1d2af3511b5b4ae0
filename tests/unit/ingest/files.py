"""Writes fictional articles in each form, and reads them back."""

import csv
import io
import json
import tarfile
import zipfile
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from app.errors import WadaiError
from app.ingest.reader import Reading
from app.ingest.types import Article, ReadOptions, Rejection

JST = ZoneInfo("Asia/Tokyo")
ROWS = [
    {
        "date": "2024-05-03 07:30",
        "title": "青潮町で朝市、1,500人が訪れる",
        "body": '港で開かれた。\n"初夏の味"が並んだ。',
    },
    {"date": "2024-05-14 23:45", "title": "風見線が運転を再開", "body": "風見線は午後に運転を再開した。"},
    {"date": "2024-06-01 12:00", "title": "灯台の一般公開が始まる", "body": "白波岬の灯台が公開された。"},
]
EXPECTED = [tuple(row.values()) for row in ROWS]


class Result:
    def __init__(self, data, zone=JST, **options):
        file = io.BytesIO(data.encode() if isinstance(data, str) else data)
        self.reading = Reading(file, ReadOptions(zone, **options))
        results = list(self.reading)
        self.articles = [result for result in results if isinstance(result, Article)]
        self.rejections = [result for result in results if isinstance(result, Rejection)]
        self.rejected_lines = [rejection.line for rejection in self.rejections]
        self.notices = " ".join(self.reading.notices)
        self.ids = [article.id for article in self.articles]
        self.titles = [article.title for article in self.articles]

    @property
    def times(self):
        return [f"{article.published_at.astimezone(JST):%Y-%m-%d %H:%M}" for article in self.articles]

    @property
    def rows(self):
        """For comparing with EXPECTED."""
        assert self.rejections == []
        return [(time, article.title, article.body) for time, article in zip(self.times, self.articles, strict=True)]


def refusal(data, **options):
    with pytest.raises(WadaiError) as caught:
        Result(data, **options)
    return caught.value


def as_jsonl(rows=ROWS, ensure_ascii=False):
    return "".join(json.dumps(row, ensure_ascii=ensure_ascii) + "\n" for row in rows)


def as_csv(rows=ROWS, header=None, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header or list(rows[0]), *(row.values() for row in rows)])
    return out.getvalue()


def as_zip(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def as_tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return out.getvalue()


def as_workbook(sheets, change=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def as_rss(items, prolog="", namespaces=""):
    inner = "".join(f"<item>{item}</item>\n" for item in items)
    return f'{prolog}<rss version="2.0"{namespaces}><channel><title>青潮新報</title>\n{inner}</channel></rss>'
