import csv
from datetime import date, datetime, time

import pytest

from tests.unit.ingest.files import EXPECTED, ROWS, Result, as_csv, as_workbook, as_zip, refusal


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "cp932", "euc_jp", "utf_16", "iso2022_jp"])
@pytest.mark.parametrize("separator", [",", "\t", ";", "|"])
def test_separators_and_encodings(encoding, separator):
    assert Result(as_csv(header=["日付", "見出し", "本文"], delimiter=separator).encode(encoding)).rows == EXPECTED


@pytest.mark.parametrize(
    "title", ["髙波町で①番の記録", "SNSで“青潮”募集か 町長と姉が説明", "猫の「時計 for Kazami」【Kazamiアプリ】"]
)
@pytest.mark.parametrize("ending", ["", "\r\n"])
def test_one_short_row_in_cp932(title, ending):
    assert Result(f"date,title\r\n2024-05-03,{title}{ending}".encode("cp932")).titles == [title]


@pytest.mark.parametrize(
    "text",
    [
        "記事一覧,,\n,,\n\n" + as_csv(),
        "作成日,2024/6/2\n" + as_csv(),
        "sep=;\n" + as_csv(delimiter=";"),
        as_csv(header=[" Date ", "ＴＩＴＬＥ", "Body　"]),
        as_csv(header=["配信日時（JST）", "記事タイトル", "記事本文"]),
        as_csv(header=["publishedAt", "Headline", "full_text"]),
        as_csv(lineterminator="\r"),
        as_csv(lineterminator=",,\r\n"),
        as_csv(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
        as_csv(lineterminator="\n").replace("\n", "\r\n"),
        as_csv() + ",,\n　,,\n\x1a",
        as_csv(ROWS[:1]) + "\ufeff" + as_csv(ROWS[1:]),
        "```csv\n" + as_csv() + "```\n",
        "date,title,body\n" + as_csv([{"name": f"r{n}"} | row for n, row in enumerate(ROWS)]).partition("\n")[2],
    ],
)
def test_ways_of_saving(text):
    assert Result(text).rows == EXPECTED


def test_the_best_name_wins():
    result = Result(
        "indexed_date,updated_at,publish_date,description,content,title,media_url,url\n"
        "2024-06-09,2024-06-08,2024-05-03,要約,全文,朝市,example.org,https://example.org/1\n"
        "2024-06-09,2024-06-08,2024-05-04,要約,,灯台,example.org,https://example.org/2\n"
    )
    assert result.rows == [("2024-05-03 00:00", "朝市", "全文"), ("2024-05-04 00:00", "灯台", "要約")]
    assert result.reading.columns == {"published_at": "publish_date", "title": "title", "body": "content", "url": "url"}


def test_named_columns_win():
    text = "一覧\nいつ,date,なに,title\n2024-05-03,2020-01-01,朝市,別\n"
    assert Result(text, columns={"published_at": "いつ", "title": " なに"}).rows == [("2024-05-03 00:00", "朝市", None)]
    assert "date, title, body" in refusal(as_csv(), columns={"title": "題"}).message
    assert refusal(as_csv(), columns={"headline": "title"}).code == "unknown_field"


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("", "empty_file", "empty"),
        ("\ufeff\r\n", "empty_file", "empty"),
        ("見出し,URL\n朝市,https://example.org/1\n", "no_date_column", "見出し, URL"),
        ("取得日時,見出し\n2024-05-03,朝市\n", "no_date_column", "--column published_at=NAME"),
        ("日付,件数\n2024-05-03,4\n", "no_text_column", "日付, 件数"),
        ("いつ;なに\n2024-05-03;朝市\n", "no_columns", "いつ, なに"),
        ("date,title\n2024-05-03,あさいち".encode("utf_16_le"), "no_columns", "header row"),
        ("朝市が開かれた", "no_columns", "header row"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(255, 0, -1)), "unreadable_file", "UTF-8"),
    ],
)
def test_files_that_cannot_be_read(text, code, words):
    error = refusal(text)
    assert (error.status, error.code) == (422, code)
    assert words in error.message


def test_headlines_alone_get_a_notice():
    assert "No body column" in Result("date,title\n2024-05-03,朝市\n").notices


def test_empty_and_missing_cells_are_left_out():
    (article,) = Result("date,title,body,source,category\n2024-05-03,朝市,NA,\n").articles
    assert (article.body, article.source, article.category) == (None, None, None)


def test_lines_count_the_breaks_inside_cells():
    result = Result(as_csv() + "昨日,朝市,本文\n2024-06-02,朝市,1,500人\n")
    assert [article.line for article in result.articles] == [2, 4, 5]
    assert result.rejected_lines == [6, 7]


def test_unescaped_quotation_marks_stay():
    assert Result('date\ttitle\n2024-05-03\t"初夏の味"が並ぶ\n2024-05-04\t5"の画面\n').titles == [
        '"初夏の味"が並ぶ',
        '5"の画面',
    ]


@pytest.mark.parametrize("last", ["灯台", '"灯台"'])
def test_an_unclosed_quotation_mark_costs_one_row(last):
    result = Result(f'date,title\n2024-05-03,"朝市\n2024-05-04,風見線\n2024-05-05,{last}\n')
    assert (result.titles, result.rejected_lines) == (["風見線", "灯台"], [2])


def test_undecodable_bytes_later_on_cost_their_row():
    rows = 4000
    data = ("date,title\n" + f"2024-05-03,{'朝市が開かれた。' * 20}\n" * rows).encode("cp932")
    result = Result(data + b"2024-05-04,\x81\n" + "2024-05-05,灯台\n".encode("cp932"))
    assert (len(result.articles), result.titles[-1], result.rejected_lines) == (rows + 1, "灯台", [rows + 2])


def test_workbook_cells():
    rows = [
        [],
        [None, "記事一覧"],
        [None, "id", "日付", "時刻", "見出し"],
        [None, 5001, datetime(2024, 5, 3, 7, 30), None, "朝市"],
        [None, 5007, date(2024, 5, 14), time(23, 45), "風見線"],
        [None, 5009, None, time(9, 5), "灯台"],
        [None, 5010, 20240601, None, 2024],
        [None, 5011, "未定", None, "花火"],
    ]
    result = Result(as_workbook({"記事": rows}, lambda book: book["記事"].merge_cells("C5:C6")))
    assert result.ids == ["5001", "5007", "5009", "5010"]
    assert result.times == ["2024-05-03 07:30", "2024-05-14 23:45", "2024-05-14 09:05", "2024-06-01 00:00"]
    assert result.titles[-1] == "2024"
    assert result.rejected_lines == [8]
    assert "sheet 記事" in result.rejections[0].reason


def test_every_visible_sheet_is_read():
    header = list(ROWS[0])
    sheets = {"説明": [["この表について"]], "空": [], "5月": [header, *EXPECTED[:2]], "6月": [header, EXPECTED[2]]}
    sheets["下書き"] = [header, EXPECTED[0]]
    result = Result(as_workbook(sheets, lambda book: setattr(book["下書き"], "sheet_state", "hidden")))
    assert result.rows == EXPECTED
    assert "sheet 説明 was left out" in result.notices


def test_opendocument():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [ROWS[1], EXPECTED[1]])
    content = f'<office:document-content><table:table table:name="記事">{rows}</table:table></office:document-content>'
    members = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<manifest/>"}
    assert Result(as_zip(members | {"content.xml": content})).rows == [EXPECTED[1]]


def test_a_workbook_that_cannot_be_opened():
    assert "password" in refusal(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)).message
