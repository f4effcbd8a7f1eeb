"""The hook's own connection to the database: it reads the guards, and records what they block.

It is synchronous, since asyncio is slow to import. It never creates or migrates the database.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..domain.guard import Guard

BUSY_SECONDS = 1  # an agent is waiting
# Prohibitions first, so that a guard which allows a repeat cannot let a forbidden call through.
ACTIVE_GUARDS = "SELECT * FROM active_guards ORDER BY allows_repeat, id"


def guard_from(row: sqlite3.Row) -> Guard:
    paths = {"root": Path(row["root"]), "file": Path(row["file"])}
    return msgspec.convert(dict(row) | paths, Guard, strict=False)


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode=rw"
    with closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)) as db, db:
        db.row_factory = sqlite3.Row
        yield db


def active_guards(db: sqlite3.Connection) -> list[Guard]:
    return [guard_from(row) for row in db.execute(ACTIVE_GUARDS)]


def lock(db: sqlite3.Connection) -> None:
    """Keep other writers out until the connection is closed."""
    db.execute("BEGIN IMMEDIATE")


def was_blocked(db: sqlite3.Connection, guard: Guard, session: str, digest: str) -> bool:
    sql = "SELECT 1 FROM blocks WHERE guard = ? AND session = ? AND digest = ?"
    return db.execute(sql, (guard.id, session, digest)).fetchone() is not None


def record(db: sqlite3.Connection, guard: Guard, session: str, call: str, digest: str) -> None:
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    row = guard.id, session, call or None, digest, now
    db.execute("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?, ?)", row)
