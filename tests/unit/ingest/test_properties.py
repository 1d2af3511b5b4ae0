import gzip
import json
import lzma
from contextlib import suppress
from datetime import datetime
from email.utils import format_datetime
from xml.sax.saxutils import escape

from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import WadaiError
from tests.unit.ingest.files import JST, ROWS, Result, as_csv, as_jsonl, as_rss, as_workbook, as_zip

quick = settings(derandomize=True, deadline=None, database=None, max_examples=150)

# Every character is in all the encodings. With no letter and no semicolon, no tag or entity can form.
texts = st.text("朝市灯台表能ソあア、。「」　 ,|\t\n\"'\\<>&{}[]/#=019", max_size=30).map("青潮の{}です".format)
moments = st.datetimes(datetime(2020, 1, 1), datetime(2025, 12, 31)).map(
    lambda at: at.replace(microsecond=0, tzinfo=JST)
)
articles = st.lists(st.tuples(moments, texts, texts), min_size=1, max_size=5)
date_styles = st.sampled_from(
    [
        datetime.isoformat,
        format_datetime,
        lambda at: str(int(at.timestamp())),
        lambda at: f"{at.year}/{at.month}/{at.day} {at.hour}:{at:%M:%S}",
        lambda at: f"{at:%Y%m%d%H%M%S}",
        lambda at: f"令和{at.year - 2018}年{at.month}月{at.day}日 {at.hour}時{at.minute}分{at.second}秒",
    ]
)
headers = st.sampled_from(
    [("published_at", "title", "body"), ("配信日時", "見出し", "本文"), ("Date", "Headline", "Text")]
)
writers = st.sampled_from(
    [
        as_jsonl,
        as_csv,
        lambda rows: as_csv(rows, delimiter="\t"),
        lambda rows: "記事一覧\n\n" + as_csv(rows, delimiter=";"),
        lambda rows: json.dumps(rows),
        lambda rows: json.dumps({"data": rows}, ensure_ascii=False, indent=1),
    ]
)
encodings = st.sampled_from(["utf_8", "utf_8_sig", "cp932", "euc_jp", "utf_16"])
packers = st.sampled_from([bytes, gzip.compress, lzma.compress, lambda data: as_zip({"a": data})])


def read_back(data):
    result = Result(data)
    assert result.rejections == []
    return [(article.published_at, article.title, article.body) for article in result.articles]


@quick
@given(articles, date_styles, headers, writers, encodings, packers)
def test_text_forms_read_back_the_same(written, style, header, write, encoding, pack):
    rows = [dict(zip(header, (style(at), title, body), strict=True)) for at, title, body in written]
    assert read_back(pack(write(rows).encode(encoding))) == written


@settings(quick, max_examples=8)
@given(articles, headers)
def test_workbooks_read_back_the_same(written, header):
    rows = [(at.replace(tzinfo=None), title, body) for at, title, body in written]
    assert read_back(as_workbook({"記事": [header, *rows]})) == written


@settings(quick, max_examples=8)
@given(articles, date_styles, encodings)
def test_feeds_read_back_the_same(written, style, encoding):
    items = [
        f"<pubDate>{style(at)}</pubDate><title>{escape(title)}</title><description>{escape(body)}</description>"
        for at, title, body in written
    ]
    assert read_back(as_rss(items).encode(encoding)) == written


@quick
@given(st.text(st.characters(exclude_characters="<&")), st.booleans())
def test_json_keeps_any_text_that_can_be_stored(text, ensure_ascii):
    storable = text.replace("\0", "").encode(errors="ignore").decode()
    data = as_jsonl([ROWS[0] | {"body": text}], ensure_ascii or storable != text)
    assert Result(data).articles[0].body == storable


@settings(quick, max_examples=300)
@given(writers, packers, st.lists(st.tuples(st.integers(0, 400), st.integers(0, 9), st.binary(max_size=4)), max_size=4))
def test_damage_gives_storable_articles_or_a_clear_error(write, pack, edits):
    data = bytearray(pack(write(ROWS).encode()))
    for at, length, replacement in edits:
        data[at : at + length] = replacement
    with suppress(WadaiError):
        result = Result(bytes(data))
        for text in [result.notices, *(value for row in result.articles + result.rejections for value in row)]:
            assert not isinstance(text, str) or b"\0" not in text.encode()
