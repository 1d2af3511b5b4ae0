"""The commands' side of the HTTP API."""

import time
from collections.abc import Callable
from typing import Any, Self
from urllib.parse import quote

import httpx

from app.config import get_settings
from app.embedded.data_dir import DataDir
from app.errors import Invalid, NotFound, Unauthorized, Unavailable, WadaiError

Item = dict[str, Any]

PAGE = 1000
OUTAGE_SECONDS = 60  # a job outlasts a restart of the server, so the wait for it does too
STAGES = {
    "words": "Finding words",
    "counts": "Counting words",
    "model": "Fitting topics",
    "results": "Finding bursts and stories",
    "embedding": "Embedding articles",
    "grouping": "Grouping articles",
    "publish": "Saving the results",
}


def path(collection: str, *steps: object) -> str:
    return "/".join(["/v1/collections", *(quote(str(step), safe="") for step in (collection, *steps))])


class Client:
    def __init__(self, url: str, key: str) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise Invalid("WADAI_URL must look like http://HOST:PORT.")
        self.url = str(address.copy_with(userinfo=b""))
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"},
            # A large file is answered only once it is stored.
            timeout=httpx.Timeout(None, connect=10),
            # A proxy cannot reach this machine's own server, and must not see its key.
            trust_env=address.host not in ("localhost", "127.0.0.1", "::1"),
            # Loading certificates takes longer than most commands; redirects are not followed, so none are needed.
            verify=address.scheme == "https",
        )

    @classmethod
    def from_settings(cls) -> Self:
        settings = get_settings()
        folder = DataDir(settings.data_dir)
        key = settings.key or settings.admin_key
        if settings.url and key:
            return cls(settings.url, key)
        local_url = folder.server_url()
        url = settings.url or local_url
        if not url:
            raise Unavailable(
                f"No server runs on {folder.path}. Start `wadai serve`, or give its --data-dir, or set WADAI_URL."
            )
        # The stored key goes to the server that it belongs to, and no other.
        if not key and url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == local_url:
            key = folder.stored_key()
        if not key:
            raise Unauthorized("Set WADAI_KEY to one of the server's keys.")
        return cls(url, key)

    def send(self, method: str, path: str, query: Item | None = None, **options: Any) -> httpx.Response:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        try:
            response = self._http.request(method, path, params=given, **options)
        except httpx.RequestError as error:
            raise Unavailable(f"No answer from {self.url}: {error}") from error
        if not response.is_success:
            raise self._refusal(response)
        return response

    def call(self, method: str, path: str, query: Item | None = None, **options: Any) -> Item:
        response = self.send(method, path, query, **options)
        try:
            return response.json() if response.content else {}
        except ValueError:
            raise Unavailable(f"What answers at {self.url} is not wadai.") from None

    def get(self, path: str, **query: Any) -> Item:
        return self.call("GET", path, query)

    def listing(self, path: str, limit: int | None = None, **query: Any) -> Item:
        """A list's pages as one, up to `limit` items. `more` says whether it goes on."""
        items: list[Item] = []
        cursor = None
        while True:
            page = self.get(path, **query, limit=min(limit - len(items), PAGE) if limit else PAGE, cursor=cursor)
            items += page["items"]
            cursor = page.pop("next_cursor")
            if not cursor or (limit and len(items) >= limit):
                return page | {"items": items, "more": bool(cursor)}

    def start_job(self, collection: str, kind: str, **params: Any) -> Item:
        return self.call("POST", path(collection, "jobs"), json={"kind": kind, **params})

    def finish_job(self, job: Item, report: Callable[[str, float | None], None]) -> Item:
        """Wait for the job, and raise unless it succeeds."""
        last_answer = time.monotonic()
        while job["state"] in ("queued", "running"):
            stage: str = job["stage"] or "Waiting for a worker"
            report(STAGES.get(stage, stage), job["progress"])
            time.sleep(0.2)
            try:
                job, last_answer = self.get(f"/v1/jobs/{job['id']}"), time.monotonic()
            except Unavailable:
                if time.monotonic() - last_answer > OUTAGE_SECONDS:
                    raise
        if job["state"] != "succeeded":
            outcome = f"failed: {job['error']}" if job["state"] == "failed" else "was cancelled."
            raise WadaiError(f"Job {job['id']} {outcome}")
        return job

    def _refusal(self, response: httpx.Response) -> WadaiError:
        status = response.status_code
        try:
            detail = response.json()["detail"]
        except (ValueError, KeyError, TypeError):
            detail = f"{self.url} answered {status} {response.reason_phrase}."
        if status == 401:
            return Unauthorized(f"{self.url} does not accept the key. Set WADAI_KEY to one of its keys.")
        kinds = {404: NotFound, 413: Invalid, 422: Invalid, 502: Unavailable, 503: Unavailable}
        return kinds.get(status, WadaiError)(str(detail))
