"""The sessions in which a rule held: they did what it recommends, and had none of its failures."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename
from typing import NamedTuple

from ..domain.episode import FailedCall, Success
from ..domain.finding import Sighting
from ..domain.session import Action
from ..extractors.calls.forms import TABBED_EDIT, UNSANDBOXED, skim
from ..text.command import VIEWERS, is_flag
from .history import History
from .successes import oldest_first

_CODE = re.compile(r"`([^`]+)`")
_PATH = re.compile(r"[\w@./-]*[./][\w@./-]*")
_PLACEHOLDER = re.compile(r"<[\w -]+>|\.\.\.|…")


class _Way(NamedTuple):
    """A way to run a command: its program, the words that its form has, and those that it lacks."""

    program: str
    words: frozenset[str]
    without: frozenset[str] = frozenset()


def held_in(rule: str, failures: Sequence[FailedCall], history: History) -> tuple[Sighting, ...]:
    """One sighting for each such session, oldest first.

    The wording is free, so the evidence says which of the rule's commands and paths are the wrong
    ones: those that failed. If it names no right one, running the failed command counts.
    """
    ways, paths = history.memo.call(_right_ways, rule, failures)
    spoiled = {failure.session for failure in failures}
    held: dict[str, Sighting] = {}
    for success in _candidates(ways, paths, history):
        if success.session not in spoiled:
            held.setdefault(success.session, Sighting(success.session, success.ref, success.at))
    return tuple(held.values())


def _right_ways(rule: str, failures: Sequence[FailedCall]) -> tuple[list[_Way], list[str]]:
    """The commands and the paths that show that a session did as the rule says."""
    quoted = _CODE.findall(rule)
    failed = [form.split() for failure in failures for form in _forms(failure)]
    ways, paths = list(_recommended(quoted, failed)), []
    if not any(map(_does_work, failures)):
        paths = [text.removeprefix("./") for text in quoted if _is_right_path(text, failures)]
    if not ways and not paths:
        ways = list(_same_command(quoted, failed))
    left_sandbox = any(call.unsandboxed > f.unsandboxed for f in failures for call in f.later)
    if left_sandbox and "sandbox" in rule.lower():
        ways = [way._replace(words=way.words | {UNSANDBOXED}) for way in ways]
    return ways, paths


def _forms(failure: FailedCall) -> Sequence[str]:
    if failure.action is Action.SHELL:
        forms = skim(failure.text).forms
        return [form for form in forms if form.split()[0] not in VIEWERS] or forms
    if failure.action is Action.EDIT and "tabs" in failure.error:
        return [TABBED_EDIT]
    return [failure.tool] if failure.action is Action.OTHER else []


def _does_work(failure: FailedCall) -> bool:
    return failure.action is Action.SHELL and not skim(failure.text).only_looks


def _is_right_path(text: str, failures: Sequence[FailedCall]) -> bool:
    missed = re.compile(rf"(?:^|[\s/=]){re.escape(text.rstrip('/'))}/?(?:$|\s)")
    return bool(_PATH.fullmatch(text)) and not any(missed.search(f.text) for f in failures)


def _recommended(quoted: Sequence[str], failed: Sequence[list[str]]) -> Iterator[_Way]:
    """The rule's commands, apart from those that were run in just that way when they failed."""
    for text in quoted:
        for form in skim(_PLACEHOLDER.sub("0", text)).forms if " " in text else ():
            program, *words = form.split()
            if not any(program == other[0] and set(words) <= set(other) for other in failed):
                yield _Way(program, frozenset(words))


def _same_command(quoted: Sequence[str], failed: Sequence[list[str]]) -> Iterator[_Way]:
    """The commands that failed, without those of their flags that the rule names."""
    named = {word.partition("=")[0] for text in quoted for word in text.split()}
    meant = [form for form in failed if form[0] in named] or failed
    for form in meant:
        head = [word for word in form if not is_flag(word) and not word.endswith("=")]
        flags = {word for word in named if is_flag(word)}
        yield _Way(head[0], frozenset(head[1:]), frozenset(flags.intersection(form)))


def _candidates(ways: Sequence[_Way], paths: Sequence[str], history: History) -> list[Success]:
    found = [history.worked.running(*way) for way in ways]
    if paths:
        folders = tuple(path.rstrip("/") + "/" for path in paths)
        found.append(
            history.worked.opening(
                lambda path: path in paths or basename(path) in paths or path.startswith(folders)
            )
        )
    return oldest_first(found)
