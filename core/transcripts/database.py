"""Read an agent's live SQLite database, which may be huge and may also hold its credentials."""

import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from ..domain.errors import UserError
from .records import decode_bytes

BUSY_SECONDS = 5.0
_HEADER = b"SQLite format 3\0"
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_TRANSACTION)


class DatabaseBusy(UserError):
    """The same database can probably be read a moment later."""


def is_database(path: Path) -> bool:
    try:
        if path.suffix.lower().startswith(".json") or not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(_HEADER)) == _HEADER
    except OSError:
        return False


@contextmanager
def open_database(path: Path, tables: Collection[str]) -> Iterator[sqlite3.Connection]:
    """A connection on which SQLite refuses every write, and every read of another table."""
    # With no journal beside it, nobody is writing. `immutable` then leaves no files of ours in
    # the agent's folder, and works on a read-only mount.
    real = path.resolve()
    is_live = any(Path(f"{real}-{journal}").exists() for journal in ("wal", "journal"))
    address = f"{real.as_uri()}?mode=ro{'' if is_live else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)) as db:
            db.text_factory = decode_bytes
            db.set_authorizer(partial(_authorize, {*tables, "sqlite_master"}))
            db.execute("BEGIN")  # Every query sees the same moment.
            yield db
    except sqlite3.Error as error:
        raise _explained(error, path) from error


def resting_state(path: Path) -> tuple[int, ...] | None:
    """A value that changes with any write to the database. None if it was written just now.

    File times are coarse, so a second write within a moment might not change them.
    """
    real = path.resolve()
    state: tuple[int, ...] = ()
    for file in (real, Path(f"{real}-wal")):
        with suppress(OSError):
            stat = file.stat()
            if time.time() - stat.st_mtime < 2:
                return None
            state += (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return state


def table_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _authorize(tables: set[str], action: int, table: str | None, *_: str | None) -> int:
    is_allowed = table in tables if action == sqlite3.SQLITE_READ else action in _ALLOWED
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _explained(error: sqlite3.Error, path: Path) -> UserError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return DatabaseBusy(f"{path.name} was locked. The next scan tries again. File: {path}")
    if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_AUTH):
        return UserError(
            f"{path.name} has changed its format ({error}). Update signkeeper. File: {path}"
        )
    return UserError(
        f"{path.name} cannot be read: {error}. Check its permissions and its disk. File: {path}"
    )
