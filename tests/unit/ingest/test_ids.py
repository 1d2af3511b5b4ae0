import unicodedata

import pytest

from tests.unit.ingest.files import ROWS, Result, as_csv, as_jsonl


def id_of(**fields):
    (name,) = Result(as_jsonl([ROWS[0] | fields])).ids
    return name


@pytest.mark.parametrize(
    "url", ["http://Example.org/a/?p=1", "https://example.org/a?utm_source=x&p=1", " example.org/a?p=1&ref=rss"]
)
def test_one_page_has_one_id(url):
    assert id_of(url=url, title="訂正") == id_of(url="https://example.org/a?p=1")


def test_different_pages_have_different_ids():
    ends = ["a", "A", "a?p=1", "a?p=2", "a?ref=1", "a#1", "a#2", "?p=1"]
    assert len({id_of(url=f"https://example.org/{end}") for end in ends}) == len(ends)


@pytest.mark.parametrize("url", ["-", "なし", "https://example.org/", "https://example.org/news/"])
def test_a_url_that_articles_share_merges_none(url):
    assert len(set(Result(as_csv([row | {"url": url} for row in ROWS])).ids)) == 3


def test_a_corrected_headline_keeps_its_id():
    row = ROWS[0] | {"url": "https://example.org/1"}
    assert len(set(Result(as_csv([row, row | {"title": "訂正"}])).ids)) == 1


def test_ids_from_content():
    assert id_of() == id_of(date="2024-05-02T22:30Z") == id_of(title=unicodedata.normalize("NFD", ROWS[0]["title"]))
    assert Result(as_csv()).ids == Result(as_jsonl()).ids
    assert len({id_of(), id_of(source="風見日報"), id_of(date="2024-05-04"), id_of(body="別")}) == 4


@pytest.mark.parametrize("column", ["id", "No.", "記事番号", ""])
@pytest.mark.parametrize("numbers", [(1, 2, 3), (0, 1, 2), (3, 2, 1), (1, 2, 1)])
def test_row_numbers_are_not_ids(column, numbers):
    text = as_csv([{column: number} | row for number, row in zip(numbers, ROWS, strict=True)])
    assert Result(text).ids == Result(as_csv()).ids


def test_numbers_that_are_ids():
    counted = [{"id": number} | row for number, row in enumerate(ROWS, 1)]
    assert Result(as_csv(counted), columns={"id": "id"}).ids == Result(as_jsonl(counted)).ids == ["1", "2", "3"]
    assert Result("id,category\n1,地域\n2,文化\n").ids == ["1", "2"]
    assert Result(as_csv([{"id": 4801} | ROWS[0]])).ids == ["4801"]


def test_numbers_that_excel_has_rounded_are_not_ids():
    assert len(set(Result(as_csv([{"id": "1.23457E+15"} | row for row in ROWS])).ids)) == 3


@pytest.mark.parametrize("name", [".", "..", "a\nb", "a\0", "a" * 501, True, 2**70])
def test_unusable_ids_are_rejected(name):
    assert Result(as_jsonl([ROWS[0], ROWS[1] | {"id": name}])).rejected_lines == [2]
