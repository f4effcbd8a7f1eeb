"""Rewriting the paths in a text so that they mean the same on any machine."""

import re

_HOME = re.compile(
    r"(?:[A-Za-z]:|/[a-z](?=/Users))?[/\\](?:Users|home)[/\\][^/\\\s'\"]+|(?<![\w.])/root(?=/)"
)
# In a folder for temporary files, or in a worktree.
# A project's own `tmp/cache/` lasts, though what is in it does not.
_TEMPORARY = re.compile(
    r"(?i)(?<![^\s`'\"(=])(?!tmp/[\w.-]+/(?![\w.-]))(?:[^\s`'\"(=]*[/\\])?"
    r"(?:\.?te?mp|\$\{?te?mp_?(?:dir)?\}?|%te?mp%|var/folders|\.?worktrees|scratchpad)"
    r"[/\\][^\s`'\")]*[^\s`'\").,;:]"
)


def without_temporary_paths(text: str) -> str:
    """With an ellipsis for each path that will mean nothing tomorrow."""
    return _TEMPORARY.sub("…", text)


def portable(text: str, root: str) -> str:
    """With paths in the checkout relative to its top, and `~` for the home folder."""
    root = root.rstrip("/")
    if root and root in text:
        text = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", text.replace(f"{root}/", ""))
    return _HOME.sub("~", text) if "sers" in text or "/home" in text or "/root" in text else text
