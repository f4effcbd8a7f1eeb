"""The index of guards: a small file that tells the hook whether to open the database at all.

It lists the words that a call must have for some guard to concern it. It decides nothing: a guard
that has been lifted may still be listed. Every call of an agent comes through here, so nothing is
imported that Python has not already loaded at its start; `json` alone would nearly double that.
"""

import os
from _json import make_scanner

from .words import has_words, words_in

INDEX = "guards.json"  # in the state folder: a list of [project's root or "", is a file, words]
# Beside it: a byte for each call that the hook gave up on. A week with none starts it afresh.
MISSED, MISSED_SECONDS = "guards.missed", 7 * 86_400

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _JsonOptions:
    """What `json.loads` would pass to the same scanner."""

    strict, object_hook, object_pairs_hook = False, None, None
    parse_int, parse_float, parse_constant = int, float, float


def load_json(data: bytes) -> "Any":
    scan = make_scanner(_JsonOptions)  # type: ignore[arg-type]
    return scan(data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)[0]


def may_concern(index: "list[tuple[str, bool, str]]", event: "dict[str, Any]") -> bool:
    given, cwd = event["tool_input"], event.get("cwd") or os.getcwd()
    text = " ".join(str(v) for k, v in given.items() if k == "command" or k.endswith("path"))
    words = words_in(text)
    return any(
        has_words(words | words_in(cwd) if is_file else words, needed)
        and (os.path.basename(root) in text or _may_be_in(root, cwd))
        for root, is_file, needed in index
    )


def _may_be_in(root: str, cwd: str) -> bool:
    """Whether the folder is in the project, or in a worktree, which could be the project's."""
    folder = os.path.realpath(cwd)
    while folder != root and not os.path.isfile(f"{folder}/.git"):
        if folder == "/":
            return False
        folder = os.path.dirname(folder)
    return True
