"""Reads and replaces an instruction file, and knows when to leave one alone."""

import errno
import os
import re
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..agents.loading import MAX_BYTES
from ..agents.registry import all_agents
from ..domain.errors import UserError
from ..domain.session import AgentId
from .outline import outline
from .signs import placed_signs

_HEADER_LINES = 10
_GENERATED = re.compile(
    r"^\W*(?:(?:warning|note|important)\W+)?"
    r"(?:(?:auto(?:matically)?[- ]?)generated\W*(?:$|(?:by|from|file|on|do not)\b)"
    r"|(?:code )?generated (?:by|from|file)\b"
    r"|do not (?:edit|modify)(?:[.!:]|\W*(?:$|directly|manually|by hand)))"
    r"|@generated\b"
    r"|\bthis (?:file|document) (?:is|was|has been) (?:\w+[- ]?)?generated\b"
    r"|\b(?:do not|don't|never) (?:\w+ly )?(?:edit|modify) this file (?:directly|manually|by hand)"
    r"|^\s*<!--.*\b(?:do not edit|auto-?generated)\b",
    re.IGNORECASE,
)


class Refusal(UserError):
    def __init__(self, path: Path, fault: str, cure: str) -> None:
        # The cure precedes the path, because a Telegram alert drops the tail.
        super().__init__(f"{path.name} {fault}, so nothing was changed. {cure}. File: {path}")


def read(path: Path) -> str | None:
    """The file's exact text, or None if there is no file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refusal(path, "is not a regular file", "Choose another file")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Refusal(path, f"cannot be read ({error.strerror})", "Check its path") from error
    refuse_if_too_big(path, data)
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:  # UTF-16 without a BOM would pass for UTF-8.
            return data.decode()
    raise Refusal(path, "is not UTF-8", "Save it as UTF-8")


def refuse_if_too_big(path: Path, data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise Refusal(path, f"would pass the limit of {MAX_BYTES >> 20} MiB", "Shorten it")


def refuse_if_unwritable(path: Path) -> None:
    folder = next(above for above in path.parents if above.exists())
    if path.exists() and not _is_writable(path):
        raise Refusal(path, "is read-only", "Make it writable")
    if not _is_writable(folder):
        raise Refusal(path, "is in a read-only folder", "Make the folder writable")
    if path.exists() and path.stat().st_nlink > 1:
        raise Refusal(path, "has a hard link, which an edit would break", "Use a symbolic link")


def _is_writable(path: Path) -> bool:
    # The mode is asked too, since root may write anything.
    return bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK)


def refuse_if_in_conflict(path: Path, text: str) -> None:
    page = outline(text)
    starts = {line[:8] for number, line in enumerate(page.lines) if number not in page.fenced}
    if {"<<<<<<< ", ">>>>>>> "} <= starts:
        raise Refusal(path, "has conflict markers", "Resolve the conflict")


def refuse_if_generated(path: Path, text: str) -> None:
    page = outline(text)
    skipped = page.fenced.union(*page.managed, *(placed.lines for placed in placed_signs(page)))
    written = [number for number in range(len(page.lines)) if not page.is_blank(number)]
    for number in written[:_HEADER_LINES]:
        line = page.lines[number][:500]
        is_a_rule = any(number in item for item in page.items)
        if number not in skipped and not is_a_rule and _GENERATED.search(line):
            fault = f"says on line {number + 1} that a tool generates it"
            raise Refusal(path, fault, "Put the sign in that tool's source, or in another file")


def refuse_if_cut_off(
    root: Path, path: Path, text: str, sign_id: str, agent_ids: Collection[AgentId]
) -> None:
    """Refuse if an agent would stop reading before the sign ends. With no ids, check them all."""
    page = outline(text)
    ends = (placed.lines.stop for placed in placed_signs(page) if placed.id == sign_id)
    up_to_sign = "".join(page.raw[: max(ends, default=0)])
    for agent in all_agents():
        is_used = not agent_ids or agent.id in agent_ids
        if is_used and (found := agent.size_problem(root, path, up_to_sign)):
            raise Refusal(path, found.problem, found.cure)


def replace(path: Path, old: str | None, new: str | None) -> None:
    """Turns `old` into `new` in one step, or not at all. None is no file."""
    try:
        if new is not None:
            _write_draft(path, new)
        if read(path) != old:
            raise Refusal(path, "was changed by someone else just then", "Try again")
        if new is None:
            path.unlink()
        else:
            _draft(path).replace(path)
        _flush_folder(path.parent)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cure = "Free some disk space" if full else "Check the disk and the folder's permissions"
        raise Refusal(path, f"could not be written ({error.strerror})", cure) from error
    finally:
        discard_draft(path)


def discard_draft(path: Path) -> None:
    with suppress(OSError):
        _draft(path).unlink()


def _draft(path: Path) -> Path:
    # Always the same name, so that the next run finds what a crash left.
    return path.with_name(f".{path.name}.signkeeper")


def _write_draft(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    discard_draft(path)
    with _draft(path).open("xb") as file:
        model = (path if path.exists() else path.parent).stat()
        with suppress(PermissionError):  # Only root may give a file away.
            os.fchown(file.fileno(), model.st_uid, model.st_gid)
        if path.exists():
            os.fchmod(file.fileno(), stat.S_IMODE(model.st_mode))
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """Makes the rename outlast a power cut, where the file system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
