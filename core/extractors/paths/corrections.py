"""The path that an agent went on to, after one that was not there."""

import re
from collections.abc import Sequence
from itertools import islice
from posixpath import basename, dirname, join

from ...domain.session import Action, Call
from ..checkout import CheckoutPaths
from .likeness import Likeness, likeness
from .touches import is_search, touches

WINDOW = 8  # the calls after a miss in which the right path is looked for

_HINT = re.compile(r"Did you mean (\S+)\?")
_PASSING = re.compile(r"[.-]local\b|(?:^|/)\.env|\.(?:log|pid)$|\d{4}-\d\d|(?:^|/)\d\d|\d{5}")


def is_passing(path: str) -> bool:
    """Whether it belongs to one machine, one run or one numbered task."""
    return _PASSING.search(path) is not None


def correction(
    wrong: str, calls: Sequence[Call], known: set[str], checkout: CheckoutPaths
) -> tuple[Likeness, str]:
    """The path most like `wrong` among those opened after `calls[0]`; of equals, the first.

    `known` has the paths that the session had opened before.
    """
    miss = calls[0]
    if hinted := _hinted(wrong, miss, checkout):
        return Likeness.SAME, hinted
    best = Likeness.NONE, ""
    searched = False
    for call in islice((call for call in calls[1:] if call.thread == miss.thread), WINDOW):
        searched = searched or is_search(call)
        for path in _opened(call, checkout):
            like = likeness(wrong, path)
            moved = like is Likeness.SAME and basename(wrong) in path.split("/")
            # What was open already, or came without a search, is just the work going on.
            incidental = (path in known and not moved) or (
                like is Likeness.NEIGHBOUR and not searched
            )
            if like > best[0] and not incidental:
                best = like, path
        if best[0] is Likeness.SAME:
            break
    return best


def _hinted(wrong: str, miss: Call, checkout: CheckoutPaths) -> str:
    if not (hint := _HINT.search(miss.output)):
        return ""
    path = checkout.relative(hint[1], miss.cwd) if "/" in hint[1] else join(dirname(wrong), hint[1])
    return path if path != wrong and likeness(wrong, path) is Likeness.SAME else ""


def _opened(call: Call, checkout: CheckoutPaths) -> list[str]:
    if call.action is Action.CREATE:
        return []
    paths = (checkout.relative(touch.path, touch.cwd) for touch in touches(call) if not touch.error)
    return [path for path in paths if path and not is_passing(path)]
