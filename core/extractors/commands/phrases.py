"""Pieces of sentences that the rules share."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from . import general
from .cases import Case, commonest
from .intent import purpose_of
from .notes import Failure, Fault, Fix

_LONGEST_REASON = 70
_NEEDS = {
    "the network": ("remote", "host", "connect", "https:", "resolve", "network"),
    "the cache": ("cache",),
    "local ports": ("listen", "bind"),
    "writes to `.git`": (".git/",),
}


class Advice(NamedTuple):
    title: str
    rule: str
    leaves_sandbox: bool = False


def listed(values: Iterable[str], most: int, joiner: str = "or") -> str:
    """The commonest few, each as code."""
    shown = [f"`{value}`" for value in commonest(values)[:most]]
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else shown[0]


def heads(case: Case, most: int, joiner: str = "or") -> str:
    """The commands that failed, without those that only wrap another of them."""
    own = [failure for note, failure in case.incidents if not note.delegated] or case.failures
    found = [failure.head for failure in own if failure.head != "cd"] or ["cd"]
    if len(set(found)) > 1:
        found = [re.sub(r"(\S\.\w{2,3}) .*", r"\1", head) for head in found]  # up to a script
    endings = tuple(f"{before}{head}" for head in set(found) for before in " /")
    return listed((head for head in found if not head.endswith(endings)), most, joiner)


def scope(case: Case) -> str:
    """The path that every failure was aimed at."""
    targets = [failure.target.removesuffix("...") for failure in case.failures]
    if len(case.sessions) < 2 or not all(targets) or any(t[0] in "/~$" for t in targets):
        return ""
    common = posixpath.commonpath(targets)
    # Only a build or a check is aimed at a part of the project; `feat/x` may be a branch.
    return common if "<" not in common and purpose_of(case.typical.head) else ""


def known_error(case: Case) -> str:
    """The error in quotes, where it is short and the same each time, so that a reader knows it."""
    failures = [one for one in case.failures if one.fault is not Fault.CODE]
    errors = commonest(_first_clause(general.gist(one.error)) for one in failures)
    is_steady = len(errors) <= max(1, len(failures) // 2)
    if not is_steady or not 10 < len(errors[0]) <= _LONGEST_REASON:
        return ""
    return "" if re.search(r"[/`<\\…]|'\.'", errors[0]) else f'"{errors[0]}"'


def in_folder(fix: Fix) -> str:
    return f" in `{fix.folder}/`" if fix.folder not in ("", ".") else ""


def blocked_needs(failures: Iterable[Failure]) -> list[str]:
    """What a sandbox kept from the commands, going by their errors."""
    errors = " ".join(failure.error for failure in failures).lower()
    return [need for need, signs in _NEEDS.items() if any(sign in errors for sign in signs)]


def _first_clause(error: str) -> str:
    return re.split(r"; |\. |, see|, exiting| \([^)]*\)$", error)[0].strip("> .:").replace('"', "'")
