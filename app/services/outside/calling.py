"""One HTTP call to the outside: to a checked address, within a total time and size."""

import asyncio
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib.metadata import version
from ipaddress import ip_address

import httpx

from app.errors import WadaiError
from app.ingest.limits import MB, size
from app.services.outside.addresses import Address, permitted_among, web_url

TOTAL_SECONDS, CONNECT_SECONDS = 30.0, 8.0
# Work that is taken for a call is left alone this long. Then its worker is presumed dead.
LEASE = timedelta(minutes=2)
MAX_BYTES = 16 * MB
MAX_REDIRECTS = 5

_tls = cache(httpx.create_ssl_context)
_USER_AGENT = f"wadai/{version('wadai')}"


class CallFailed(WadaiError):
    """The message names the host at most: the rest of a URL may be a secret."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def refusal(self) -> str:
        return f"The server answered {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip() + "."

    @property
    def retry_after(self) -> timedelta:
        asked = self.headers.get("retry-after", "")
        return timedelta(seconds=int(asked) if asked.isdecimal() and len(asked) < 9 else 0)


def get(url: str, headers: Mapping[str, bytes]) -> Reply:
    """Follows redirects. The body is as it was sent, so it may be gzip: the reader unpacks that within its limits."""
    return asyncio.run(_call(httpx.URL(url), headers, None))


def post(url: str, headers: Mapping[str, str], content: bytes) -> Reply:
    """Follows no redirect, and reads no body."""
    return asyncio.run(_call(httpx.URL(url), headers, content))


async def _call(url: httpx.URL, headers: Mapping[str, str | bytes], content: bytes | None) -> Reply:
    # Asynchronous, because only then does one deadline cover a server that sends a byte now and then.
    try:
        async with asyncio.timeout(TOTAL_SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                reply = await _request(url, headers, content)
                if content is not None or reply.status not in (301, 302, 303, 307, 308):
                    return reply
                url = _redirected(url, reply)
    except (TimeoutError, httpx.TimeoutException):
        raise CallFailed(f"{url.host} did not finish answering within {TOTAL_SECONDS:g} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
        raise CallFailed(f"{url.host} broke off, or its answer was not valid HTTP.") from None
    raise CallFailed(f"There were more than {MAX_REDIRECTS} redirects.")


def _redirected(url: httpx.URL, reply: Reply) -> httpx.URL:
    try:
        return httpx.URL(web_url(str(url.join(reply.headers["location"]))))
    except (KeyError, ValueError):
        raise CallFailed(f"{url.host} redirected to something that is not an http or https URL.") from None


def resolve(host: str) -> list[Address]:
    try:
        answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise CallFailed(f"The name {host} could not be resolved.") from None
    return [ip_address(answer[4][0]) for answer in answers]


async def _request(url: httpx.URL, headers: Mapping[str, str | bytes], content: bytes | None) -> Reply:
    """Connects to the very address that was checked, so that a second DNS answer cannot lead elsewhere."""
    host = url.raw_host.decode()
    own = {"host": url.netloc, "user-agent": _USER_AGENT, "accept-encoding": "gzip"}
    for address in permitted_among(url.host, await asyncio.to_thread(resolve, host)):
        try:
            async with (
                httpx.AsyncClient(verify=_tls(), trust_env=False) as client,
                client.stream(
                    "GET" if content is None else "POST",
                    url.copy_with(host=str(address)),
                    headers={**own, **headers},  # type: ignore[arg-type]
                    content=content,
                    timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
                    extensions={"sni_hostname": host},
                ) as response,
            ):
                wanted = content is None and response.is_success
                return Reply(response.status_code, response.headers, await _read(response) if wanted else b"")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            cause = str(error) or "timed out"
    raise CallFailed(f"Could not connect to {url.host}: {cause}.")


async def _read(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > MAX_BYTES:
            raise CallFailed(f"The answer is larger than the limit of {size(MAX_BYTES)}.")
    return bytes(body)
