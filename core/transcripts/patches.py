"""The `*** Begin Patch` format, in which some models edit several files with one call."""

import re

from msgspec.structs import replace

from ..domain.session import Action, Call
from .steps import forward_slashes

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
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


def _side(hunks: str, prefix: str) -> str:
    """The text before a patch (prefix "-") or after it (prefix "+")."""
    return "\n".join(line[1:] for line in hunks.split("\n") if line.startswith((prefix, " ")))
