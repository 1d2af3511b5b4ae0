"""Commands that show wadai at work on a throwaway database."""

import os
import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from app.cli.options import HOST, PORT, Columns, DateOrder, Files, Host, Json, Limit, TimeZone
from app.cli.terminal import print_json, say
from app.errors import Unavailable


def analyze(
    files: Files,
    limit: Limit = 10,
    columns: Columns = None,
    time_zone: TimeZone = None,
    date_order: DateOrder = None,
    as_json: Json = False,
) -> None:
    """Print each week's top stories in files of articles.

    It needs no server, and keeps nothing.
    """
    from app.cli import parts, stack
    from app.cli.client import Client, path
    from app.cli.news import print_week
    from app.cli.progress import progress
    from app.cli.upload import print_import, require_files, upload

    require_files(files)
    name = "files"
    with parts.listen(HOST, 0) as listener, stack.throwaway(listener) as server:
        client = Client(server.url, server.key)
        imports = []
        for file in files:
            imports.append(upload(client, name, file, columns=columns, time_zone=time_zone, date_order=date_order))
            print_import(imports[-1], err=True)
        with progress() as report:
            client.finish_job(client.start_job(name, "analyze"), report)
        days = sorted(week["week"] for week in client.listing(path(name, "weeks"))["items"])
        weeks = [client.listing(path(name, "weeks", day, "stories"), limit) for day in days]
    if as_json:
        print_json({"imports": imports, "weeks": weeks})
    else:
        for week in weeks:
            print_week(week)


def demo(
    host: Host = HOST,
    port: Annotated[
        int | None, Option(metavar="N", min=0, max=65535, help=f"The port. By default {PORT}, or any if that is busy.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the dashboard, where there is a browser.")] = True,
) -> None:
    """Serve ten weeks of fictional news, and print its top stories."""
    import webbrowser
    from datetime import datetime

    from app.cli import parts, stack
    from app.cli.client import Client, path
    from app.cli.demo_news import JAPAN, demo_articles
    from app.cli.news import print_week
    from app.cli.progress import progress

    try:
        listener = parts.listen(host, PORT if port is None else port)
    except Unavailable:
        if port is not None:
            raise
        listener = parts.listen(host, 0)
    name, now = "demo", datetime.now(JAPAN)
    news = demo_articles(now.date(), per_day=50, full=True)
    articles = [article for article in news if article["published_at"] <= now.isoformat()]
    with suppress(KeyboardInterrupt), listener, stack.throwaway(listener) as server:
        client = Client(server.url, server.key)
        with progress() as report:
            report(f"Importing {len(articles):,} fictional articles", None)
            client.call("POST", path(name, "articles"), {"filename": "demo"}, json=articles)
            client.finish_job(client.start_job(name, "analyze"), report)
        for day in sorted(week["week"] for week in client.listing(path(name, "weeks"))["items"])[-4:]:
            print_week(client.listing(path(name, "weeks", day, "stories"), 3))

        # A key of the user's own is not for the screen.
        own_key = server.key != server.folder.stored_key()
        dashboard = f"{server.url}/sign-in" + ("" if own_key else f"#key={server.key}")
        say(f"Dashboard:  {dashboard}", bold=True)
        say(f"API:        {server.url}/docs")
        say(f"Commands:   export WADAI_URL={server.url} WADAI_KEY={'$WADAI_ADMIN_KEY' if own_key else server.key}")
        say(f"            wadai bursts {name}")
        say("Ctrl-C stops the demo and deletes its data.")
        if browser and _has_desktop():
            webbrowser.open(dashboard)
        stack.wait_for_signal()


def _has_desktop() -> bool:
    """Without one, webbrowser would start a text browser over the output."""
    has_screen = sys.platform == "darwin" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_screen and sys.stdout.isatty()
