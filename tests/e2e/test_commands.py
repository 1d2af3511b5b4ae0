"""The client commands, run as a user runs them, against one real server."""

import json
import subprocess
import sys
from datetime import date

import pytest

from app.cli.demo_news import demo_articles
from tests.support.server import ADMIN_KEY, environment, free_port, serving, wadai

LAST_DAY = date(2024, 3, 23)


def json_lines(articles):
    return "".join(json.dumps(article) + "\n" for article in articles)


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def error(result):
    """The one line that a failed command ends with."""
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    return result.stderr.splitlines()[-1]


@pytest.fixture(scope="module")
def server():
    with serving(admin_key=None) as server:
        output(server.run("import", "news", "-", stdin=json_lines(demo_articles(LAST_DAY, days=21, per_day=30))))
        server.finish_job("news")
        yield server


def titles(server, collection):
    return sorted(item["title"] for item in server.http.get(f"/v1/collections/{collection}/articles").json()["items"])


def test_top_prints_the_week_of_a_day_as_people_type_it(server):
    heading, first, facts, *rest = output(server.run("top", "news", "--week", "２０２４/3/13", "-n", 2)).splitlines()
    assert heading == "2024年3月10日(日)〜3月16日(土)"
    assert first.startswith("  1. ")
    assert "タンカー" in first + facts
    assert "本・6媒体・最多 3月13日(水)" in facts
    assert len(rest) == 3


def test_top_as_json_is_what_the_api_gives(server):
    printed = json.loads(output(server.run("top", "news", "--json", "--order", "paper")))
    served = server.http.get("/v1/collections/news/weeks/latest/stories?order=paper&limit=10").json()
    assert printed["items"] == served["items"] != []


def test_a_week_without_articles_says_so(server):
    assert "記事がありません" in output(server.run("top", "news", "--week", "2020-01-01"))


def test_bursts_are_listed_by_day(server):
    printed = output(server.run("bursts", "news", "--from", "2024年3月22日", "--to", "2024-03-22"))
    assert printed.startswith("2024年3月22日(金)\n  発生 ")
    assert "停電" in printed


def test_a_report_is_printed_or_saved_in_the_form_that_its_name_says(server, tmp_path):
    printed = output(server.run("report", "news", "--week", "2024-03-13"))
    assert printed.startswith("# ")
    assert "タンカー" in printed
    output(server.run("report", "news", "--lang", "en", "--output", tmp_path / "week.html"))
    assert 'lang="en"' in (tmp_path / "week.html").read_text()


def test_an_import_can_be_tried_made_repeated_and_undone(server, tmp_path):
    file = tmp_path / "記事.csv"
    file.write_bytes("いつ,なに\r\n03/04/2024 20:00,港に新しい灯台\r\nそのうち,日付のない記事\r\n".encode("cp932"))
    command = ("import", "手紙", file, "--column", "published_at=いつ", "--column", "title=なに")
    command += ("--time-zone", "UTC", "--date-order", "dmy")

    tried = output(server.run(*command, "--dry-run"))
    assert "nothing was stored" in tried
    assert "title is the column なに" in tried
    assert server.http.get("/v1/collections/手紙").status_code == 404

    (made,) = json.loads(output(server.run(*command, "--json")))["items"]
    (stored,) = server.http.get("/v1/collections/手紙/articles").json()["items"]
    assert stored["published_at"] == "2024-04-04T05:00:00+09:00"
    repeated = output(server.run(*command))
    assert "記事.csv: 0 created, 1 unchanged, 1 rejected" in repeated
    assert "line 3: " in repeated

    assert "記事.csv" in output(server.run("imports", "list", "手紙"))
    assert "1 removed" in output(server.run("imports", "undo", "手紙", made["import_id"]))
    assert titles(server, "手紙") == []


