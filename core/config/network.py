"""How an HTTP request leaves this machine: the environment's proxy and certificates.

httpx can read these itself, but then raises for any variable that it does not understand, even
one that has no bearing on the request.
"""

import os
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from ..domain.errors import UserError

THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def transport_for(url: str) -> httpx.AsyncHTTPTransport:
    proxy = proxy_for(url)
    try:
        return httpx.AsyncHTTPTransport(proxy=proxy)
    except OSError as error:
        raise UserError(
            f"The certificates in {os.environ.get('SSL_CERT_FILE', 'the default file')} cannot "
            f"be read ({error.strerror}). Point SSL_CERT_FILE at a PEM file, or unset it."
        ) from None


def proxy_for(url: str) -> httpx.Proxy | None:
    """What is meant for this machine never goes by way of a proxy."""
    target, proxies = urlsplit(url), getproxies()
    kind = target.scheme if target.scheme in proxies else "all"
    if kind not in proxies or target.hostname in THIS_MACHINE or proxy_bypass(target.netloc):
        return None
    scheme, _, address = proxies[kind].strip().rpartition("://")
    # GNOME writes `socks://`.
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme)
    try:
        proxy = httpx.Proxy(f"{scheme}://{address}")
    except (ValueError, httpx.InvalidURL):
        proxy = None
    if not (proxy and proxy.url.host and (proxy.url.port or 0) < 2**16):
        # Its value is not quoted, since it may hold a password.
        raise UserError(
            f"The proxy in {kind}_proxy cannot be used. "
            "Write it as http://host:port or socks5://host:port, or unset it."
        )
    return proxy
