import gzip
import json
from datetime import date, timedelta
from urllib.parse import quote

import pytest
from sqlalchemy import text

from app.api import middleware
from app.ingest.types import Article
from app.services import collections, importing, storing
from app.services.transactions import reading
from tests.support.service import WEEKS

BRIDGE = {
    "id": "a/1",
    "published_at": "2024-02-05T08:15:00+09:00",
    "title": "霧ヶ瀬市で新しい橋が開通",
    "source": "汐鳴タイムズ",
}


def counts(report):
    return {name: report[name] for name in ("created", "updated", "unchanged", "suppressed") if report[name]}


def test_a_repeat_never_doubles_and_an_update_keeps_what_it_leaves_out(service):
    without_id = {"published_at": "2024-02-05T09:00", "title": "朝市に幻のサバ"}
    assert counts(service.add([BRIDGE, without_id, without_id])) == {"created": 2, "unchanged": 1}
    assert counts(service.add([BRIDGE, without_id])) == {"unchanged": 2}
    assert counts(service.add([{"id": "a/1", "body": "<p>式典には<b>市長</b>が出席した。</p>"}])) == {"updated": 1}
    stored = service.get(f"~/articles/{quote('a/1', safe='')}")
    assert stored.items() >= (BRIDGE | {"body": "式典には市長が出席した。"}).items()
    assert (service.get("~")["article_count"], service.get("~")["pending_articles"]) == (2, 2)


def test_good_rows_are_kept_and_bad_ones_are_named_by_line(service):
    lines = [json.dumps(BRIDGE), '{"title": "切れた', json.dumps({"id": "b", "title": "日付なし"})]
    lines.append(json.dumps({"published_at": "9999-01-01", "title": "遠い未来"}))
    report = service.request("POST", "~/articles", content="\n".join(lines)).json()
    assert (report["created"], [rejected["line"] for rejected in report["rejected"]]) == (1, [2, 3, 4])
    assert service.items("~/imports")[0]["rejected"] == 3


@pytest.mark.parametrize("body", [b"", b'{"id": "b", "title": "no date"}', b"\x00\xff\xfe\x01"])
def test_a_file_with_no_usable_row_is_a_problem_and_creates_nothing(service, body):
    reply = service.request("POST", "~/articles", content=body)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert service.items("/v1/collections") == []


def test_a_file_is_read_the_same_raw_under_any_type_and_as_a_form(service):
    file = gzip.compress("日付,見出し\r\n2024/2/4 0:30,髙羽根町で停電\r\n".encode("cp932"))
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    assert counts(service.request("POST", "~/articles", content=file, headers=as_curl_sends_it).json()) == {
        "created": 1
    }
    assert counts(service.request("POST", "~/articles", files={"file": ("記事.csv.gz", file)}).json()) == {
        "unchanged": 1
    }
    assert service.items("~/imports")[0]["filename"] == "記事.csv.gz"
    assert service.items("~/articles")[0]["published_at"] == "2024-02-04T00:30:00+09:00"


def test_json_is_accepted_as_curl_sends_it(service):
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (
        service.request("PUT", "~", content='{"topics": 7}', headers=as_curl_sends_it).json()["settings"]["topics"] == 7
    )


def test_a_dry_run_shows_the_reading_and_stores_nothing(service):
    options = {"dry_run": True, "columns": ["title=お題", "published_at=いつ"], "time_zone": "UTC", "date_order": "dmy"}
    report = service.request(
        "POST", "~/articles", content="いつ,お題\n03/04/2024 10:00,橋が開通\n", params=options
    ).json()
    assert (report["created"], report["import_id"], report["columns"]["title"]) == (1, None, "お題")
    assert report["sample"][0]["published_at"] == "2024-04-03T10:00:00Z"
    assert service.items("/v1/collections") == []


