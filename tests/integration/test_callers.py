import threading

from app.services import schedule
from app.services.outside import callers, calling
from tests.support.outside import reachable_site, rss
from tests.support.server import wait_until


def test_slow_servers_hold_up_no_duty_job_or_other_call(service, monkeypatch):
    monkeypatch.setattr(calling, "TOTAL_SECONDS", 300)
    released = threading.Event()
    with reachable_site() as site:
        site.serve("/slow")
        answer = site.pages["/slow"]
        site.pages["/slow"] = lambda *call: (released.wait(300), answer(*call))
        for url in (site.url("/slow?1"), site.url("/slow?2"), site.serve("/rss", rss(service.articles[:40]))):
            service.call("POST", "~/feeds", {"url": url})
        for url in (site.url("/slow?3"), site.serve("/hook")):
            webhook = service.call("POST", "~/webhooks", {"url": url})
            for _ in range(callers.THREADS + 1):
                service.call("POST", f"~/webhooks/{webhook['id']}/ping")

        def after_a_tick(condition):
            return wait_until(lambda: schedule.tick() or condition())

        after_a_tick(lambda: service.get("~")["article_count"] and len(site.calls_to("/hook")) > callers.THREADS)
        after_a_tick(lambda: len(site.calls_to("/slow")) == 3)
        assert [feed["status"] for feed in service.items("~/feeds")] == ["ok", "new", "new"]
        service.work()
        assert service.get("~")["pending_articles"] == 0

        released.set()
        after_a_tick(lambda: not any(webhook["pending"] for webhook in service.items("~/webhooks")))
        wait_until(lambda: not any(thread.name.endswith("_next") for thread in threading.enumerate()))
        assert len(site.calls_to("/hook")) == callers.THREADS + 1
