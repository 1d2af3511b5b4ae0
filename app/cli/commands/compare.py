"""The command that sets the methods side by side."""

from collections.abc import Iterator
from typing import Annotated

from typer import Option

from app.cli.news import Item, print_status, print_week_heading, spell_day
from app.cli.options import Collection, DataDir, Json, Limit, Week, connect
from app.cli.terminal import note, print_json, print_table, say


def compare(
    collection: Collection,
    week: Week = "latest",
    limit: Limit = 15,
    run: Annotated[bool, Option("--run", help="Run BERTopic on the week first. The worker needs that extra.")] = False,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """Print a week's stories and bursts under each method, and how far the methods agree."""
    from app.cli.client import path

    client = connect()
    if run:
        from app.cli.progress import progress

        week = client.get(path(collection, "weeks", week, "stories"), limit=1)["week"]
        with progress() as report:
            client.finish_job(client.start_job(collection, "compare", **{"from": week, "to": week}), report)
    comparison = client.listing(path(collection, "weeks", week, "comparison"), limit)
    if as_json:
        print_json(comparison)
        return
    print_week_heading(comparison)
    if comparison["items"]:
        _print_stories(comparison)
    if comparison["burst_days"]:
        _print_bursts(comparison)
    print_status(comparison, "目立った話題はありません。")
    for method in comparison["methods"] if comparison["items"] else ():
        if method["note"]:
            note(f"{method['name']}: {method['note']}")


def _print_stories(comparison: Item) -> None:
    own, *others = methods = [method for method in comparison["methods"] if method["groups"] is not None]
    names = [method["name"] for method in methods]
    rows = ((*(story["ranks"][name] for name in names), story["headline"]["title"]) for story in comparison["items"])
    print_table((*names, "見出し"), rows)
    say()
    print_table((f"{own['name']}の上位10件と", "どこかに含む", "上位10件に含む", "順位相関"), map(_agreement, others))
    for method in others:
        for name, findings, rank in (
            (method["name"], method["only_here"], "rank"),
            (own["name"], method["only_wadai"], "own_rank"),
        ):
            if findings:
                say()
                say(f"{own['name']}と{method['name']}のうち、{name}だけの上位10件", bold=True)
            for found in findings:
                say(f"{found[rank]:>3}. {found['label']}（{found['article_count']:,}本）")


def _agreement(method: Item) -> Iterator[str | None]:
    yield method["name"]
    for figure, form in (("contains", ".0%"), ("in_top_ten", ".0%"), ("rank_correlation", ".2f")):
        yield None if method[figure] is None else format(method[figure], form)


def _print_bursts(comparison: Item) -> None:
    """Each day's number of bursting topics under each measure, and those that all measures name."""
    names = [measure["name"] for measure in comparison["burst_measures"]]

    def row(day: Item) -> list[object]:
        counts = [sum(name in topic["bursting"] for topic in day["topics"]) for name in names]
        agreed = "、".join(topic["label"] for topic in day["topics"] if len(topic["bursting"]) == len(names))
        return [spell_day(day["day"]), *counts, "一致" if day["agree"] else "相違", agreed or None]

    say()
    print_table(("バースト", *names, "判定", "すべてが挙げたトピック"), map(row, comparison["burst_days"]))
