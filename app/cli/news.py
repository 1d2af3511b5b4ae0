"""Results as an editor reads them, in the language of the news."""

from datetime import date, timedelta
from itertools import groupby
from typing import Any

from app.cli.terminal import say

Item = dict[str, Any]

WEEKDAYS = "月火水木金土日"
SHOWN_WORDS = 5
STATUSES = {
    "no_articles": "記事がありません。",
    "not_analysed": "まだ分析されていません。進み具合は wadai jobs で確認できます。",
    "updating": "新しい記事を分析しています。結果は変わることがあります。",
}


def print_week(week: Item) -> None:
    print_week_heading(week)
    for story in week["items"]:
        headline = story["headline"]
        say(f"{story['rank']:>3}. {headline['title']}{_outlet(headline)}")
        facts = [f"{story['article_count']:,}本"]
        if story["source_count"] > 1:
            facts.append(f"{story['source_count']}媒体")
        facts.append(f"最多 {spell_day(story['peak_day'])}")
        if story["previous_rank"]:
            facts.append(f"前週{story['previous_rank']}位")
        about = story["label"] if "label" in story["edited"] else "・".join(story["keywords"][:SHOWN_WORDS])
        say(f"     {about}｜{'・'.join(facts)}", dim=True)
    print_status(week, "目立った話題はありません。")
    say()


def print_bursts(bursts: Item) -> None:
    for day, alarms in groupby(bursts["items"], key=lambda alarm: alarm["day"]):
        say(spell_day(day, year=True), bold=True)
        for alarm in alarms:
            headline = alarm["headline"]
            stage = "発生" if alarm["episode_id"] == alarm["id"] else "継続"
            say(f"  {stage} {headline['title']}{_outlet(headline)}")
            words = "・".join(word["word"] for word in alarm["words"][:SHOWN_WORDS])
            say(f"       {words}｜{len(alarm['article_ids']):,}本・強さ {alarm['score']:.1f}", dim=True)
    print_status(bursts, "急に増えた話題はありません。")


def print_week_heading(week: Item) -> None:
    last = date.fromisoformat(week["week"]) + timedelta(6)
    span = f"{spell_day(week['week'], year=True)}〜{spell_day(last.isoformat())}"
    say(span + ("（集計中）" if week["state"] == "open" and week["items"] else ""), bold=True)


def print_status(results: Item, nothing_happened: str) -> None:
    if text := STATUSES.get(results["status"], None if results["items"] else nothing_happened):
        say(f"  {text}", fg="yellow")


def spell_day(text: str, *, year: bool = False) -> str:
    day = date.fromisoformat(text)
    return f"{f'{day.year}年' if year else ''}{day.month}月{day.day}日({WEEKDAYS[day.weekday()]})"


def _outlet(headline: Item) -> str:
    return f"（{headline['source']}）" if headline["source"] else ""