def test_a_folder_is_imported_less_its_hidden_files(server, tmp_path):
    for name in ("社会/一.jsonl", "経済/二.jsonl", ".git/三.jsonl"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(json_lines([{"published_at": "2024-03-01", "title": name}]))
    (tmp_path / "社会/loop").symlink_to(tmp_path)
    output(server.run("import", "folder", ".", cwd=tmp_path))
    assert titles(server, "folder") == ["社会/一.jsonl", "経済/二.jsonl"]


def test_a_refused_file_fails_the_command_but_not_the_other_files(server, tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "good.jsonl").write_text(json_lines([{"published_at": "2024-03-01", "title": "春の便り"}]))
    with (tmp_path / "huge.csv").open("w") as sparse:
        sparse.truncate(3 << 30)
    result = server.run("import", "mixed", "empty.csv", "huge.csv", "good.jsonl", cwd=tmp_path)
    assert result.returncode == 1
    assert "Error: empty.csv: " in result.stderr
    assert "Error: huge.csv: It is over the limit of 2 GB" in result.stderr
    assert titles(server, "mixed") == ["春の便り"]
    assert "collection first" in error(server.run("import", "empty.csv", "good.jsonl", cwd=tmp_path))


def test_training_without_switching_shows_progress_and_a_job(server):
    result = server.run("train", "news", "--no-activate")
    assert "fitted, not active" in output(result)
    assert "..." in result.stderr
    assert any("train" in line and "succeeded" in line for line in output(server.run("jobs")).splitlines())


def test_a_waiting_job_can_be_cancelled(server):
    worker = server.part("worker")
    pool = [worker, *worker.children()]
    for process in pool:
        process.suspend()
    try:
        job = server.http.post("/v1/collections/news/jobs", json={"kind": "train", "activate": False}).json()
        output(server.run("jobs", "cancel", job["id"]))
    finally:
        for process in pool:
            process.resume()
    listed = json.loads(output(server.run("jobs", "list", "--collection", "news", "--json")))["items"]
    assert {item["id"]: item["state"] for item in listed}[job["id"]] == "cancelled"


def test_a_key_works_within_its_scope_until_it_is_revoked(server):
    name = "[bold]デスク[/x]\x1b[2J"
    key = json.loads(output(server.run("keys", "create", name, "--collection", "news", "--json")))
    assert "1. " in output(wadai("top", "news", url=server.url, key=key["key"]))
    assert "scope" in error(server.run("train", "news", key=key["key"]))
    listed = output(server.run("keys", "list"))
    assert "[bold]デスク[/x] [2J" in listed
    assert key["key"] not in listed
    output(server.run("keys", "revoke", key["id"]))
    assert "does not accept the key" in error(server.run("top", "news", key=key["key"]))


def test_a_first_key_needs_no_key(server):
    key = output(wadai("keys", "create", "--scope", "admin", "--direct", database_url=server.database_url)).strip()
    assert server.http.get("/v1/keys", headers={"Authorization": f"Bearer {key}"}).status_code == 200


def test_mistakes_get_one_clear_line(server, tmp_path):
    elsewhere = f"http://127.0.0.1:{free_port()}"
    assert "nothing" in error(server.run("top", "nothing"))
    assert "no file missing.csv" in error(server.run("import", "news", "missing.csv"))
    assert "wadai serve" in error(wadai("top", "news", "--data-dir", tmp_path))
    assert f"No answer from {elsewhere}" in error(wadai("jobs", url=elsewhere, key=ADMIN_KEY))
    assert "WADAI_URL" in error(wadai("jobs", url="localhost:8000", key=ADMIN_KEY))
    assert "WADAI_DATABASE_URL" in error(wadai("worker"))
    # The stored key is not offered to another server.
    assert "Set WADAI_KEY" in error(server.run("jobs", url=elsewhere))


@pytest.mark.parametrize(
    ("arguments", "needless"),
    [
        (["--help"], {"httpx", "pydantic", "rich"}),
        (["top", "news"], {"celery", "numpy", "pygments", "sqlalchemy", "structlog"}),
    ],
)
def test_quick_commands_import_little(server, arguments, needless):
    command = [sys.executable, "-X", "importtime", "-m", "app.cli.main", *arguments]
    result = subprocess.run(command, env=environment(data_dir=server.data_dir), capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert output(result)
    assert "typer" in imported
    assert not imported & (needless | {"fastapi", "gensim", "numba", "scipy"})
