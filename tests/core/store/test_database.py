import asyncio
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from signkeeper.core.config.locations import state_folder
from signkeeper.core.domain.errors import Conflict, StoreError
from signkeeper.core.review import verdicts as review
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import database, state
from signkeeper.core.store.database import open_store
from tests.support.running import cli, context


@pytest.fixture
def path():
    return state_folder() / "signkeeper.db"


async def test_a_failed_transaction_leaves_nothing_and_shows_nothing(path):
    async with open_store(path) as store:
        with pytest.raises(ZeroDivisionError):
            async with store.transaction() as db:
                await state.put(db, "half", "done")
                assert await state.get(store.read, "half") == ""
                raise ZeroDivisionError
        async with store.transaction() as db:
            assert await state.get(db, "half") == ""
    assert path.stat().st_mode & 0o077 == 0


async def test_of_two_racing_verdicts_one_wins(repo):
    async with context() as one, context() as other:
        await submit(one, repo, Entry(title="Tabs", problem="Spaces.", solution="Use tabs."))
        verdicts = review.approve(one, 1, by="a"), review.reject(other, 1, by="b")
        results = await asyncio.gather(*verdicts, return_exceptions=True)
    assert sum(isinstance(result, Conflict) for result in results) == 1


async def test_a_migration_runs_once_and_a_broken_one_changes_nothing(path, tmp_path, monkeypatch):
    async with open_store(path) as store, store.transaction() as db:
        await state.put(db, "kept", "yes")
    script = tmp_path / "next.sql"
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("CREATE TABLE more (id);\nnonsense;\n")
    with pytest.raises(sqlite3.OperationalError):
        async with open_store(path):
            pass
    script.write_text("CREATE TABLE more (id);\n")
    for _ in range(2):
        async with open_store(path) as store:
            assert await state.get(store.read, "kept") == "yes"


async def test_a_full_disk_is_named_and_loses_nothing(path):
    async with open_store(path) as store:
        async with store.transaction() as db:
            await state.put(db, "kept", "yes")
            await db.all("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="disk is full"):
            async with store.transaction() as db:
                await state.put(db, "large", "x" * 1_000_000)
        assert await state.get(store.read, "kept") == "yes"


def test_status_tells_of_a_full_disk(monkeypatch):
    assert "is full" not in cli("status").stdout
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    assert "is full" in cli("status").stdout


@pytest.mark.parametrize("kept", [0, 200, 5000], ids=["header", "schema", "tables"])
def test_a_damaged_database_is_named_and_left_alone(path, kept):
    cli("status")
    whole = path.read_bytes()
    path.write_bytes(damaged := whole[:kept] + b"\xff" * (len(whole) - kept))
    assert "is damaged" in cli("status", code=1).stderr
    assert "is damaged" in cli("doctor", code=1).stdout
    assert path.read_bytes() == damaged


def test_a_database_from_a_later_release_is_not_touched(path):
    cli("status")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
    assert "Upgrade" in cli("status", code=1).stderr


@pytest.mark.parametrize("count", [0, 1, database.PAGE, 2 * database.PAGE + 1])
async def test_a_paged_query_gives_each_row_once_in_order(path, count):
    async with open_store(path) as store, store.transaction() as db:
        await db.many("INSERT INTO projects (root) VALUES (?)", [[f"/{n}"] for n in range(count)])
        rows = db.paged("SELECT id, root FROM projects WHERE root != ?", "id", "/0")
        assert [row["root"] async for row in rows] == [f"/{n}" for n in range(1, count)]


def test_no_query_needs_more_than_the_oldest_sqlite():
    """`trials/lowest.py` runs them all on it. This catches the usual slips sooner."""
    later = r"RETURNING|MATERIALIZED|DROP COLUMN|\) STRICT|->>|unixepoch|(RIGHT|FULL) JOIN"
    sources = [path for path in Path(database.__file__).parent.iterdir() if path.is_file()]
    assert [path.name for path in sources if re.search(later, path.read_text())] == []


async def test_an_older_sqlite_is_refused_in_plain_words(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs 3\.34 or later"):
        async with database.open_store(tmp_path / "a.db"):
            pass
