import asyncio
import json
import signal
import socket
import sys

import pytest

from signkeeper.bot.api.guard import DEEPEST_NESTING, LARGEST_BODY
from signkeeper.bot.daemon import Daemon
from signkeeper.core.domain.errors import UserError
from tests.support.api import TOKEN, answer, client_for, free_port, is_up, serving
from tests.support.running import context, until, write_config

ROUTES = {
    ("get", "/api/sia/signs"),
    ("get", "/api/sia/status"),
    ("get", "/api/sia/stats"),
    ("get", "/api/sia/proposals/{id}"),
    ("post", "/api/sia/proposals/{id}/undo"),
    ("post", "/api/sia/analyze"),
    ("get", "/api/sia/knowledge"),
    ("get", "/api/sia/gotchas"),
    ("get", "/api/sia/patterns"),
    ("get", "/api/sia/proposals"),
    ("post", "/api/sia/proposals/{id}/approve"),
    ("post", "/api/sia/proposals/{id}/reject"),
    ("post", "/api/sia/events"),
    ("get", "/api/sia/events"),
}


def nested(depth):
    return b'{"executionId": "x", "more": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def padded(size):
    return b'{"executionId": "x"}'.ljust(size)


async def test_openapi_describes_every_route_and_no_page_loads_from_a_cdn():
    async with serving() as api:
        paths = answer(await api.get(api.base_url.join("/openapi.json")))["paths"]
        assert {(method, path) for path in paths for method in paths[path]} == ROUTES
        assert set((await api.put("/events")).headers["Allow"].split(", ")) == {"GET", "POST"}
        for page in ("/docs", "/redoc"):
            answer(await api.get(api.base_url.join(page)), 404)


async def test_every_route_needs_the_token():
    wrong = ["", "Bearer", TOKEN, f"Basic {TOKEN}", f"Bearer {TOKEN}x", b"Bearer \xe9"]
    async with serving() as api:
        for method, path in ROUTES:
            for header in wrong:
                url = api.base_url.join(path)
                refused = await api.request(method, url, headers={"Authorization": header})
                assert TOKEN not in answer(refused, 401)["error"]
                assert refused.headers["WWW-Authenticate"] == "Bearer"
        answer(await api.get("/gotchas", headers={"Authorization": f"bearer {TOKEN}"}))


async def test_the_token_is_checked_before_the_body_arrives():
    async with serving() as api:
        reader, writer = await asyncio.open_connection("127.0.0.1", api.base_url.port)
        writer.write(b"POST /api/sia/analyze HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n")
        assert b" 401 " in await asyncio.wait_for(reader.readline(), 30)
        writer.close()


async def test_a_bad_body_is_refused_with_its_fault_named():
    cases = [
        (b"", 422, "executionId"),
        (b'{"executionId": ""}', 422, "executionId"),
        (b'{"executionId": ["x"]}', 422, "executionId"),
        (b'{"executionId": "\\ud83d"}', 422, "executionId"),
        (b'{"executionId": "a\\u0000"}', 422, "executionId"),
        (b"[]", 422, "body"),
        (b"executionId=x", 400, "not JSON"),
        (b'{"executionId": "\xff"}', 400, "body"),
        (nested(DEEPEST_NESTING), 404, "`x`"),
        (nested(DEEPEST_NESTING + 1), 400, "nested"),
        (b"[" * 500_000, 400, "nested"),
        (json.dumps({"executionId": "x", "text": '"[' * 99}).encode(), 404, "`x`"),
        (padded(LARGEST_BODY), 404, "`x`"),
        (padded(LARGEST_BODY + 1), 413, "1 MB"),
    ]
    async with serving() as api:
        for body, status, named in cases:
            assert named in answer(await api.post("/analyze", content=body), status)["error"]


async def test_a_body_of_unstated_length_has_the_same_limit():
    async def chunks():
        for _ in range(17):
            yield b" " * 2**16

    async with serving() as api:
        answer(await api.post("/analyze", content=chunks()), 413)


async def test_a_bad_query_names_its_parameter():
    cases = [
        ("/knowledge", "type", "hunch"),
        ("/knowledge", "limit", "-1"),
        ("/knowledge", "offset", "x"),
        ("/gotchas", "minConfidence", "80"),
        ("/gotchas", "minConfidence", "nan"),
        ("/patterns", "filePattern", "*" * 1001),
        ("/proposals", "status", "done"),
    ]
    async with serving() as api:
        for path, name, value in cases:
            assert name in answer(await api.get(path, params={name: value}), 422)["error"]


async def test_a_busy_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        async with context(api={"port": port, "token": TOKEN}) as ctx:
            with pytest.raises(UserError, match=f"port {port}: .*in use.*another `port`"):
                await Daemon(ctx).serve()


async def test_sigterm_stops_the_daemon_cleanly_while_a_stream_is_open():
    port = free_port()
    write_config(api={"port": port, "token": TOKEN})
    words = (sys.executable, "-m", "signkeeper.bot.cli", "run")
    process = await asyncio.create_subprocess_exec(*words, stderr=asyncio.subprocess.PIPE)
    try:
        async with client_for(port) as api:
            await until(lambda: is_up(api))
            async with api.stream("GET", "/events") as stream:
                process.send_signal(signal.SIGTERM)
                # This raises if the stream is cut off rather than ended.
                await stream.aread()
        log = (await process.communicate())[1].decode()
    finally:
        if process.returncode is None:
            process.kill()
    assert process.returncode == 0
    assert f"http://127.0.0.1:{port}" in log
    assert "Stopped." in log
    assert "ERROR" not in log
