"""The forms of command that worked: the fixes of other sessions, and the sessions that did well.

A form is a command's head, the names of its flags and variables, and marks that begin with `@`.
Every shell call passes through here, so a line is only skimmed, never parsed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from ...transcripts.session import Call
from ..contract import Sighting
from ..shell import resolve
from . import general
from .anatomy import CHORES, head_of, is_flag, is_route, word_set
from .notes import CommandNote
from .quirks import QUIRKS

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


def forms_of(call: Call, root: str) -> tuple[str, ...]:
    forms, entered = _skim(call.command[:_SKIMMED])
    folder = resolve(entered, call.cwd) if entered else call.cwd
    marks = f" {UNSANDBOXED}" if call.unsandboxed else ""
    if folder != root:
        marks += f" {ELSEWHERE}"
        marks += f" @{folder[len(root) + 1 :]}/" if folder.startswith(f"{root}/") else ""
    return tuple(form + marks for form in forms) if marks else forms


@cache
def _safe_ways() -> list[tuple[str, re.Pattern[str]]]:
    return [(f"@{name}", re.compile(quirk.safe)) for name, quirk in QUIRKS.items()]


@lru_cache(maxsize=1024)
def _skim(command: str) -> tuple[tuple[str, ...], str]:
    forms = [mark for mark, pattern in _safe_ways() if pattern.search(command)]
    entered = exported = ""
    for piece in _JOINT.split(_QUOTED.sub(" ", command.partition("<<")[0])):
        program, _, rest = piece.strip().partition(" ")
        if program == "cd":
            entered = rest.strip()
        elif program in ("export", "unset"):
            exported += "".join(f" {word.partition('=')[0]}=" for word in rest.split())
        elif program and program not in _IDLE and (form := _form(piece)):
            forms.append(form + exported)
    return tuple(forms), entered


@lru_cache(maxsize=2048)
def _form(piece: str) -> str:
    words = re.sub(r"^\s*env -u (\w+)", r"\1=", piece).split() if "env " in piece else piece.split()
    variables = []
    while words and ("=" in words[0] or words[0] in ("env", "time")):
        variables.append(words.pop(0).partition("=")[0] + "=")
    if not words or not _PROGRAM.match(words[0]):
        return ""
    head = head_of(words)
    if head[0][0] in "/~":
        head[0] = general.word(head[0], "")
    flags = sorted({word.partition("=")[0] for word in words if is_flag(word)}.difference(head))
    routes = [general.word(w, "") for w in words[2:3] if head[-1] == "api" and is_route(w)]
    return " ".join([*head, *routes, *flags, *variables])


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
