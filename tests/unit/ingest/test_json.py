import json

import pytest

from tests.unit.ingest.files import EXPECTED, ROWS, Result, as_jsonl, refusal


@pytest.mark.parametrize(
    "value",
    [
        ROWS,
        {"status": "ok", "articles": ROWS},
        {"feed": {"title": "青潮新報", "url": "https://example.org/rss"}, "items": ROWS},
        {"title": "青潮新報", "pubDate": "2024-06-02", "items": ROWS},
        {"response": {"tags": [{"title": "地域"}], "docs": ROWS}},
        [{"cat": "地域", "updated": "2024-06-02", "list": ROWS[:2]}, {"cat": "文化", "list": ROWS[2:]}],
        [{"title": "地域", "updated": "2024-06-02", "list": ROWS}],
        {"地域": ROWS[:2], "文化": ROWS[2:]},
        [ROWS[:1], ROWS[1:]],
        {f"a{n}": row for n, row in enumerate(ROWS)},
        {"hits": {"hits": [{"_id": f"a{n}", "_source": row} for n, row in enumerate(ROWS)]}},
        [{"article": row} for row in ROWS],
        [{"date": row["date"], "articles": [{"title": row["title"], "body": row["body"]}]} for row in ROWS],
        [row | {"title": {"rendered": row["title"]}, "body": row["body"].split("\n")} for row in ROWS],
        [row | {"comments": [{"date": "2024-06-02", "body": "感想"}], "items": [{"sku": 1}]} for row in ROWS],
        {name: {str(n): row[name] for n, row in enumerate(ROWS)} for name in ROWS[0]},
        {"columns": list(ROWS[0]), "data": EXPECTED},
    ],
)
@pytest.mark.parametrize("indent", [None, 0, 2])
def test_documents(value, indent):
    assert Result(json.dumps(value, indent=indent)).rows == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + as_jsonl().replace("\n", "\r\n\r\n"),
        as_jsonl().replace("}\n", ', "score": NaN}\n'),
        as_jsonl().replace("\n", ",\n"),
        as_jsonl().replace("\n", ""),
        "[\n" + as_jsonl().replace("\n", ",\n") + "]",
        '{"status": "ok",\n"articles": [\n' + as_jsonl().replace("\n", ",\n", 2) + "]}",
        "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
        as_jsonl([{"articles": ROWS[:2]}, {"articles": ROWS[2:]}]),
        as_jsonl([ROWS[:2], [], ROWS[2:]]),
        "// 5月の記事\n" + as_jsonl(),
        "```json\n" + json.dumps(ROWS, indent=1) + "\n```",
    ],
)
def test_ways_of_writing(text):
    assert Result(text).rows == EXPECTED


@pytest.mark.parametrize("encoding", ["cp932", "utf_16"])
def test_lines_in_other_encodings(encoding):
    assert Result(as_jsonl().encode(encoding)).rows == EXPECTED


@pytest.mark.parametrize("at", [0, 1, 3])
@pytest.mark.parametrize("bad", ['{"title": "朝', "42", '{"date": "2024-05-03"}', '{"id": "a"}', "{}"])
def test_a_bad_line_costs_that_line(at, bad):
    lines = as_jsonl().splitlines()
    result = Result("\n".join([*lines[:at], bad, *lines[at:]]))
    assert (len(result.articles), result.rejected_lines) == (3, [at + 1])


def test_a_file_cut_inside_a_character():
    result = Result(as_jsonl().encode()[:-5])
    assert (len(result.articles), result.rejected_lines) == (2, [3])


def test_a_broken_document_names_its_line():
    error = refusal('[\n {"date": "2024-05-03",\n  "title" "朝市"}\n]')
    assert (error.code, error.details) == ("invalid_json", {"line": 3})


def test_a_partial_update_leaves_the_rest_out():
    (article,) = Result('{"id": 7, "category": "地域", "body": "", "source": null}').articles
    assert article == (1, "7", None, None, "", None, None, "地域")


def test_a_time_of_update_never_replaces_a_missing_date():
    result = Result(as_jsonl([ROWS[0], {"id": "a", "title": "訂正", "updated_at": "2024-06-02"}]))
    assert result.articles[1].published_at is None
    assert "updated_at was used" in Result('{"title": "朝市", "updated_at": "2024-06-02"}').notices


def test_values_inside_objects_and_lists():
    row = ROWS[0] | {"source": {"id": None, "name": "青潮新報"}, "categories": ["地域", "経済"], "meta": {"key": "m-1"}}
    (article,) = Result(json.dumps([row]), columns={"id": "meta.key"}).articles
    assert (article.id, article.source, article.category) == ("m-1", "青潮新報", "地域")


def test_text_is_storable_and_otherwise_verbatim():
    body = " " * 70_000 + "朝\0市\ud83d が\u2028開かれた😀"
    (article,) = Result(as_jsonl([ROWS[0] | {"body": body, "source": "青\0潮"}], ensure_ascii=True)).articles
    assert (article.body, article.source) == (" " * 70_000 + "朝市 が\u2028開かれた😀", "青潮")


def test_a_very_long_first_line():
    result = Result(as_jsonl([ROWS[0] | {"body": "朝" * 1_500_000}], ensure_ascii=True) + "{\n" + as_jsonl())
    assert (len(result.articles[0].body), len(result.articles), result.rejected_lines) == (1_500_000, 4, [2])


def test_a_cut_document_is_refused():
    assert refusal(json.dumps(ROWS)[:-20]).code == "invalid_json"
