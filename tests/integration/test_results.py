import csv
import io
import math
from collections import Counter

import pytest

from tests.support.service import WEEKS


def test_every_planted_event_is_a_top_story_of_its_week(news):
    for event in news.events:
        stories = news.get(f"~/weeks/{event.peak_day}/stories", limit=5)["items"]
        [story, *_] = [story for story in stories if story["headline"]["id"].startswith(event.id_prefix)]
        members = news.items(f"~/stories/{story['id']}/articles")
        assert sum(article["id"].startswith(event.id_prefix) for article in members) > 0.7 * len(members)
        assert story["article_count"] == len(members) == sum(story["daily_counts"].values())
        assert set(story["sources"]) == {article["source"] for article in members}
        assert story["daily_counts"][story["peak_day"]] == max(story["daily_counts"].values())
        assert story["score"] == pytest.approx(math.prod(story["score_parts"].values()), rel=1e-2)
        assert story["paper_score"] == pytest.approx(2 * story["mf_ib"] + story["two_tf_ib"])


def test_planted_events_raise_alarms_that_name_their_story_and_episode(news):
    alarms = news.items("~/bursts")
    late = [event for event in news.events if str(event.first_day) >= WEEKS[1]]
    assert late
    for event in late:
        its = [alarm for alarm in alarms if alarm["headline"]["id"].startswith(event.id_prefix)]
        assert its, event
        assert len({alarm["episode_id"] for alarm in its}) == 1
        for alarm in its:
            assert news.get(f"~/stories/{alarm['story_id']}")["headline"]["id"].startswith(event.id_prefix)
            [day] = news.items(f"~/topics/{alarm['topic_id']}/history", **{"from": alarm["day"], "to": alarm["day"]})
            assert day["bursting"]
            assert day["burst"] == alarm["burst"]


def test_a_days_topics_share_out_its_articles(news):
    day = "2024-02-20"
    topics = news.items(f"~/days/{day}/topics", order="articles")
    assert [topic["articles"] for topic in topics] == sorted((topic["articles"] for topic in topics), reverse=True)
    assigned = [a["id"] for topic in topics for a in news.items(f"~/topics/{topic['topic_id']}/articles", day=day)]
    assert sorted(assigned) == sorted(a["id"] for a in news.articles if a["published_at"].startswith(day))
    assert news.get(f"~/topics/{topics[0]['topic_id']}", day=day)["words"] == topics[0]["words"]
    bursts = [topic["burst"] for topic in news.items(f"~/days/{day}/topics", order="burst")]
    assert bursts == sorted(bursts, reverse=True)


def test_a_words_history_counts_its_articles_and_finds_its_burst(news):
    event = news.events[-1]
    history = news.get(f"~/words/{event.keyword}/history")
    using = Counter(a["published_at"][:10] for a in news.articles if event.keyword in a["title"] + a["body"])
    assert {day["day"]: day["articles"] for day in history["items"] if day["articles"]} == using
    assert history["p0"] == pytest.approx(using.total() / len(news.articles))
    assert any(period["first_day"] <= str(event.peak_day) <= period["last_day"] for period in history["periods"])


def test_new_articles_leave_a_words_past_weights_alone(news):
    path = f"~/words/{news.events[-1].keyword}/history"
    before = news.items(path)
    news.add([{"published_at": "2024-03-03T09:00", "title": f"{news.events[-1].keyword}の続報{n}"} for n in range(9)])
    news.work()
    assert [day["bw"] for day in news.items(path)[:-1]] == [day["bw"] for day in before]


def test_words_and_pairs_obey_the_papers_formulas(news):
    words = news.get("~/weeks/latest/words")
    assert words["week"] == WEEKS[-1]
    assert words["stable"]["scale"] > 0
    assert all(word["mf_ib"] == pytest.approx(word["mf"] * word["ib"]) for word in words["items"])
    pair = news.items("~/weeks/latest/pairs")[0]
    that_day = sum(article["published_at"].startswith(pair["day"]) for article in news.articles)
    assert pair["two_tf"] == pytest.approx(100 * pair["articles"] / that_day)


def test_a_periods_top_stories_count_a_thread_once(news):
    weekly = [story for week in WEEKS for story in news.items(f"~/weeks/{week}/stories")]
    top = news.items("~/stories")
    assert sorted(story["thread_id"] for story in top) == sorted({story["thread_id"] for story in weekly})
    assert top[0]["score"] == max(story["score"] for story in weekly)
    thread, length = Counter(story["thread_id"] for story in weekly).most_common(1)[0]
    its = news.items("~/stories", thread_id=thread)
    assert len(its) == length > 1
    assert [story["previous_rank"] for story in its] == [None, *(story["rank"] for story in its[:-1])]
    one_day = news.items("~/stories", **{"from": "2024-02-20", "to": "2024-02-20"})
    assert one_day
    assert all(story["daily_counts"]["2024-02-20"] for story in one_day)


