"""What a rule is: it matches one failure at a time, and words the matches that share a key."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...extractors.calls.forms import skim
from ..history import History
from .failure import Failure


class Match(NamedTuple):
    failure: Failure
    key: str  # the lesson's, which must not change: signs' ids derive from it
    wrong: str  # the command, option or path that failed
    right: str = ""  # what worked in its place; empty if nothing was seen to
    head: str = ""  # the command that it was part of
    detail: str = ""  # whatever else the rule's wording needs
    # Matches with one cause are one lesson, under the key of the fix that most sessions found.
    cause: str = ""


class Lesson(NamedTuple):
    title: str
    problem: str
    rule: str
    proven: bool = True  # a fix was seen to work
    personal: bool = False
    warning: str = ""
    matches: Sequence[Match] = ()  # those that it is about, if not all of the case's
    files: str = ""  # a glob for the files that it is about


@dataclass(frozen=True)
class Case:
    """The matches with one key, oldest first."""

    matches: Sequence[Match]
    history: History

    @property
    def sessions(self) -> int:
        return sessions_of(self.matches)

    @cached_property
    def fixed(self) -> "Case":
        """Those with the fix that most sessions found. Empty if none found one."""
        return self.by(lambda match: match.right)[0]

    @property
    def typical(self) -> Match:
        """One with the usual fix, if there is any, and the usual mistake."""
        return (self.fixed if self.fixed.matches else self).by(lambda m: m.wrong)[0].matches[-1]

    def by(self, value: Callable[[Match], str]) -> list["Case"]:
        """Split by a value, the part with most sessions first. Empty values are left out."""
        parts = defaultdict(list)
        for match in self.matches:
            parts[value(match)].append(match)
        parts.pop("", None)
        ranked = list(parts.values())
        if len(ranked) > 1:
            ranked.sort(key=sessions_of, reverse=True)
        return [Case(part, self.history) for part in ranked or [[]]]

    def commonest(self, value: Callable[[Match], str], most: int = 2) -> list[str]:
        return [value(part.matches[0]) for part in self.by(value)[:most] if part.matches]

    def sessions_that_ran(
        self, command: str, *, without: Iterable[str] = (), since_last: bool = True
    ) -> set[str]:
        """The other sessions in which a command worked since the last failure, or the first.

        If it is the wrong way, they contradict the lesson. `without` has flags and marks.
        """
        forms = self.history.memo.call(_forms_in, command)
        if not forms:
            return set()
        program, *words = forms[0].split()
        since = self.matches[-1 if since_last else 0].failure.call.at
        worked = self.history.worked.running(program, words, without)
        ran = {success.session for success in worked if success.at > since}
        return ran - {match.failure.call.session for match in self.matches}


class Rule(NamedTuple):
    match: Callable[[Failure], Match | None]  # from the failure alone, since it is kept in a memo
    word: Callable[[Case], Lesson | None]  # None if the case is not sure enough, or is stale
    min_sessions: int = 2
    category: str = "command"
    built_in_advice: bool = False  # its fix is common knowledge, and need not be in the evidence


def _forms_in(command: str) -> tuple[str, ...]:
    return skim(command).forms


def sessions_of(matches: Iterable[Match]) -> int:
    return len({match.failure.call.session for match in matches})