def test_days_and_weeks_are_the_collections(service):
    service.add([BRIDGE | {"published_at": "2024-03-23T15:00:00Z"}])
    service.work()
    assert (service.items("~/articles")[0]["day"], service.items("~/weeks")[0]["week"]) == ("2024-03-24", "2024-03-24")
    service.call("PATCH", "~", {"time_zone": "UTC", "week_start": "monday"})
    service.work()
    [week] = service.items("~/weeks")
    assert (service.items("~/articles")[0]["day"], week["week"], week["revision"]) == ("2024-03-23", "2024-03-18", 1)
    assert service.get("~")["pending_articles"] == 0


@pytest.mark.parametrize("text", ["前\x00", "前\ud800", " " * 70_000, "あいう。" * 380_000, "a1" * 100_000], ids=len)
def test_the_rest_of_an_awkward_text_is_stored_and_counted(service, text):
    service.add([BRIDGE | {"body": text + "。灯台"}])
    service.work()
    assert service.items("~/articles")[0]["body"].endswith("灯台")
    assert service.items("~/words/灯台/history")[0]["articles"] == 1


def test_search_finds_words_and_phrases_in_any_width_before_and_after_analysis(service):
    titles = ["ＡＩ農業の実証実験", "AIで漁業を支援", "農業の支援を拡大", "100%_の確率", "ひらがなだけ"]
    service.add({"id": str(n), "published_at": f"2024-02-0{n + 1}", "title": title} for n, title in enumerate(titles))
    for _ in range(2):
        for query, expected in {
            "ai": "10",
            "農業": "20",
            "ai　農業": "0",
            "農業の支援": "2",
            "%_": "3",
            "だけ": "4",
            "林業": "",
        }.items():
            assert "".join(article["id"] for article in service.items("~/articles", q=query, limit=1)) == expected, (
                query
            )
        service.work()


def test_a_phrase_is_found_however_its_kana_are_written(service):
    titles = ["ガスが漏れて避難", "ｶﾞｽが漏れて避難", "カ\u3099スか\u3099漏れて避難", "ガスは漏れず"]
    service.add({"id": str(n), "published_at": f"2024-02-0{n + 1}", "title": title} for n, title in enumerate(titles))
    service.work()
    for query in (*titles[:3], "が漏れて"):
        assert [article["id"] for article in service.items("~/articles", q=query)] == ["2", "1", "0"], query


def test_search_pages_through_years_of_sparse_matches(service):
    ages = [0, 1, 3, 4, 5, 27, 28, 29, 171, 172, 173, 2000]
    newest = date(2024, 2, 1)
    service.add({"id": str(age), "published_at": str(newest - timedelta(age)), "title": "農業の話題"} for age in ages)
    service.work()
    for limit in (1, 5, 100):
        assert [int(article["id"]) for article in service.items("~/articles", q="農業", limit=limit)] == ages


def test_search_narrows_by_day_outlet_and_category(news):
    wanted = news.articles[200]
    day, named = wanted["published_at"][:10], {name: wanted[name] for name in ("source", "category")}
    expected = {a["id"] for a in news.articles if a["published_at"].startswith(day) and a.items() >= named.items()}
    assert {a["id"] for a in news.items("~/articles", **named, **{"from": day, "to": day})} == expected


def test_a_deleted_article_leaves_every_result_at_once_and_stays_deleted(news):
    alarm = news.items("~/bursts")[0]
    story = news.get(f"~/stories/{alarm['story_id']}")
    doomed = [a for a in news.articles if a["id"] in (alarm["headline"]["id"], story["headline"]["id"])]
    news.call("PATCH", f"~/stories/{story['id']}", {"label": "改めた名"})
    for article in doomed:
        news.call("DELETE", f"~/articles/{article['id']}")
    paths = ["~/bursts", "~/rising", "~/stories", "~/articles", f"~/topics/{alarm['topic_id']}/articles"]
    paths += [f"~/stories/{story['id']}{tail}" for tail in ("", "/articles", "?revision=1", "/articles?revision=1")]
    for _ in range(2):
        assert not any(f'"{article["id"]}"' in news.request("GET", path).text for path in paths for article in doomed)
        assert news.get(f"~/stories/{story['id']}", revision=1)["article_count"] == story["article_count"] - len(doomed)
        news.work()
    assert counts(news.add(doomed)) == {"suppressed": len(doomed)}
    assert counts(news.add(doomed, restore_deleted=True)) == {"created": len(doomed)}
    assert counts(news.add(doomed)) == {"unchanged": len(doomed)}


