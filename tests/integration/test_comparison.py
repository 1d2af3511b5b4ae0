"""The comparison and its job. A plain method stands in for BERTopic, which tests/e2e/test_bertopic.py runs."""

import csv
import io
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from app.analysis.comparison import methods
from app.analysis.comparison.embedding import Encoder
from app.analysis.comparison.types import Group, Grouping
from app.cli.client import Client
from app.cli.main import cli
from app.services.comparison import job
from tests.support.service import WEEKS, use_settings

WEEK = WEEKS[2]
COMPARISON = f"~/weeks/{WEEK}/comparison"
THAT_WEEK = {"from": "2024-02-21", "to": "2024-02-21"}
ODD = {"id": "odd", "published_at": "2024-02-20T12:00:00+09:00", "title": "ゼブラモンドが到着", "source": "港新聞"}


class StandIn:
    """Embeds an article as the planted event that it names, and groups equal embeddings."""

    def __init__(self, events):
        self.keywords = [event.keyword for event in events] + ["ゼブラモンド"]
        self.encoded = []
        self.while_encoding = self.while_grouping = lambda: None

    def encode(self, articles):
        self.encoded += [title for title, _ in articles]
        self.while_encoding()
        return np.array([[word in title + body for word in self.keywords] for title, body in articles], np.float32)

    def find(self, week, vectors):
        self.while_grouping()
        rows = defaultdict(list)
        for row in np.flatnonzero(vectors.any(axis=1)).tolist():
            rows[vectors[row].argmax()].append(row)
        groups = []
        for members in sorted(rows.values(), key=len, reverse=True):
            counts = week.counts[members].sum(axis=0)
            groups.append(Group(members, [(week.words[word], float(counts[word])) for word in counts.nonzero()[0]]))
        return groups


@pytest.fixture
def stand_in(news, monkeypatch):
    stand_in = StandIn(news.events)
    monkeypatch.setattr(Encoder, "encode", stand_in.encode)
    for table in (methods.METHODS, methods.GROUPINGS):
        monkeypatch.setitem(table, "bertopic", Grouping("A stand-in", stand_in.find, 20, "numpy"))
    return stand_in


def method(service, name="bertopic", path=COMPARISON):
    return next(method for method in service.get(path)["methods"] if method["name"] == name)


def stored_text(service):
    return str(service.sql("SELECT words FROM grouped_articles"))


def embedded(service):
    return {id_ for (id_,) in service.sql("SELECT id FROM articles JOIN embeddings USING (key)")}


def test_ranks_are_those_of_the_weeks_own_lists(news):
    compared = news.items(COMPARISON)
    by_score, by_paper = (news.items(f"~/weeks/{WEEK}/stories", order=order) for order in ("score", "paper"))
    assert [(s["id"], s["ranks"]["score"]) for s in compared] == [(s["id"], s["rank"]) for s in by_score]
    assert {s["id"]: s["ranks"]["paper_score"] for s in compared} == {
        s["id"]: s["rank"] if s["paper_score"] else None for s in by_paper
    }
    tf_idf = {story["id"]: story["tf_idf"] for story in by_score}
    ranked = sorted((s["ranks"]["tf_idf"], tf_idf[s["id"]]) for s in compared if s["ranks"]["tf_idf"])
    assert [figure for _, figure in ranked] == sorted(filter(None, tf_idf.values()), reverse=True)

    ours, theirs = (
        {s["id"] for s in stories[:10] if s["paper_score"] or stories is by_score} for stories in (by_score, by_paper)
    )
    paper = method(news, "paper_score")
    assert paper["in_top_ten"] == pytest.approx(len(ours & theirs) / len(ours))
    assert {found["story_id"] for found in paper["only_wadai"]} == ours - theirs
    assert {found["story_id"] for found in paper["only_here"]} == theirs - ours
    for story in compared:
        agreeing = [((story["ranks"][name] or 99) <= 10) == (story["id"] in ours) for name in ("paper_score", "tf_idf")]
        assert story["agreement"] == sum(agreeing) / 2


def test_an_editors_choices_apply_and_csv_has_a_column_for_each_method(news):
    first, second, third, *_ = news.items(COMPARISON)
    news.call("PATCH", f"~/stories/{first['id']}", {"hidden": True})
    news.call("PATCH", f"~/stories/{third['id']}", {"merged_into": second["id"]})
    rows = list(
        csv.DictReader(io.StringIO(news.request("GET", f"{COMPARISON}?format=csv").content.decode("utf-8-sig")))
    )
    assert (rows[0]["id"], rows[0]["ranks.score"], rows[0]["ranks.bertopic"]) == (str(second["id"]), "1", "")
    assert int(rows[0]["article_count"]) == second["article_count"] + third["article_count"]
    assert not {str(first["id"]), str(third["id"])} & {row["id"] for row in rows}


