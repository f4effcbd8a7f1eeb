"""The plain judge of typed rules."""

import re

from ..text.lasting import LASTING

_FOLDER = re.compile(
    r"(?:In|Under|Inside|Within) (?:the )?`?((?:\w[\w.-]*/)+[\w-]+|[\w-]+(?=/))/?`?(?=[\s,])"
)


def says_it_should_last(text: str) -> bool:
    """True if the text has a word such as "always" or "from now on", in any known language."""
    return bool(LASTING.search(text.lower().replace("’", "'")))


def folder_of(rule: str) -> str:
    """The folder that a rule confines itself to, as in "In web/src, …"; or ""."""
    found = _FOLDER.match(rule)
    return found[1] if found else ""
