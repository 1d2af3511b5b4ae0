"""Commands for training, jobs and keys."""

from enum import StrEnum
from typing import Annotated, Any

import typer
from typer import Argument, Option

from app.cli.options import Collection, DataDir, FirstDay, Json, LastDay, Limit, connect
from app.cli.terminal import local_time, note, print_json, print_table, say

jobs = typer.Typer(invoke_without_command=True)
keys = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)

Id = Annotated[int, Argument(metavar="ID")]
JobsOf = Annotated[str | None, Option("--collection", metavar="NAME", help="Only this collection's.")]


class Scope(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


def train(
    collection: Collection,
    activate: Annotated[bool, Option(help="Switch to the new model and its results.")] = True,
    first_day: FirstDay = None,
    last_day: LastDay = None,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """Fit a new topic model."""
    from app.cli.client import path
    from app.cli.progress import progress

    client = connect()
    job = client.start_job(collection, "train", activate=activate, **{"from": first_day, "to": last_day})
    try:
        with progress() as report:
            job = client.finish_job(job, report)
    except KeyboardInterrupt:
        note(f"The job goes on. To stop it: wadai jobs cancel {job['id']}")
        raise
    model = job["model_id"] and client.get(path(collection, "models", job["model_id"]))
    if as_json:
        print_json({"job": job, "model": model})
    elif model is None:
        say("No model was fitted: there are too few articles.")
    else:
        figures = [f"{name} {model[name]:.4g}" for name in ("perplexity", "coherence") if model[name] is not None]
        facts = [f"{len(model['topics'])} topics", f"{model['articles']:,} articles", *figures]
        say(f"Model {model['id']} is {'active' if model['active'] else 'fitted, not active'}: {', '.join(facts)}.")


@jobs.callback()
def _jobs(
    context: typer.Context,
    collection: JobsOf = None,
    limit: Limit = 20,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """List jobs, or cancel one."""
    if context.invoked_subcommand is None:
        list_jobs(collection, limit, as_json)


@jobs.command("list")
def list_jobs(collection: JobsOf = None, limit: Limit = 20, as_json: Json = False, _data_dir: DataDir = None) -> None:
    """List jobs, the newest first."""
    listing = connect().listing("/v1/jobs", limit, collection=collection)
    if as_json:
        print_json(listing)
        return

    def detail(job: dict[str, Any]) -> str | None:
        return f"{job['progress']:.0%} {job['stage'] or ''}" if job["state"] == "running" else job["error"]

    print_table(
        ("id", "when", "collection", "kind", "state", "detail"),
        (
            (job["id"], local_time(job["created_at"]), job["collection"], job["kind"], job["state"], detail(job))
            for job in listing["items"]
        ),
    )


@jobs.command()
def cancel(job_id: Id, _data_dir: DataDir = None) -> None:
    """Cancel a job that waits or runs."""
    connect().send("DELETE", f"/v1/jobs/{job_id}")
    say(f"Job {job_id} is cancelled.")


@keys.command()
def create(
    name: Annotated[str, Argument(metavar="[NAME]", help="Who or what the key is for.")] = "unnamed",
    scope: Annotated[Scope, Option(help="What the key may do.")] = Scope.READ,
    collection: Annotated[str | None, Option(metavar="NAME", help="The one collection that it opens.")] = None,
    direct: Annotated[
        bool, Option("--direct", help="Write to the database, with no server or key: the way to a first key.")
    ] = False,
    as_json: Json = False,
    _data_dir: DataDir = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    wanted = {"name": name, "scope": scope.value, "collection": collection}
    if direct:
        from app.cli.database import create_key

        key = create_key(wanted)
    else:
        key = connect().call("POST", "/v1/keys", json=wanted)
    if as_json:
        print_json(key)
    else:
        note(f"Key {key['id']} ({scope}, {collection or 'all collections'}). Keep it now: it cannot be shown again.")
        say(key["key"])


@keys.command("list")
def list_keys(as_json: Json = False, _data_dir: DataDir = None) -> None:
    """List the keys that are stored."""
    listing = connect().listing("/v1/keys")
    if as_json:
        print_json(listing)
        return
    print_table(
        ("id", "created", "scope", "collection", "name"),
        (
            (key["id"], local_time(key["created_at"]), key["scope"], key["collection"], key["name"])
            for key in listing["items"]
        ),
    )


@keys.command()
def revoke(key_id: Id, _data_dir: DataDir = None) -> None:
    """Make a key stop working."""
    connect().send("DELETE", f"/v1/keys/{key_id}")
    say(f"Key {key_id} is revoked.")
