"""How long the daemon takes to answer, through the API and through the chat."""

import socket
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import httpx
import tomlkit
from machine import SIGNKEEPER, Machine

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.support.telegram import FakeTelegram

TOKEN = "a-token-for-the-bench-only"
FIRST_SCAN_LOG = "Transcripts read"  # what the daemon logs after its first scan
QUERIES = (
    "knowledge",
    "knowledge?filePattern=db/schema.sql",
    "knowledge?filePattern=src/part7/*.ts&actionType=UPDATE&minConfidence=0.6",
    "gotchas?actionType=CREATE",
    "patterns?minConfidence=0.8&offset=500",
)
PAUSE_SECONDS = 0.05
TIMEOUT_SECONDS = 120


def knowledge_queries(machine: Machine, rounds: int) -> tuple[list[float], list[float]]:
    """While a daemon that has just started drafts a proposal for every lesson, and afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    _configure(machine, api={"port": port, "token": TOKEN})
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}/api/sia",
        headers={"Authorization": f"Bearer {TOKEN}"},
        timeout=TIMEOUT_SECONDS,
        trust_env=False,
    )
    with client, machine.running([*SIGNKEEPER, "run"]):
        _wait_for(lambda: _is_up(client), machine)
        busy = _time_queries(client)
        while not _has_proposed(machine):
            busy += _time_queries(client)
        return busy, [latency for _ in range(rounds) for latency in _time_queries(client)]


def _time_queries(client: httpx.Client) -> list[float]:
    latencies = []
    for query in QUERIES:
        start = time.perf_counter()
        answer = client.get(query).raise_for_status().json()
        latencies.append(time.perf_counter() - start)
        if not answer["total"]:
            sys.exit(f"{query} found nothing, so its time means nothing.")
        time.sleep(PAUSE_SECONDS)
    return latencies


def _has_proposed(machine: Machine) -> bool:
    if "ERROR" in machine.output:
        sys.exit(f"The daemon failed:\n{machine.output}")
    with closing(sqlite3.connect(machine.state / "signkeeper.db")) as db:
        return db.execute("SELECT 1 FROM proposals").fetchone() is not None


def status_during_scan(machine: Machine) -> list[float]:
    """From the message's arrival at the Bot API to the reply's, until the first scan ends."""
    telegram = FakeTelegram()
    _configure(machine, telegram=telegram.config())
    latencies = []
    with machine.running([*SIGNKEEPER, "run"]):
        _wait_for(lambda: telegram.menu, machine)
        while FIRST_SCAN_LOG not in machine.output:
            time.sleep(PAUSE_SECONDS)
            telegram.messages.clear()
            start = time.perf_counter()
            telegram.type("/status")
            _wait_for(lambda: any("pending" in sent.text for sent in telegram.messages), machine)
            latencies.append(time.perf_counter() - start)
    telegram.close()
    return latencies


def _configure(machine: Machine, **settings: object) -> None:
    (machine.state / "config.toml").write_text(tomlkit.dumps(settings))


def _is_up(client: httpx.Client) -> bool:
    """Asks without the token, so that no cache is warmed before the timed queries."""
    try:
        return client.get("knowledge", headers={"Authorization": ""}).is_client_error
    except httpx.ConnectError:
        time.sleep(PAUSE_SECONDS)
        return False


def _wait_for(condition: Callable[[], object], machine: Machine) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"The daemon did not answer:\n{machine.output}")
        time.sleep(0.001)