@pytest.mark.parametrize("settings", [{}, {"alarm_by": "burst", "alarm_threshold": 0.05, "gamma": 0.2}])
def test_burst_measures_say_what_the_alarms_and_the_histories_say(news, settings):
    news.call("PATCH", "~", settings)
    news.work()
    comparison = news.get(COMPARISON)
    named = defaultdict(set)
    for day in comparison["burst_days"]:
        for topic in day["topics"]:
            for name in topic["bursting"]:
                named[name].add((day["day"], topic["topic_id"]))
        assert day["agree"] == all(len(topic["bursting"]) == 3 for topic in day["topics"])
    week = {"from": WEEK, "to": "2024-02-24"}
    alarms = {(alarm["day"], alarm["topic_id"]) for alarm in news.items("~/bursts", **week)}
    assert alarms and named[settings.get("alarm_by", "score")] == alarms
    by_count = {
        (day["day"], topic["id"])
        for topic in news.items("~/topics")
        for day in news.items(f"~/topics/{topic['id']}/history", **week)
        if day["count_state"]
    }
    assert by_count and named["count"] == by_count
    assert len(comparison["burst_days"]) == 7
    for measure in comparison["burst_measures"]:
        its = named[measure["name"]]
        assert (measure["bursts"], measure["shared"]) == (len(its), len(its & named["score"]))


def test_a_week_without_articles_compares_nothing(news):
    comparison = news.get("~/weeks/2020-01-01/comparison")
    assert (comparison["status"], comparison["items"], comparison["burst_days"]) == ("no_articles", [], [])
    assert {method["contains"] for method in comparison["methods"]} == {None}


def test_without_the_extra_the_job_says_how_to_install_it(news, monkeypatch):
    monkeypatch.setattr(job, "find_spec", lambda name: None)
    started = news.request("POST", "~/jobs", key=news.new_key("write"), json={"kind": "compare"})
    assert started.status_code == 202
    news.step()
    ended = news.get(started.headers["Location"])
    assert ended["state"] == "failed"
    assert "pip install '.[bertopic]'" in ended["error"]
    assert method(news)["status"] == "missing"
    assert f"wadai compare news --week {WEEK} --run" in method(news)["note"]


def test_the_job_adds_its_method_to_the_weeks_asked_for(news, stand_in):
    ran = news.run("compare", **THAT_WEEK)
    result = method(news)
    assert (result["status"], result["note"], result["job"]["run_id"]) == ("ready", None, ran["id"])
    assert result["job"]["articles"] == len(stand_in.encoded) == len(embedded(news))
    assert method(news, path=f"~/weeks/{WEEKS[1]}/comparison")["status"] == "missing"
    stories = news.items(COMPARISON)
    planted = tuple(event.id_prefix for event in news.events)
    assert stories[0]["headline"]["id"].startswith(planted)
    assert stories[0]["ranks"]["bertopic"] <= result["groups"]
    assert stories[0]["overlaps"]["bertopic"] > 0.7
    assert result["contains"] == pytest.approx(np.mean([bool(story["ranks"]["bertopic"]) for story in stories[:10]]))

    news.run("compare")
    assert len(stand_in.encoded) == len(news.articles)
    assert method(news)["job"] == result["job"]
    assert {method(news, path=f"~/weeks/{week}/comparison")["status"] for week in WEEKS} == {"ready"}


def test_a_new_article_outdates_the_result_and_alone_is_embedded(news, stand_in):
    news.run("compare", **THAT_WEEK)
    stand_in.encoded.clear()
    news.add([ODD])
    assert method(news)["status"] == "outdated"
    assert method(news)["groups"]
    news.sql("DELETE FROM jobs WHERE kind = 'update'")  # the job must not depend on the update's having run
    news.run("compare", **THAT_WEEK)
    assert stand_in.encoded == [ODD["title"]]
    assert method(news)["status"] == "ready"
    [odd] = [found for found in method(news)["only_here"] if found["headline"]["id"] == "odd"]
    assert "ゼブラモンド" in odd["label"]
    assert (odd["story_id"], odd["own_rank"], odd["article_count"]) == (None, None, 1)

    news.add([{"id": "odd", "category": "経済"}])
    news.run("compare", **THAT_WEEK)
    assert stand_in.encoded == [ODD["title"]]


def test_another_model_embeds_afresh(news, stand_in):
    news.run("compare", **THAT_WEEK)
    once = len(stand_in.encoded)
    with use_settings(embedding_model="/models/other"):
        news.run("compare", **THAT_WEEK)
    assert len(stand_in.encoded) == 2 * once
    assert method(news)["job"]["model"] == "/models/other"


CHANGES = {
    "deleted": lambda news: news.call("DELETE", "~/articles/odd"),
    "edited": lambda news: news.add([{"id": "odd", "title": "訂正のお知らせ"}]),
}


