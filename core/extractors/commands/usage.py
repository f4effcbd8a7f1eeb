"""The forms of command that worked: the fixes of other sessions, and the sessions that did well.

A form is a command's head, the names of its flags and variables, and marks that begin with `@`.
Every shell call passes through here, so a line is only skimmed, never parsed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from ...domain.finding import Sighting
from ...domain.session import Call
from ...text.command import CHORES, LOOKING, VIEWERS, head_of, is_flag, is_route, word_set
from ...text.shell import resolve
from . import general
from .notes import CommandNote
from .quirks import safe_ways

UNSANDBOXED = "@unsandboxed"
ELSEWHERE = "@elsewhere"  # not in the root; the folder is a mark too, if it is in the project
_SKIMMED = 400  # characters
_QUOTED = re.compile(r"""'[^']*'?|"[^"]*"?|\\\n|2>&1|> ?\S+""")
_JOINT = re.compile(r"&&|[|;\n()]")
_PROGRAM = re.compile(r"[\w.~/-]*[A-Za-z][\w.-]*$")
# Nothing can be learned from these having worked.
_IDLE = (CHORES - word_set("source rm cp mv")) | word_set(
    "echo head tail ls wc true pwd sort for do done if then else fi while"
)


class Skimmed(NamedTuple):
    forms: tuple[str, ...]
    entered: str  # the folder of its last `cd`
    loses_status: bool
    only_looks: bool


def forms_of(call: Call, root: str) -> tuple[str, ...]:
    forms, entered, _, _ = skim(call.command)
    folder = resolve(entered, call.cwd) if entered else call.cwd
    marks = f" {UNSANDBOXED}" if call.unsandboxed else ""
    if folder != root:
        marks += f" {ELSEWHERE}"
        marks += f" @{folder[len(root) + 1 :]}/" if folder.startswith(f"{root}/") else ""
    return tuple(form + marks for form in forms) if marks else forms


@lru_cache(maxsize=1024)
def skim(command: str) -> Skimmed:
    start = command[:_SKIMMED]
    forms = safe_ways(start)
    entered, exported, looks = "", "", True
    pieces = _JOINT.split(_QUOTED.sub(" ", start.partition("<<")[0]))
    for piece in pieces:
        program, _, rest = piece.strip().partition(" ")
        if program == "cd":
            entered = rest.strip()
        elif program in ("export", "unset"):
            exported += "".join(f" {word.partition('=')[0]}=" for word in rest.split())
        elif program and program not in _IDLE:
            form, is_a_look = _form(piece)
            looks = looks and is_a_look
            forms += [form + exported] if form else []
    loses_status = "|" in command or ";" in command or "\n" in command or "`" in command
    return Skimmed(tuple(forms), entered, loses_status, looks)


@lru_cache(maxsize=2048)
def _form(piece: str) -> tuple[str, bool]:
    """A command's form, and whether it only looks."""
    words = piece.replace("env -u ", "=").split()
    variables = []
    while words and ("=" in words[0] or words[0] in ("env", "time")):
        variables.append(words.pop(0).lstrip("=").partition("=")[0] + "=")
    if not words or not _PROGRAM.match(words[0]) or "--help" in words:
        return "", True
    head = head_of(words)
    looks = head[0] in VIEWERS or head[-1] in LOOKING
    if head[0][0] in "/~":
        head[0] = general.word(head[0], "")
    if head[-1] == "api" and len(words) > 2 and is_route(words[2]):
        head.append(general.word(words[2], ""))
    flags = {word.partition("=")[0] for word in words if word[0] == "-" and is_flag(word)}
    return " ".join([*head, *sorted(flags.difference(head)), *variables]), looks


class Usage:
    """Which sessions ran which forms."""

    def __init__(self, notes: Iterable[CommandNote]) -> None:
        self._notes: dict[str, list[CommandNote]] = defaultdict(list)
        for note in notes:
            for form in note.worked.splitlines():
                self._notes[form].append(note)
        self._forms: dict[str, set[str]] = defaultdict(set)
        for form in self._notes:
            for word in form.split():
                self._forms[word].add(form)

    @property
    def words(self) -> Collection[str]:
        return self._forms.keys()

    def forms(self, words: Collection[str], without: Iterable[str] = ()) -> list[str]:
        """The forms that hold all of `words` and none of `without`, the most used first."""
        if not words:
            return []
        found = set.intersection(*(self._forms.get(word, set()) for word in words))
        found.difference_update(*(self._forms.get(word, ()) for word in without))
        return sorted(found, key=lambda form: (-len(self._notes[form]), form))

    def sessions(self, forms: Iterable[str]) -> dict[str, Sighting]:
        """The first time that each session ran one of the forms."""
        notes = sorted((note for form in forms for note in self._notes[form]), key=lambda n: n.at)
        first: dict[str, Sighting] = {}
        for note in notes:
            if note.session not in first:
                first[note.session] = Sighting(note.session, note.ref, note.at)
        return first
