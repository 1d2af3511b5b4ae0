"""The guard as a pure function: nothing here opens a socket."""

from ipaddress import IPv6Address, ip_address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import Invalid
from app.services.outside.addresses import is_permitted, permitted_among, web_url
from tests.support.service import use_settings

NOT_PUBLIC = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 240.0.0.0/4 168.63.129.16/32 ::/96 fc00::/7 fe80::/10 fec0::/10 ff00::/8
64:ff9b:1::/48 2001::/32 2001:db8::/32 2002::/16"""


def disguises(address):
    prefixes = ("::ffff:0:0", "64:ff9b::") if address.version == 4 else ()
    return [address, *(IPv6Address(prefix) + int(address) for prefix in prefixes)]


@pytest.mark.parametrize("network", NOT_PUBLIC.split())
@given(st.data())
def test_no_private_address_passes_in_any_form_unless_its_range_is_allowed(network, data):
    for address in disguises(data.draw(st.ip_addresses(network=network))):
        assert not is_permitted(address, [])
        assert not is_permitted(address, [ip_network("203.0.113.0/24")])
        assert is_permitted(address, [ip_network(network)])


@pytest.mark.parametrize("text", ["11.0.0.1", "172.32.0.1", "100.128.0.1", "223.255.255.1", "2400::1"])
def test_public_addresses_pass(text):
    assert all(is_permitted(address, []) for address in disguises(ip_address(text)))


@pytest.mark.parametrize(
    "text", ["", "news.example/rss", "file:///a", "ftp://a.example", "http://", "http://a.example:99999", "http://a\0b"]
)
def test_only_whole_web_urls_are_taken(text):
    with pytest.raises(ValueError, match="http"):
        web_url(text)


@given(st.sampled_from(["http://", "https://a.example/", "http://xn--", "http://["]), st.text(max_size=20))
def test_a_url_is_refused_or_kept_in_a_form_that_stays_put(start, rest):
    try:
        url = web_url(start + rest)
    except ValueError:
        return
    assert url.isascii()
    assert web_url(url) == url


def test_of_a_hosts_addresses_only_the_public_ones_are_kept():
    private, public = ip_address("10.0.0.1"), ip_address("11.0.0.1")
    with use_settings(database_url="postgresql:///unused"):
        assert permitted_among("news.example", [private, public]) == [public]
        with pytest.raises(Invalid, match="not a public address"):
            permitted_among("news.example", [private])
