"""Reaching Telegram through a proxy, and scanning when that cannot be set up."""

import socket
from urllib.parse import urlsplit

import pytest

from signkeeper.bot.telegram import client, loops
from signkeeper.bot.telegram.pairing import connected
from signkeeper.core.config import network
from signkeeper.core.domain.errors import UserError
from signkeeper.core.reports.status import overview
from tests.support.proxy import Proxy
from tests.support.running import daemon, has_problem, until
from tests.support.telegram import TOKEN


@pytest.fixture(autouse=True)
def telegram_is_far_away(monkeypatch):
    monkeypatch.setattr(network, "THIS_MACHINE", ())


@pytest.mark.parametrize(
    ("name", "start", "seen"),
    [
        ("all_proxy", "socks5://", ("socks", "")),
        ("ALL_PROXY", "socks5h://me:word@", ("socks", "me:word")),
        ("http_proxy", "http://me:word@", ("POST", "me:word")),
    ],
)
async def test_telegram_is_reached_through_the_proxy(telegram, monkeypatch, name, start, seen):
    with Proxy(urlsplit(telegram.url).port) as proxy:
        monkeypatch.setenv(name, start + proxy.address)
        async with connected(TOKEN, telegram.url) as bot:
            assert (bot.username, proxy.seen) == ("signs_bot", {seen})


async def test_a_silent_proxy_is_an_outage(telegram, monkeypatch):
    monkeypatch.setattr(client, "LONGEST_REQUEST_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(UserError, match="cannot be reached"):
            async with connected(TOKEN, telegram.url):
                pass


@pytest.mark.parametrize("said", ["all_proxy cannot be used", "start of Telegram failed"])
async def test_no_fault_in_setting_up_stops_the_scans(telegram, monkeypatch, said):
    if "proxy" in said:
        monkeypatch.setenv("all_proxy", "socks4://127.0.0.1:1")
    else:
        monkeypatch.delattr(loops, "serve_telegram")  # as in a broken installation
    async with daemon(telegram.config()) as ctx:
        await until(lambda: has_problem(ctx, said))
        reported = ctx.now()

        async def has_scanned_since():
            return ((await overview(ctx)).last_scan or reported) > reported

        await until(has_scanned_since)
