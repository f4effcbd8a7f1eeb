"""The `*** Begin Patch` format, in which some models edit several files with one call."""

import re

from msgspec.structs import replace

from ..domain.session import Action, Call
from .steps import forward_slashes

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_MOVED = re.compile(r"^\*\*\* Move to: (.+)$", re.MULTILINE)
# A patch that is given as a command: bare, or in a here-document.
_COMMAND = re.compile(r"\s*(?:\*\*\* Begin Patch|(?:cd ([^&\n]+?) *&& *)?apply_patch\b)")
_ACTIONS = {"Add": Action.CREATE, "Update": Action.EDIT, "Delete": Action.DELETE}


def patch_calls(call: Call, patch: str) -> list[Call]:
    """A copy of the call for each file that the patch changes. Empty if it is no patch."""
    _, *parts = _FILE.split(patch)
    return [
        replace(
            call,
            action=_ACTIONS[verb],
            command="",
            arguments={},
            path=forward_slashes(path.strip()),
            before=_side(hunks, "-"),
            after=_side(hunks, "+"),
        )
        for verb, path, hunks in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def patch_folder(command: str) -> str | None:
    """The folder in which a command applies a patch, relative to its own. None if it does not."""
    found = _COMMAND.match(command)
    return (found[1] or ".").strip("'\"") if found else None


def patched_files(patch: str) -> tuple[str, ...]:
    paths = [*(path for _, path in _FILE.findall(patch)), *_MOVED.findall(patch)]
    return tuple(path.strip() for path in paths)


def _side(hunks: str, prefix: str) -> str:
    """The text before a patch (prefix "-") or after it (prefix "+")."""
    return "\n".join(line[1:] for line in hunks.split("\n") if line.startswith((prefix, " ")))
