"""A feed's server or a webhook's receiver, on loopback, and a DNS that knows only what a test tells it."""

import json
import socket
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from unittest.mock import patch
from xml.sax.saxutils import escape

from standardwebhooks import Webhook

from tests.support.service import use_settings


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        self.server.calls.append(call)
        with suppress(OSError):
            self.server.pages[self.path.partition("?")[0]](self, call)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port, self.calls, self.pages, self.closing = self.socket.getsockname()[1], [], {}, Event()

    def server_bind(self):
        self.socket.bind(self.server_address)  # the default also looks up the host's name

    def url(self, path, host="127.0.0.1"):
        return f"http://{host}:{self.port}{path}"

    def serve(self, path, body=b"", status=200, **headers):
        """Gives the page's URL. With an `etag`, the page honours If-None-Match."""

        def answer(handler, call):
            unchanged = "etag" in headers and call.headers.get("if-none-match") == headers["etag"]
            handler.send_response(304 if unchanged else status)
            for name, value in headers.items():
                handler.send_header(name.replace("_", "-"), value)
            handler.end_headers()
            handler.wfile.write(b"" if unchanged else body)

        self.pages[path] = answer
        return self.url(path)

    def trickle(self, path, start=b"HTTP/1.1 200 OK\r\nx-slow: "):
        """A page that never ends, and never falls silent either."""

        def answer(handler, _):
            handler.wfile.write(start)
            while not self.closing.wait(0.02):
                handler.wfile.write(b"a")

        self.pages[path] = answer
        return self.url(path)

    def calls_to(self, path):
        return [call for call in self.calls if call.path.partition("?")[0] == path]


@contextmanager
def mock_site(tls=None):
    with Site(tls) as site:
        Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.closing.set()
            site.shutdown()


@contextmanager
def fake_dns():
    """Gives a dict of names to their addresses. Whatever the code under test does, it reaches 127.0.0.1 only."""
    names, connect = {"127.0.0.1": ["127.0.0.1"]}, socket.socket.connect

    def look_up(host, port, *_, **__):
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown to the test")
        addresses = names[host]() if callable(names[host]) else names[host]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port or 0)) for address in addresses]

    def connect_to_mocks(self, address):
        assert self.family == socket.AF_UNIX or address[0] == "127.0.0.1", f"tried to reach {address}"
        return connect(self, address)

    with patch("socket.getaddrinfo", look_up), patch("socket.socket.connect", connect_to_mocks):
        yield names


def rss(articles, title="海風新聞", encoding="utf-8"):
    def item(article):
        parts = {"link": article["url"], "title": article["title"], "description": article["body"]}
        if "published_at" in article:
            parts["pubDate"] = format_datetime(datetime.fromisoformat(article["published_at"]))
        return "<item>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for tag, text in parts.items()) + "</item>"

    channel = f"<channel><title>{title}</title>{''.join(map(item, articles))}</channel>"
    return f'<?xml version="1.0" encoding="{encoding}"?><rss version="2.0">{channel}</rss>'.encode(encoding)


@contextmanager
def reachable_site():
    """A site that the service in this process may call."""
    with use_settings(allowed_networks="127.0.0.1"), fake_dns(), mock_site() as site:
        yield site
