"""Rewriting the paths in a text so that they mean the same on any machine."""

import re

_HOME = re.compile(
    r"(?:[A-Za-z]:|/[a-z](?=/Users))?[/\\](?:Users|home)[/\\][^/\\\s'\"]+|(?<![\w.])/root(?=/)"
)


def portable(text: str, root: str) -> str:
    """With paths in the checkout relative to its top, and `~` for the home folder."""
    root = root.rstrip("/")
    if root and root in text:
        text = re.sub(rf"{re.escape(root)}(?![\w.-])", ".", text.replace(f"{root}/", ""))
    return _HOME.sub("~", text) if "sers" in text or "/home" in text or "/root" in text else text
