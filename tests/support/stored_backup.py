"""`python -m tests.support.stored_backup` writes the present version's stored backup. Never rewrite a released one."""

from datetime import date
from importlib.metadata import version
from pathlib import Path

from app.cli.demo_news import demo_articles
from app.db.migrate import migrate
from app.services.backup import backup
from tests.support.postgres import postgres_server
from tests.support.service import Service, use_settings

FOLDER = Path(__file__).parents[1] / "data" / "backups"
PRESENT = FOLDER / f"{version('wadai')}.wadai"


def write():
    with postgres_server() as url:
        with use_settings(database_url=url):
            migrate()
        with Service.running(url) as service:
            service.add(demo_articles(date(2024, 3, 2), days=14, per_day=8))
            service.run("analyze")
            service.call(
                "PATCH", f"~/stories/{service.items('~/weeks/latest/stories')[0]['id']}", {"label": "編集済み"}
            )
            service.call("POST", "~/feeds", {"url": "https://news.example/rss"})
            service.call("POST", "~/webhooks", {"url": "https://desk.example/hook"})
            service.new_key("read")
            service.sql("UPDATE webhooks SET secret = 'whsec_AAAA'")
            backup(PRESENT)


if __name__ == "__main__":
    write()
