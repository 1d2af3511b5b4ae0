import bz2
import gzip
import lzma
import zipfile

import pytest

from tests.unit.ingest.files import EXPECTED, ROWS, Result, as_csv, as_jsonl, as_tar, as_workbook, as_zip, refusal


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress, lambda data: as_zip({"a": data})])
def test_compression(pack):
    assert Result(pack(as_csv().encode("cp932"))).rows == EXPECTED


def test_members_of_mixed_forms():
    members = {
        "1.csv": as_csv(ROWS[:1]),
        "2.jsonl.gz": gzip.compress(as_jsonl(ROWS[1:2]).encode()),
        "3.xlsx": as_workbook({"記事": [list(ROWS[0]), EXPECTED[2]]}),
        "__MACOSX/._1.csv": b"\0\5\xff",
        "photo.JPG": b"\xff\xd8\xff",
        "memo.txt": "5月の記事です。",
    }
    result = Result(as_zip(members))
    assert result.rows == EXPECTED
    assert "memo.txt was left out" in result.notices


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_a_folder_for_each_outlet(pack):
    members = {"text/README.txt": "説明", "text/aoshio/LICENSE.txt": "条件"}
    for number, (date, title, body) in enumerate(EXPECTED):
        members[f"text/aoshio/{number}.txt"] = f"https://example.org/{number}\r\n{date}+0900\r\n{title}\r\n{body}\r\n"
    result = Result(pack(members))
    assert (result.rows, result.notices) == (EXPECTED, "")
    assert {article.source for article in result.articles} == {"aoshio"}


def test_rejections_name_the_member():
    result = Result(as_zip({"a.csv": as_csv() + "昨日,朝市,本文\n", "b.csv": "見出し\n朝市\n"}))
    assert len(result.articles) == 3
    assert [(line, reason[:6]) for line, reason in result.rejections] == [(6, "a.csv:"), (1, "b.csv:")]


@pytest.mark.parametrize("encoding", ["cp932", "utf_8"])
def test_a_lone_unreadable_member_is_named_legibly(encoding):
    name = "記事一覧.csv".encode(encoding)
    error = refusal(as_zip({"x" * len(name): "見出し\n朝市\n"}).replace(b"x" * len(name), name))
    assert error.code == "no_date_column"
    assert error.message.startswith("記事一覧.csv")


@pytest.mark.parametrize("write", [as_csv, as_jsonl])
@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_a_download_cut_short_keeps_its_whole_rows(write, pack):
    titles = [f"朝市の第{number**3}報です" for number in range(3000)]
    data = pack(write([{"date": "2024-05-03", "title": title} for title in titles]).encode())
    result = Result(data[: len(data) // 2])
    assert len(result.titles) > 1000 and result.titles == titles[: len(result.titles)]
    assert result.rejected_lines == [result.articles[-1].line + 1]


def test_archives_that_cannot_be_read():
    archive = as_zip({"a.csv": as_csv()})
    flags = archive.rindex(b"PK\1\2") + 8
    assert refusal(archive[:flags] + b"\1" + archive[flags + 1 :]).code == "encrypted_file"
    assert refusal(archive[:-30]).code == refusal(b"\x1f\x8b\x08").code == "damaged_file"
    assert refusal(as_zip({})).code == refusal(gzip.compress(b"")).code == "empty_file"
    assert "Deflate" in refusal(as_zip({"a.csv": as_csv()}, zipfile.ZIP_BZIP2)).message
