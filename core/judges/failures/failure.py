"""A failed call as the rules read it: its commands, its error, and the commands that followed."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ...domain.episode import FailedCall, LaterCall
from ...domain.session import Action
from ...extractors.calls.errors import is_misuse
from ...text.command import CHORES, LOOKING, VIEWERS, head_of
from ...text.screened import Screened
from ...text.shell import Segment, parse
from ...text.similarity import has_word
from ..memo import Memo

_MOST_SUSPECTS = 3
_SHOWS_ERRORS = frozenset({"head", "tail", "tee", "cat"})
_GOES_TO = frozenset({"-C", "--prefix", "--cwd", "--dir", "--directory"})
_WORKTREE = re.compile(r".*worktrees?/[^/]+/?")
_ABOUT_THE_CODE = re.compile(
    r"(?im)\b[1-9]\d* (?:fail|erro|problem|issue)|assert|expect\(|^\W*fail(?:ed)?\b(?! to)|panic"
    r"|\.\w+[:(]\d+[:,]\d+|error(?:\[e| ts| cs)\d|tests? failed|could not compile|\blint/"
    r"|exited with code|(?:task|script) failed"
)
_PASSING = Screened(
    r"(?i)conflict|fast-forward|\[rejected\]|already (?:exists|in use)|eaddrinuse|rate limit"
    r"|be overwritten|(?:unstaged|uncommitted) changes|nothing to commit|http 5\d\d|file exists"
    r"|connection reset|still in progress|no checks reported|not fully merged|not mergeable"
)
_EDITS_FILES = re.compile(
    r"\b(?:sed|perl) (?:-\w+ )*-\w*i|\bgit (?:checkout|switch|stash|restore|reset|merge)"
    r"|\bgit (?:rebase|pull)|\b(?:apply_)?patch\b|\bcat >|\b(?:cp|mv) |\.write"
)


@dataclass(frozen=True)
class Command:
    """One program of a command line, with its arguments."""

    words: tuple[str, ...]
    variables: tuple[str, ...]  # NAME=value; no value for one that is unset
    folder: str  # in the checkout; empty at its top
    follows_cd: bool
    is_piped_to: bool
    is_a_probe: bool  # the line is ready for it to fail
    hides_errors: bool  # so it may have failed unseen

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]

    @cached_property
    def head(self) -> str:
        return " ".join(head_of(self.words))

    @property
    def is_work(self) -> bool:
        return self.program not in VIEWERS and self.program not in CHORES

    @property
    def only_looks(self) -> bool:
        return self.program in VIEWERS or self.head.rpartition(" ")[2] in LOOKING or self.asks_help

    @property
    def asks_help(self) -> bool:
        return not {"--help", "--version"}.isdisjoint(self.words) or self.words[-1] == "-h"


@dataclass(frozen=True)
class Retry:
    """A later command that did not run into the failure's error."""

    command: Command
    call: LaterCall
    steps: tuple[Command, ...]  # what else ran between the failure and it
    after_edits: bool

    @property
    def proves_a_fix(self) -> bool:
        """Whether it worked, in plain view, on the same code."""
        return not (self.call.failed or self.after_edits or self.command.hides_errors)


class Failure:
    def __init__(self, call: FailedCall, memo: Memo | None = None) -> None:
        self.call, self.error, self.memo = call, call.error, memo or Memo()

    @cached_property
    def commands(self) -> list[Command]:
        call = self.call
        return _commands(call.text, call.folder) if call.action is Action.SHELL else []

    @cached_property
    def is_about_the_code(self) -> bool:
        """Whether a test, a compiler or a linter found fault with the code, as is their job."""
        return bool(_ABOUT_THE_CODE.search(self.error)) and not is_misuse(self.error)

    @cached_property
    def suspects(self) -> list[Command]:
        """The commands that may have failed. None if that is a guess, or the failure will pass."""
        if not self.error or _PASSING.search(self.error):
            return []
        work = [command for command in self.commands if command.is_work]
        work = [command for command in work if not command.only_looks] or work
        work = [command for command in work if self.names(command.program)] or work
        return work if len({command.head for command in work}) <= _MOST_SUSPECTS else []

    def names(self, word: str) -> bool:
        """Whether the error holds it as a whole word."""
        return has_word(self.error, word)

    @cached_property
    def retries(self) -> list[Retry]:
        """A call that went on to fail on the code counts: the command itself was then right."""
        retries: list[Retry] = []
        steps: list[Command] = []
        edited = False
        for call in self.call.later:
            if call.tool:
                continue
            edited = edited or call.edits > 0 or bool(_EDITS_FILES.search(call.text))
            got_past = not call.failed or (
                not self.is_about_the_code
                and bool(_ABOUT_THE_CODE.search(call.error))
                and not is_misuse(call.error)
            )
            for command in _commands(call.text, call.folder):
                if got_past and not command.asks_help:
                    retries.append(Retry(command, call, tuple(steps), edited))
                    steps.append(command)
        return retries

    def reruns(self, command: Command) -> Iterator[Retry]:
        """The retries that have the command's head."""
        return (retry for retry in self.retries if retry.command.head == command.head)


def _commands(line: str, folder: str) -> list[Command]:
    segments = parse(line)
    commands = []
    exported: list[str] = []
    follows_cd = False
    for index, segment in enumerate(segments):
        words, variables = _unwrapped(segment)
        if words[0] == "export":
            exported += words[1:]
        elif words[0] == "unset":
            exported += (f"{name}=" for name in words[1:])
        filters = takewhile(lambda later: later.operator == "|", segments[index + 1 :])
        place = _entered(folder, words[2]) if words[2:] and words[1] in _GOES_TO else folder
        commands.append(
            Command(
                words=words,
                variables=(*exported, *variables),
                folder=place,
                follows_cd=follows_cd or place != folder,
                is_piped_to=segment.operator == "|",
                is_a_probe=segment.silenced
                or any(near.operator == "||" for near in segments[index : index + 2]),
                hides_errors=segment.silenced
                or any(later.program not in _SHOWS_ERRORS for later in filters),
            )
        )
        if words[0] == "cd" and len(words) == 2 and not segment.nested:
            folder, follows_cd = _entered(folder, words[1]), True
    return [command for command in commands if command.words[0].strip()]


def _entered(folder: str, target: str) -> str:
    # An episode's absolute paths were made relative to the root, so only `..` is surely relative.
    path = posixpath.join(folder, target) if target.startswith("..") else target
    path = _WORKTREE.sub("", posixpath.normpath(path))
    return "" if path == "." else path


def _unwrapped(segment: Segment) -> tuple[tuple[str, ...], list[str]]:
    """The words and variables of a command, with `env -u A B=1 cmd` read as `A= B=1 cmd`."""
    words, variables = list(segment.words), list(segment.env)
    if words[0] in ("env", "time") and len(words) > 1:
        del words[0]
        while len(words) > 2 and words[0] == "-u":
            variables.append(f"{words[1]}=")
            del words[:2]
        while len(words) > 1 and "=" in words[0]:
            variables.append(words.pop(0))
    return tuple(words), variables
