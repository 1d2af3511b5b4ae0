from datetime import date

import pytest

from app.cli.demo_news import demo_articles, planted_events

LAST_DAY = date(2024, 3, 23)


def test_a_seed_fixes_the_news():
    assert demo_articles(LAST_DAY, days=5) == demo_articles(LAST_DAY, days=5) != demo_articles(LAST_DAY, days=5, seed=1)


def test_the_news_is_varied_and_fully_written():
    articles = demo_articles(LAST_DAY, full=True)
    assert len({article["published_at"][:10] for article in articles}) == 70
    assert len({article["id"] for article in articles}) == len(articles)
    week = [article["title"] for article in articles if article["published_at"] >= "2024-03-17"]
    assert len(set(week)) > 0.85 * len(week)
    assert not set("[]{}|") & set("".join(article["title"] + article["body"] for article in articles))


@pytest.mark.parametrize("days", [3, 21, 70])
def test_the_planted_events_are_where_they_are_said_to_be(days):
    articles = demo_articles(LAST_DAY, days)
    events = planted_events(LAST_DAY, days)
    assert {a["id"][:8] for a in articles if a["id"].startswith("event")} == {event.id_prefix for event in events}
    for event in events:
        own = [article for article in articles if article["id"].startswith(event.id_prefix)]
        assert own == [article for article in articles if event.keyword in article["body"]]
        dates = [date.fromisoformat(article["published_at"][:10]) for article in own]
        assert (dates[0], max(dates, key=dates.count), dates[-1]) == (event.first_day, event.peak_day, event.last_day)
