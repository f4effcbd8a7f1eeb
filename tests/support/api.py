"""The daemon with its API on loopback, a client for it, and a build agent's events."""

import json
import socket
from contextlib import asynccontextmanager

import httpx

from signkeeper.core.review.submit import Entry, submit
from tests.support.running import daemon, until

TOKEN = "a-token-for-tests-only"
DATE_ERROR = 'SqliteError: unknown datatype for orders.placed: "DATETIME"'
DATE_FIX = "Use `TEXT` for dates in SQLite, not `DATETIME`."


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def client_for(port):
    return httpx.AsyncClient(
        base_url=f"http://127.0.0.1:{port}/api/sia",
        headers={"Authorization": f"Bearer {TOKEN}"},
        timeout=30,
        trust_env=False,
        verify=False,  # loading the certificates takes longer than most tests
    )


async def is_up(client):
    try:
        return await client.get("/knowledge")
    except httpx.ConnectError:
        return None


@asynccontextmanager
async def serving(telegram=None, *, port=None, **settings):
    """A client, with the daemon's `keeper`. The daemon scans only at its start."""
    port = port or free_port()
    settings = {"api": {"port": port, "token": TOKEN}, "schedule": {}} | settings
    async with daemon(telegram, **settings) as ctx, client_for(port) as client:
        await until(lambda: is_up(client))
        client.ctx = ctx
        yield client


def answer(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


async def proposed(api, root, solution="Run `mill build` first.", **more):
    """The id of a fresh proposal."""
    entry = Entry(title="Build first", problem="Stale output.", solution=solution, **more)
    proposal, _ = await submit(api.ctx, root, entry)
    return str(proposal.id)


def event(kind, execution="build-1", task="T1", **fields):
    return {"type": kind, "executionId": execution, "taskId": task, **fields}


def date_failure(root, execution="build-1"):
    """A failure that a predefined rule knows."""
    where = {"cwd": str(root), "filePath": "db/002_orders.sql", "action": "CREATE"}
    return event("task.failed", execution, error=DATE_ERROR, **where)


async def next_events(lines, count):
    """From the lines of a stream, as (id, name, data)."""
    events, fields = [], {}
    async for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "data" in fields:
            events.append((fields["id"], fields["event"], json.loads(fields.pop("data"))))
            if len(events) == count:
                break
    return events
