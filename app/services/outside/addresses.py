"""Which addresses feeds and webhooks may reach: public ones, and the ranges that the operator allows."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Annotated

import httpx
from pydantic import AfterValidator, StringConstraints

from app.config import get_settings
from app.errors import Invalid

Address = IPv4Address | IPv6Address

MAX_URL_BYTES = 2000
_GLOBAL_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Some versions of `is_global` pass these: protocol assignments, tunnels to any IPv4 address, and Azure's host agent.
_NOT_PUBLIC = [ip_network(text) for text in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")]


def is_permitted(address: Address, allowed: Sequence[IPv4Network | IPv6Network]) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in allowed):
        return True
    unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return unicast and address.is_global and not any(address in network for network in _NOT_PUBLIC)


def permitted_among(host: str, addresses: Sequence[Address]) -> list[Address]:
    """Those of a host's addresses that may be called. Raises if there is none."""
    if permitted := [address for address in addresses if is_permitted(address, get_settings().allowed_networks)]:
        return permitted
    raise Invalid(
        f"{host} is not a public address. The operator can allow its range with WADAI_ALLOWED_NETWORKS.",
        code="address_not_allowed",
        field="url",
    )


def refuse_if_plainly_private(url: str) -> None:
    """An early answer, with no look-up. What a name stands for is checked at each call."""
    host = httpx.URL(url).host
    with suppress(ValueError):
        written = ("127.0.0.1", "::1") if host.rstrip(".") == "localhost" else (host,)
        permitted_among(host, [ip_address(text) for text in written])


def web_url(text: str) -> str:
    try:
        url = httpx.URL(text).copy_with(fragment=None)
        usable = url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 2**16)
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise ValueError("it must be a whole URL that starts with http:// or https://")
    if len(str(url)) > MAX_URL_BYTES:
        raise ValueError(f"it must be at most {MAX_URL_BYTES} bytes long, once it is encoded")
    return str(url)


WebUrl = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_URL_BYTES), AfterValidator(web_url)]
