"""The manual's commands and examples, run as they are printed."""

import csv
import os
import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.server import environment, free_port, serving, wait_until
from tests.support.service import Service

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])

GENERATED_CLIENT_RUNS_THE_MAIN_JOB = """
import os, time
from wadai_client import AuthenticatedClient
from wadai_client.api.articles import import_articles
from wadai_client.api.bursts import list_bursts
from wadai_client.api.jobs import get_job, start_job
from wadai_client.api.weeks import list_week_stories
from wadai_client.models import JobRequest, JobRequestKind
from wadai_client.types import File

client = AuthenticatedClient(os.environ["WADAI_URL"], token=os.environ["WADAI_KEY"], raise_on_unexpected_status=True)
assert import_articles.sync("generated", client=client, body=File(open("articles.csv", "rb"))).created
job = start_job.sync("generated", client=client, body=JobRequest(kind=JobRequestKind.ANALYZE))
while not get_job.sync(job.id, client=client).finished_at:
    time.sleep(0.2)
assert list_bursts.sync("generated", client=client).items
print(list_week_stories.sync("generated", "latest", client=client).items[0].headline.title)
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def server():
    with serving(allowed_networks="127.0.0.1") as server:
        yield server


@pytest.fixture
def run(server, tmp_path):
    """Runs a program in a folder that holds the reader's `articles.csv`, and gives its output."""
    with (tmp_path / "articles.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [[article[name] for name in ("published_at", "title", "body", "source")] for article in Service.articles]
        csv.writer(file).writerows([["日時", "見出し", "本文", "媒体"], *rows])
    env = environment(url=server.url, key=server.key) | {"NO_PROXY": "*"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return done.stdout

    return run


def latest_headline(server, collection="news"):
    return server.http.get(f"/v1/collections/{collection}/weeks/latest/stories").json()["items"][0]["headline"]["title"]


def test_the_tutorial_leads_from_a_file_to_a_report(server, run, tmp_path):
    run("bash", "-ec", "".join(blocks("docs/tutorial.md", "sh")))
    assert latest_headline(server) in (tmp_path / "week.html").read_text()


@pytest.mark.parametrize("page", ["README.md", "README.ja.md", "docs/integrating.md"])
def test_a_curl_round_trip_gives_the_top_story(server, run, page):
    script = "".join(blocks(page, "sh"))
    run("bash", "-ec", script)
    server.finish_job("news")
    assert latest_headline(server) in run("bash", "-ec", script)


def test_the_python_example_prints_the_week(server, run):
    run("wadai", "import", "news", "articles.csv")
    printed = run("python", "-c", blocks("docs/integrating.md", "python")[0])
    assert printed.splitlines()[0].endswith(latest_headline(server))


def test_the_example_receiver_verifies_a_webhook(server):
    port, hooks = free_port(), "/v1/collections/hooked/webhooks"
    server.http.put("/v1/collections/hooked")
    hook = server.http.post(hooks, json={"url": f"http://127.0.0.1:{port}/"}).json()
    command = [sys.executable, "-c", blocks("docs/integrating.md", "python")[1]]
    env = os.environ | {"WEBHOOK_SECRET": hook["secret"], "PORT": str(port)}

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as receiver:
        try:
            wait_until(listens)
            server.http.post(f"{hooks}/{hook['id']}/ping")
            wait_until(lambda: server.http.get(f"{hooks}/{hook['id']}").json()["status"] == "ok")
        finally:
            receiver.terminate()
        assert receiver.stdout.read() == "ping hooked\n"


def test_a_generated_client_runs_the_main_job(server, run, tmp_path):
    # The generator knows no XML types, and would leave the Atom feed out with a warning.
    (tmp_path / "config.yaml").write_text("content_type_overrides: {application/atom+xml: text/plain}")
    options = ["--config", "config.yaml", "--meta", "none", "--fail-on-warning"]
    run("openapi-python-client", "generate", "--url", f"{server.url}/openapi.json", *options)
    assert run("python", "-c", GENERATED_CLIENT_RUNS_THE_MAIN_JOB).strip() == latest_headline(server, "generated")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
