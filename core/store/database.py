"""Opening the database, migrating it, and running statements on it."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import aiosqlite
import msgspec

from ..domain.errors import StoreError
from .old_secrets import redact_stored

MIGRATIONS = sorted(Path(__file__).parent.glob("[0-9][0-9][0-9]_*.sql"))
OLDEST_SQLITE = (3, 34)  # that of Debian 11 and RHEL 9
BUSY_SECONDS = 30
PAGE = 100  # rows
CURES = {
    "SQLITE_FULL": "cannot grow, because the disk is full. Free some space; nothing was lost",
    "SQLITE_IOERR": "cannot be read or written. Check that the disk is sound and not full",
    "SQLITE_BUSY": "is held by another program. Close that, or try again",
    "SQLITE_READONLY": "is read-only. Make it and its folder writable",
    "SQLITE_CANTOPEN": "cannot be opened. Check its folder's permissions, and the free space",
    **dict.fromkeys(
        ("SQLITE_CORRUPT", "SQLITE_NOTADB"),
        "is damaged, and was left as it is. Stop signkeeper. Restore it from a backup, or move it "
        "away to start afresh; the signs in your files stay",
    ),
}


def _bound(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds")
    if isinstance(value, msgspec.Struct | list | dict):
        return msgspec.json.encode(value).decode()
    if isinstance(value, str | Path):
        # SQLite refuses a lone surrogate, which a file's name can hold.
        return str(value).encode(errors="replace").decode()
    return value


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if family not in CURES:
            raise
        raise StoreError(f"The database {path} {CURES[family]}.") from None


class Db:
    """One connection. Values are always bound, never formatted in."""

    def __init__(self, connection: aiosqlite.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    async def all(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with _explained(self._path):
            return list(await self._connection.execute_fetchall(sql, [*map(_bound, values)]))

    async def paged(self, sql: str, key: str, *values: object) -> AsyncIterator[sqlite3.Row]:
        """The rows of a query that ends in its WHERE clause, by `key`, which is its first column.

        Between pages the connection and the event loop are free, so a long list holds up no reply.
        """
        sql, after = f"{sql} AND {key} > ? ORDER BY {key} LIMIT {PAGE}", 0
        while True:
            rows = await self.all(sql, *values, after)
            for row in rows:
                yield row
            if len(rows) < PAGE:
                return
            after = rows[-1][0]

    async def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = await self.all(sql, *values)
        return rows[0][0] if rows else None

    async def many(self, sql: str, rows: Iterable[Iterable[object]]) -> None:
        with _explained(self._path):
            await self._connection.executemany(sql, [[*map(_bound, row)] for row in rows])

    async def insert(self, table: str, row: Mapping[str, object]) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with _explained(self._path):
            inserted = await self._connection.execute_insert(sql, [*map(_bound, row.values())])
        assert inserted
        return int(inserted[0])

    async def changed(self, sql: str, *values: object) -> int:
        """Run an UPDATE or a DELETE, in a transaction. Returns how many rows it changed."""
        await self.all(sql, *values)
        return int(await self.value("SELECT changes()"))

    async def update(self, table: str, row_id: int, changes: Mapping[str, object]) -> None:
        columns = ", ".join(f"{name} = ?" for name in changes)
        await self.all(f"UPDATE {table} SET {columns} WHERE rowid = ?", *changes.values(), row_id)

    async def script(self, sql: str) -> None:
        """Run many statements. An open transaction is committed first."""
        with _explained(self._path):
            await self._connection.executescript(sql)

    async def roll_back(self) -> None:
        with _explained(self._path):
            await self._connection.rollback()


class Store:
    """Reads have a connection of their own, so they never wait for, or see, half-done work."""

    def __init__(self, reader: Db, writer: Db) -> None:
        self.read = reader
        self._writer = writer
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def transaction(self, script: str = "") -> AsyncIterator[Db]:
        """`script` holds statements to begin with."""
        async with self._turn:
            try:
                # IMMEDIATE, or a read followed by a write fails when another process got between.
                begin = self._writer.script if script else self._writer.all
                await begin(f"BEGIN IMMEDIATE; {script}")
                yield self._writer
                await self._writer.all("COMMIT")
            except BaseException:
                await self._writer.roll_back()
                raise


@asynccontextmanager
async def open_store(path: Path, secrets: Collection[str] = ()) -> AsyncIterator[Store]:
    """`secrets` are removed from a database that an earlier release wrote."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(
            f"The database {path} cannot be created: {error.strerror}. "
            "Put that right, or point SIGNKEEPER_HOME at a writable folder."
        ) from None
    async with AsyncExitStack() as stack:
        writer = await stack.enter_async_context(_connected(path))
        if await _format(writer, path) < len(MIGRATIONS):
            await _migrate(writer, path, secrets)
        yield Store(await stack.enter_async_context(_connected(path)), writer)


@asynccontextmanager
async def open_memory_store() -> AsyncIterator[Store]:
    """An empty store that leaves nothing on disk. It has one connection, so use it in one task."""
    path = Path(":memory:")
    async with _connected(path) as db:
        await _run_migrations(db, path)
        yield Store(db, db)


@asynccontextmanager
async def _connected(path: Path) -> AsyncIterator[Db]:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and signkeeper needs "
            f"{OLDEST_SQLITE[0]}.{OLDEST_SQLITE[1]} or later. Install it with a newer Python."
        )
    with _explained(path):
        connection = await aiosqlite.connect(path, isolation_level=None, timeout=BUSY_SECONDS)
    try:
        connection.row_factory = sqlite3.Row
        db = Db(connection, path)
        await db.all("PRAGMA foreign_keys = ON")
        yield db
    finally:
        await connection.close()


async def _format(db: Db, path: Path) -> int:
    version = int(await db.value("PRAGMA user_version"))
    if version > len(MIGRATIONS):
        raise StoreError(f"The database {path} is from a later signkeeper. Upgrade to open it.")
    return version


async def _migrate(db: Db, path: Path, secrets: Collection[str]) -> None:
    from filelock import AsyncFileLock  # slow to import, and rarely needed here

    # Changing the journal mode does not wait for another process, as other statements do.
    async with AsyncFileLock(path.with_name("migrate.lock")):
        await db.all("PRAGMA journal_mode = WAL")
        is_new = not await _format(db, path)
        await _run_migrations(db, path, secrets)
        if not is_new:
            # The text of a secret that was removed would otherwise stay in the files' unused space.
            await db.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


async def _run_migrations(db: Db, path: Path, secrets: Collection[str] = ()) -> None:
    due = MIGRATIONS[await _format(db, path) :]
    async with Store(db, db).transaction("\n".join(m.read_text(encoding="utf-8") for m in due)):
        await redact_stored(db, secrets)
        await db.all(f"PRAGMA user_version = {len(MIGRATIONS)}")
