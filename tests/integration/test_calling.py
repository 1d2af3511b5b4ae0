import ssl
import subprocess

import pytest

from app.errors import WadaiError
from app.services.outside import calling
from tests.support.outside import fake_dns, mock_site
from tests.support.programs import require_program
from tests.support.service import use_settings


@pytest.fixture
def dns():
    with use_settings(allowed_networks="127.0.0.1"), fake_dns() as names:
        yield names


@pytest.fixture
def site(dns):
    with mock_site() as site:
        yield site


def test_by_default_loopback_is_not_called_by_address_or_by_name(site, dns):
    dns["news.example"] = ["127.0.0.1"]
    site.serve("/a")
    with use_settings(allowed_networks=""):
        for host in ("127.0.0.1", "news.example"):
            with pytest.raises(WadaiError, match="not a public address"):
                calling.get(site.url("/a", host), {})
            with pytest.raises(WadaiError, match="not a public address"):
                calling.post(site.url("/a", host), {}, b"{}")
    assert site.calls == []


def test_the_checked_address_is_the_one_called(site, dns):
    answers = iter([["10.0.0.1", "127.0.0.1"], ["10.0.0.1"]])
    dns["news.example"] = lambda: next(answers)
    site.serve("/a", b"news")
    assert calling.get(site.url("/a", "news.example"), {}).body == b"news"
    assert site.calls[0].headers["host"] == f"news.example:{site.port}"
    assert next(answers) == ["10.0.0.1"]  # it was never asked again


def test_each_redirect_is_checked(site, dns):
    dns["inside.example"] = ["10.0.0.1"]
    site.serve("/end", b"news")
    assert calling.get(site.serve("/a", status=301, location="/end"), {}).body == b"news"
    for location, cause in (
        (site.url("/end", "inside.example"), "inside.example is not a public address"),
        (site.url("/end", "unknown.example"), "could not be resolved"),
        ("gopher://inside.example/", "not an http or https URL"),
        ("http://xn--0/", "not valid HTTP|not an http or https URL"),
        ("/a", "more than 5 redirects"),
    ):
        with pytest.raises(WadaiError, match=cause):
            calling.get(site.serve("/a", status=302, location=location), {})
    assert len(site.calls_to("/end")) == 1


def test_a_password_is_sent_to_its_own_host_only(site, dns):
    dns["other.example"] = ["127.0.0.1"]
    site.serve("/end")
    site.serve("/a", status=302, location=site.url("/end", "other.example"))
    calling.get(site.url("/a", "desk:sesame@127.0.0.1"), {})
    assert [call.headers.get("authorization") for call in site.calls] == ["Basic ZGVzazpzZXNhbWU=", None]


def test_a_post_follows_no_redirect(site):
    assert calling.post(site.serve("/a", status=307, location="/b"), {}, b"{}").status == 307
    assert len(site.calls) == 1


def test_proxy_variables_are_ignored(site, monkeypatch):
    with mock_site() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url(""))
        assert calling.get(site.serve("/a", b"news"), {}).body == b"news"
    assert proxy.calls == []


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nx-slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_an_answer_that_trickles_is_cut_off(site, monkeypatch, start):
    monkeypatch.setattr(calling, "TOTAL_SECONDS", 0.3)
    with pytest.raises(WadaiError, match="did not finish"):
        calling.get(site.trickle("/a", start), {})


def test_an_answer_has_a_size_limit(site):
    with pytest.raises(WadaiError, match="limit of 16 MB"):
        calling.get(site.serve("/a", bytes(calling.MAX_BYTES + 1)), {})


def test_a_certificate_is_checked_against_the_name(dns, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=news.example -addext subjectAltName=DNS:news.example"
    command = [require_program("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    dns["news.example"] = dns["other.example"] = ["127.0.0.1"]
    with mock_site(tls) as site:
        site.serve("/a", b"news")
        with pytest.raises(WadaiError, match="CERTIFICATE_VERIFY_FAILED"):
            calling.get(f"https://news.example:{site.port}/a", {})
        monkeypatch.setattr(calling, "_tls", lambda: ssl.create_default_context(cafile=certificate))
        assert calling.get(f"https://news.example:{site.port}/a", {}).body == b"news"
        with pytest.raises(WadaiError, match="mismatch"):
            calling.get(f"https://other.example:{site.port}/a", {})
