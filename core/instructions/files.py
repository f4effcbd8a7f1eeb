"""Read and replace an instruction file, and refuse to change one when that would do harm."""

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
    """A file that was left unchanged, with the reason and what to do about it."""

    def __init__(self, path: Path, problem: str, cure: str) -> None:
        # The path comes last, because Telegram cuts off the end of a long alert.
        super().__init__(f"{path.name} {problem}, so nothing was changed. {cure}. File: {path}")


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
    # Check the mode too, because `os.access` lets root write anything.
    return bool(path.stat().st_mode & 0o222) and os.access(path, os.W_OK)


def refuse_if_in_conflict(path: Path, text: str) -> None:
    document = outline(text)
    starts = {
        line[:8] for number, line in enumerate(document.lines) if number not in document.fenced
    }
    if {"<<<<<<< ", ">>>>>>> "} <= starts:
        raise Refusal(path, "has conflict markers", "Resolve the conflict")


def refuse_if_generated(path: Path, text: str) -> None:
    """Refuse a file whose first lines say that a tool generates it: the sign would be lost."""
    document = outline(text)
    skipped = document.fenced.union(
        *document.managed, *(placed.lines for placed in placed_signs(document))
    )
    not_blank = [number for number in range(len(document.lines)) if not document.is_blank(number)]
    for number in not_blank[:_HEADER_LINES]:
        line = document.lines[number][:500]
        is_a_rule = any(number in item for item in document.items)
        if number not in skipped and not is_a_rule and _GENERATED.search(line):
            problem = f"says on line {number + 1} that a tool generates it"
            raise Refusal(path, problem, "Put the sign in that tool's source, or in another file")


def refuse_if_cut_off(
    root: Path, path: Path, text: str, sign_id: str, agent_ids: Collection[AgentId]
) -> None:
    """Refuse if an agent would stop reading before the sign ends. With no ids, check them all."""
    document = outline(text)
    ends = (placed.lines.stop for placed in placed_signs(document) if placed.id == sign_id)
    up_to_sign = "".join(document.raw[: max(ends, default=0)])
    for agent in all_agents():
        is_used = not agent_ids or agent.id in agent_ids
        if is_used and (found := agent.size_problem(root, path, up_to_sign)):
            raise Refusal(path, found.problem, found.cure)


def replace(path: Path, old: str | None, new: str | None) -> None:
    """Atomically replace the text `old` with `new`. None means that there is no file."""
    try:
        if new is not None:
            _write_temporary(path, new)
        if read(path) != old:
            raise Refusal(path, "was changed by someone else just then", "Try again")
        if new is None:
            path.unlink()
        else:
            _temporary_path(path).replace(path)
        _flush_folder(path.parent)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cure = "Free some disk space" if full else "Check the disk and the folder's permissions"
        raise Refusal(path, f"could not be written ({error.strerror})", cure) from error
    finally:
        discard_temporary(path)


def discard_temporary(path: Path) -> None:
    with suppress(OSError):
        _temporary_path(path).unlink()


def _temporary_path(path: Path) -> Path:
    # Always the same name, so that the next run finds what a crash left.
    return path.with_name(f".{path.name}.signkeeper")


def _write_temporary(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    discard_temporary(path)
    with _temporary_path(path).open("xb") as file:
        template = (path if path.exists() else path.parent).stat()
        with suppress(PermissionError):  # Only root may give a file away.
            os.fchown(file.fileno(), template.st_uid, template.st_gid)
        if path.exists():
            os.fchmod(file.fileno(), stat.S_IMODE(template.st_mode))
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    """Make the rename survive a power cut, if the file system supports that."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