def test_a_word_that_only_a_deleted_article_used_leaves_old_revisions_too(news):
    news.add([BRIDGE | {"id": "x", "body": "。".join(f"{n}番目はホシノサワ" for n in range(60))}])
    news.work()
    path = f"~/weeks/{WEEKS[0]}/words?revision=2&limit=1000"
    assert "ホシノサワ" in news.request("GET", path).text
    news.call("DELETE", "~/articles/x")
    assert "ホシノサワ" not in news.request("GET", path).text


def test_undoing_an_import_removes_only_what_it_created(news):
    mistake = [
        article | {"id": f"x{n}", "published_at": "2024-03-05T10:00"} for n, article in enumerate(news.articles[:40])
    ]
    report = news.add([*mistake, news.articles[0] | {"category": "訂正"}])
    news.work()
    assert news.items("~/weeks/2024-03-05/stories")
    assert news.call("DELETE", f"~/imports/{report['import_id']}")["removed"] == 40
    assert news.items("~/weeks/2024-03-05/stories") == []
    news.work()
    assert [week["week"] for week in news.items("~/weeks")] == WEEKS[::-1]
    assert (news.get("~")["article_count"], news.get("~/stories")["status"]) == (len(news.articles), "ready")
    assert counts(news.add(mistake)) == {"created": 40}


def test_an_interrupted_import_keeps_its_batches_and_can_be_run_again(service, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_ARTICLES", 100)
    whole = gzip.compress("\n".join(map(json.dumps, service.articles)).encode())
    part = service.request("POST", "~/articles", content=whole[: len(whole) // 2]).json()
    assert 100 < part["created"] < len(service.articles)
    again = service.request("POST", "~/articles", content=whole).json()
    assert (again["unchanged"], service.get("~")["article_count"]) == (part["created"], len(service.articles))


def test_a_commit_that_fails_is_an_error_and_not_a_200(service):
    service.sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
    for table in ("api_keys", "articles"):
        service.sql(
            f"CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON {table} INITIALLY DEFERRED "
            "FOR EACH ROW EXECUTE FUNCTION refuse()"
        )
    for path, body in (("/v1/keys", {}), ("~/articles", BRIDGE)):
        reply = service.request("POST", path, json=body)
        assert (reply.status_code, reply.json()["code"]) == (503, "disk_full")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused_by_name(service, monkeypatch, chunked):
    monkeypatch.setattr(middleware, "MAX_UPLOAD_BYTES", 3 << 20)
    for method, path, limit in (("POST", "~/articles", "3 MB"), ("PUT", "~", "2 MB")):
        body = b" " * (4 << 20)
        reply = service.request(method, path, content=iter([body]) if chunked else body)
        assert (reply.status_code, reply.json()["code"]) == (413, "too_large")
        assert limit in reply.json()["detail"]


@pytest.mark.parametrize("analysed", [True, False])
def test_stored_articles_are_found_by_their_index_whatever_the_planner_knows(service, analysed):
    def numbered(count):
        return [BRIDGE | {"id": f"https://news.example/{n:060}"} for n in range(count)]

    service.sql("ALTER TABLE articles SET (autovacuum_enabled = false)")
    service.add(numbered(20_000))
    if analysed:
        service.sql("ANALYZE articles")
    service.add(numbered(300), "second")
    rows_read = text("SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ^@ 'articles'")
    batch = [Article(0, article["id"], *[None] * 6) for article in numbered(300)]
    with reading() as db:
        before = db.scalar(rows_read)
        assert storing.plan(db, collections.find(db, "second").id, batch, False).counts == {"unchanged": 300}
        assert 300 <= db.scalar(rows_read) - before <= 3 * 300
