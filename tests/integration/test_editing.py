import pytest

from tests.support.desk import atom_entries, report
from tests.support.service import WEEKS

WEEK = f"~/weeks/{WEEKS[-1]}/stories"
LABEL = "デスクが付けた名前"


def edit(news, story, **changes):
    return news.call("PATCH", f"~/stories/{story['id']}", changes)


def what_is_sent(news):
    [entry] = [entry for entry in atom_entries(news) if entry.link.endswith(WEEKS[-1])]
    return [report(news, WEEKS[-1]), report(news, WEEKS[-1], format="markdown"), entry.content[0].value]


def unversioned(stories):
    return [story | {"revision": None} for story in stories]


def test_edits_show_everywhere_and_outlast_an_update_and_a_retrain(news):
    first, second, third, fourth, *_ = news.items(WEEK)
    headline = news.items(f"~/stories/{first['id']}/articles")[5]
    edit(news, first, label=LABEL, headline_id=headline["id"])
    edit(news, second, hidden=True)
    edit(news, fourth, merged_into=third["id"])

    def check():
        listed = {story["id"]: story for story in news.items(WEEK)}
        assert (listed[first["id"]]["label"], listed[first["id"]]["headline"]["id"]) == (LABEL, headline["id"])
        assert listed.keys().isdisjoint([second["id"], fourth["id"]])
        assert listed[third["id"]]["merged_ids"] == [fourth["id"]]
        assert listed[third["id"]]["article_count"] > third["article_count"]
        assert [story["rank"] for story in listed.values()] == list(range(1, len(listed) + 1))
        for text in what_is_sent(news):
            assert LABEL in text
            assert headline["url"] in text
            assert second["headline"]["url"] not in text

    check()
    late = {
        "published_at": headline["published_at"],
        "title": f"{first['headline']['title']} 続報",
        "source": "夕凪新報",
    }
    news.add([late | {"body": headline["body"][:60]}])
    news.work()
    assert "夕凪新報" in news.get(f"~/stories/{first['id']}")["sources"]
    check()
    news.call("PATCH", "~", {"seed": 7})
    news.run("train")
    check()


@pytest.mark.parametrize("field", ["hidden", "label", "headline_id", "merged_into"])
def test_an_edit_of_a_closed_week_is_a_revision_and_can_be_undone(news, field):
    before = first, second, *_ = news.items(WEEK)
    other_article = news.items(f"~/stories/{first['id']}/articles")[-1]["id"]
    change = {field: {"hidden": True, "label": LABEL, "headline_id": other_article, "merged_into": second["id"]}[field]}
    sent = report(news, WEEKS[-1], format="markdown", revision=1).partition("## What flared up")[0]

    assert edit(news, first, **change)["edited"] == [field]
    assert edit(news, first, **change)["revision"] == 2
    assert unversioned(news.items(WEEK)) != unversioned(before)
    assert news.items(WEEK, revision=1) == before
    assert report(news, WEEKS[-1], format="markdown", revision=1).startswith(sent)
    assert all("revision 2" in text for text in what_is_sent(news))

    assert edit(news, first, **{field: None})["revision"] == 3
    assert unversioned(news.items(WEEK)) == unversioned(before)
    assert [week["revision"] for week in news.items("~/weeks")] == [3, 1, 1, 1]


def test_an_edit_of_an_open_week_makes_no_revision(news):
    news.sql("UPDATE weeks SET closed = false")
    assert edit(news, news.items(WEEK)[0], label=LABEL)["revision"] == 1
    assert "Still open, revision 1" in report(news, WEEKS[-1])
    assert not [entry for entry in atom_entries(news) if "/weeks/" in entry.link]


def test_an_edit_that_makes_no_sense_is_refused_and_changes_nothing(news):
    first, second, *_ = news.items(WEEK)
    edit(news, second, merged_into=first["id"])
    before, elsewhere = news.items(WEEK), news.items(f"~/weeks/{WEEKS[0]}/stories")[0]
    for field, value in [
        ("merged_into", first["id"]),
        ("merged_into", second["id"]),
        ("merged_into", elsewhere["id"]),
        ("headline_id", elsewhere["headline"]["id"]),
        ("label", " "),
    ]:
        reply = news.request("PATCH", f"~/stories/{first['id']}", json={field: value})
        assert (reply.status_code, reply.json()["field"]) == (422, field)
    assert news.items(WEEK) == before


def test_a_chosen_headline_that_is_deleted_gives_way(news):
    story = news.items(WEEK)[0]
    chosen = news.items(f"~/stories/{story['id']}/articles")[-1]
    edit(news, story, headline_id=chosen["id"])
    news.call("DELETE", f"~/articles/{chosen['id']}")
    assert news.get(f"~/stories/{story['id']}")["headline"] == story["headline"]
    assert not any(chosen["url"] in text for text in what_is_sent(news))


def strongest_alarm(news):
    return max(news.items("~/bursts", **{"from": WEEKS[-1]}), key=lambda alarm: alarm["score"])


def is_sent(news, alarm):
    """Whether the report and the feed have it."""
    link = f"/topics/{alarm['topic_id']}?day={alarm['day']}"
    flared_up = report(news, WEEKS[-1], format="markdown").partition("## What flared up")[2]
    return alarm["headline"]["url"] in flared_up, any(entry.link.endswith(link) for entry in atom_entries(news))


def test_a_hidden_alarm_stays_hidden_through_a_retrain_until_it_is_shown_again(news):
    alarm = strongest_alarm(news)
    assert is_sent(news, alarm) == (True, True)
    news.call("PATCH", f"~/bursts/{alarm['id']}", {"hidden": True})
    news.run("train")
    assert alarm["id"] not in [one["id"] for one in news.items("~/bursts")]
    assert alarm["id"] in [one["id"] for one in news.items("~/bursts", include_hidden=True)]
    assert is_sent(news, alarm) == (False, False)
    news.call("PATCH", f"~/bursts/{alarm['id']}", {"hidden": False})
    assert is_sent(news, alarm) == (True, True)


def test_a_hidden_story_is_not_sent_under_its_alarm(news):
    alarm = strongest_alarm(news)
    edit(news, {"id": alarm["story_id"]}, hidden=True)
    assert is_sent(news, alarm) == (False, False)
    assert alarm["story_id"] not in [story["id"] for story in news.items("~/rising") + news.items("~/stories")]


def test_a_topics_label_outlasts_a_retrain_and_can_be_undone(news):
    alarm = strongest_alarm(news)
    topic = f"~/topics/{alarm['topic_id']}"
    news.call("PATCH", topic, {"label": LABEL})
    news.run("train")
    assert news.get(topic)["label"] == news.get(f"~/bursts/{alarm['id']}")["topic_label"] == LABEL
    assert LABEL in report(news, WEEKS[-1])
    assert any(LABEL in entry.content[0].value for entry in atom_entries(news))
    assert news.call("PATCH", topic, {"label": None})["label"] == alarm["topic_label"]
    assert LABEL not in report(news, WEEKS[-1])