def test_the_paper_preset_puts_the_papers_constants_in_charge(news):
    assert news.call("PUT", "~", {"preset": "paper"})["settings"]["mf_floor"] == 4.5
    news.work()
    model = news.items("~/models")[0]
    assert (model["active"], model["parameters"]["topics"], model["parameters"]["alpha"]) == (True, 20, 0.01)
    assert model["perplexity"] > 1
    assert model["coherence"] is not None
    scores = [story["paper_score"] for story in news.items("~/weeks/latest/stories")]
    assert scores == sorted(scores, reverse=True)
    assert all(alarm["burst"] >= 0.5 for alarm in news.items("~/bursts"))
    assert news.call("PATCH", "~", {"preset": "default"})["settings"]["topics"] is None


def test_pages_add_up_to_the_list_and_a_cursor_says_when_its_results_are_gone(news):
    for path in ("~/weeks/latest/stories", "~/articles", "~/topics", "~/bursts", "~/stories", "~/weeks"):
        whole = news.items(path)
        assert news.items(path, limit=max(2, len(whole) // 3)) == whole
    cursor = news.get("~/weeks/latest/stories", limit=2)["next_cursor"]
    news.call("DELETE", f"~/articles/{news.items('~/weeks/latest/stories')[0]['headline']['id']}")
    gone = news.request("GET", "~/weeks/latest/stories", params={"cursor": cursor})
    assert (gone.status_code, gone.json()["code"]) == (410, "cursor_expired")
    assert news.request("GET", "~/articles?cursor=nonsense").json()["field"] == "cursor"


def test_an_etag_holds_until_the_answer_changes(news):
    tag = news.request("GET", "~/weeks/latest/stories").headers["etag"]
    assert news.request("GET", "~/weeks/latest/stories", headers={"If-None-Match": tag}).status_code == 304
    news.add([{"published_at": "2024-03-01T09:00", "title": "霧ヶ瀬市で新しい橋が開通"}])
    changed = news.request("GET", "~/weeks/latest/stories", headers={"If-None-Match": tag})
    assert (changed.json()["status"], changed.json()["pending_articles"]) == ("updating", 1)


def test_status_tells_not_analysed_from_nothing_happened(service):
    service.add(service.articles[:40])
    assert service.get("~/bursts")["status"] == service.get("~/weeks/latest/stories")["status"] == "not_analysed"
    job = service.run("analyze")
    bursts = service.get("~/bursts")
    assert (bursts["status"], bursts["items"], bursts["run_id"], bursts["pending_articles"]) == (
        "ready",
        [],
        job["id"],
        0,
    )
    assert bursts["data_through"] == service.articles[39]["published_at"]
    assert service.get("~/weeks/2020-01-01/stories")["status"] == "no_articles"


def test_csv_is_the_whole_list_with_a_bom_and_no_formulas(news):
    news.add([{"published_at": "2024-03-02T23:59", "title": "=1+1", "source": "＠星ノ沢", "body": "一行目\n二行目"}])
    reply = news.request("GET", "~/articles?format=csv")
    assert reply.content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))
    assert len(rows) == len(news.articles) + 1
    assert (rows[0]["title"], rows[0]["source"], rows[0]["body"]) == ("'=1+1", "'＠星ノ沢", "一行目\n二行目")
    stories = news.request("GET", "~/weeks/latest/stories?format=csv&limit=3").content.decode("utf-8-sig")
    expected = [story["headline"]["title"] for story in news.get("~/weeks/latest/stories", limit=3)["items"]]
    assert [row["headline.title"] for row in csv.DictReader(io.StringIO(stories))] == expected


def test_rising_leads_with_what_broke_out_across_the_weeks_end(news):
    places = ["港", "駅前", "漁協", "市場", "灯台", "倉庫", "桟橋", "工場"]
    times = ["02T22:00", "02T23:00", "02T23:30", "02T23:45", "03T00:30", "03T01:00", "03T02:00", "03T03:00"]
    news.add(
        {
            "id": f"whale-{n}",
            "published_at": f"2024-03-{time}",
            "source": f"新聞{n}",
            "title": f"潮見湾に巨大クジラ漂着 {place}で見物客",
        }
        for n, (time, place) in enumerate(zip(times, places, strict=True))
    )
    news.work()
    first, *others = news.items("~/rising")
    assert (first["latest_headline"]["day"], first["recent_articles"], first["earlier_articles"]) == (
        "2024-03-03",
        8,
        0,
    )
    assert not any(story["headline"]["id"].startswith("whale") for story in others)
    assert first["id"] not in [story["id"] for story in news.items("~/rising", without_source="新聞0")]