@pytest.mark.parametrize("moment", ["while_encoding", "while_grouping", "afterwards"])
@pytest.mark.parametrize("change", CHANGES)
def test_an_articles_old_text_leaves_at_once(news, stand_in, change, moment):
    news.add([ODD])
    news.work()
    setattr(stand_in, moment, lambda: CHANGES[change](news))
    news.call("POST", "~/jobs", {"kind": "compare", **THAT_WEEK})
    news.step()
    if moment == "afterwards":
        assert "ゼブラモンド" in stored_text(news)
        assert "odd" in embedded(news)
        stand_in.afterwards()
    assert method(news)["status"] == "outdated"
    assert "ゼブラモンド" not in stored_text(news) + news.request("GET", COMPARISON).text
    assert embedded(news) and "odd" not in embedded(news)


def test_an_article_deleted_before_its_batch_is_left_out(news, stand_in, monkeypatch):
    news.add([ODD])
    news.work()
    monkeypatch.setattr(job, "BATCH_ARTICLES", 50)
    stand_in.while_encoding = lambda: news.request("DELETE", "~/articles/odd")
    assert news.run("compare", **THAT_WEEK)["state"] == "succeeded"
    assert ODD["title"] not in stand_in.encoded
    assert method(news)["job"]["articles"] == len(stand_in.encoded)


def test_a_small_week_says_how_many_articles_are_needed(news, stand_in):
    news.add([ODD | {"id": f"few-{n}", "published_at": "2024-04-02T12:00:00+09:00"} for n in range(5)])
    assert news.run("compare", **{"from": "2024-04-01"})["state"] == "succeeded"
    result = method(news, path="~/weeks/2024-04-02/comparison")
    assert (result["status"], result["note"]) == ("too_few_articles", "It needs 20 articles, and the week has 5.")


def test_deleting_the_collection_leaves_nothing(news, stand_in):
    news.run("compare", **THAT_WEEK)
    news.call("DELETE", "~")
    assert [news.sql(f"SELECT * FROM {table}") for table in ("embeddings", "groupings", "grouped_articles")] == [[]] * 3


def test_the_command_runs_the_job_and_prints_every_method(news, stand_in, monkeypatch):
    client = Client("http://127.0.0.1", "unused")
    client._http = news.http
    monkeypatch.setattr(Client, "from_settings", lambda: client)
    monkeypatch.setattr("app.cli.client.time", SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: news.work()))

    def printed(*options):
        result = CliRunner().invoke(cli, ["compare", "news", "--week", "2024/2/21", *options])
        assert result.exit_code == 0, result.output
        return result.stdout[result.stdout.index("2024年2月18日") :].splitlines(), result.stderr  # past the job's log

    lines, remarks = printed()
    assert lines[1].split() == ["score", "paper_score", "tf_idf", "見出し"]
    assert "bertopic: It has not been run" in remarks

    lines, remarks = printed("--run")
    comparison = news.get(COMPARISON)
    best = comparison["items"][0]
    assert lines[2].split(maxsplit=4) == [*map(str, best["ranks"].values()), best["headline"]["title"]]
    assert f"{method(news)['contains']:.0%}" in next(line for line in lines if line.startswith("bertopic"))
    assert lines[-7].startswith("2月18日(日)")
    assert "bertopic" not in remarks
    assert method(news, path=f"~/weeks/{WEEKS[3]}/comparison")["status"] == "missing"


def test_everything_downstream_works_on_online_lda(news):
    by_dtm = news.items(f"~/weeks/{WEEK}/stories")
    news.call("PATCH", "~", {"topic_model": "online_lda"})
    news.work()
    [active] = [model for model in news.items("~/models") if model["active"]]
    assert active["parameters"]["method"] == "online_lda"
    stories, topics = news.items(f"~/weeks/{WEEK}/stories"), {topic["id"] for topic in news.items("~/topics")}
    assert [story["id"] for story in stories] == [story["id"] for story in by_dtm]
    assert {story["topic_id"] for story in stories} <= topics

    alarms = news.items("~/bursts")
    late = [event for event in news.events if str(event.first_day) >= WEEKS[1]]
    assert late
    for event in late:
        alarm = next(alarm for alarm in alarms if alarm["headline"]["id"].startswith(event.id_prefix))
        that_day = {"from": alarm["day"], "to": alarm["day"]}
        [day] = news.items(f"~/topics/{alarm['topic_id']}/history", **that_day)
        assert day["bursting"] and day["words"] and day["burst"] == alarm["burst"]
    assert all(measure["bursts"] for measure in news.get(COMPARISON)["burst_measures"] if measure["name"] != "burst")

    next_day = [a for a in news.articles if a["published_at"].startswith("2024-03-02")]
    news.add([a | {"id": f"next-{a['id']}", "published_at": "2024-03-20T09:00:00+09:00"} for a in next_day])
    news.work()
    assert sum(topic["articles"] for topic in news.items("~/days/2024-03-20/topics")) == len(next_day)
    assert news.get("~")["model_id"] == active["id"]
