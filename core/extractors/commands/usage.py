"""The forms of command that worked: the fixes of other sessions, and the sessions that did well.

Every shell call passes through here, so a line is only skimmed, never parsed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from ...transcripts.session import Call
from ..contract import Sighting
from . import general
from .anatomy import CHORES, head_of, is_flag, name_of
from .failures import is_route
from .notes import CommandNote
from .quirks import QUIRKS

UNSANDBOXED = "@unsandboxed"
_SKIMMED = 400  # characters
_QUOTED = re.compile(r"""'[^']*(?:'|$)|"[^"]*(?:"|$)|\\\n| \d?>>? ?\S+""")
_JOINT = re.compile(r"&&|[|;\n()]")
_PROGRAM = re.compile(r"[\w.~/-]*[A-Za-z][\w.-]*$")
# Nothing can be learned from these having worked.
_IDLE = CHORES - {"source", "rm", "cp", "mv"} | {
    "echo", "head", "tail", "ls", "wc", "true", "pwd", "sort", "for", "do", "done", "if", "then",
    "else", "fi", "while",
}  # fmt: skip


def forms_of(call: Call, root: str) -> list[str]:
    """Each command as its head, flags and variables, and a mark for where it ran."""
    forms, folder = _skim(call.command[:_SKIMMED])
    folder = folder or call.cwd
    mark = f" {UNSANDBOXED}" if call.unsandboxed else ""
    if folder != root and (place := folder.removeprefix(f"{root}/").strip("./"))[:1] not in "~$":
        mark += f" @{place}" if not folder.startswith("/") or folder.startswith(root) else " @"
    return [form + mark if form[0] != "@" else form for form in forms] if mark else list(forms)


@cache
def _safe_ways() -> list[tuple[str, re.Pattern[str]]]:
    return [(f"@{name}", re.compile(quirk.done_right)) for name, quirk in QUIRKS.items()]


@lru_cache(maxsize=1024)
def _skim(command: str) -> tuple[tuple[str, ...], str]:
    forms = []
    if "'" in command or '"' in command:
        forms = [mark for mark, pattern in _safe_ways() if pattern.search(command)]
    folder = ""
    for piece in _JOINT.split(_QUOTED.sub(" ", command.partition("<<")[0])):
        piece = piece.strip()
        if piece.startswith("cd "):
            folder = piece[3:].strip()
        elif piece and (form := _form(piece)):
            forms.append(form)
    return tuple(forms), folder


@lru_cache(maxsize=2048)
def _form(piece: str) -> str:
    words = piece.removeprefix("export ").split()
    variables = []
    while words and "=" in words[0]:
        variables.append(words.pop(0).partition("=")[0] + "=")
    if not words:
        return " ".join(["export", *variables]) if piece.startswith("export ") else ""
    if words[0] in _IDLE or not _PROGRAM.match(words[0]):
        return ""
    head = head_of(words)
    head[0] = head[0] if head[0][0] not in "/~" else name_of(head[0])
    flags = sorted({word.partition("=")[0] for word in words if is_flag(word)} - set(head))
    routes = [general.word(w, "") for w in words[2:3] if head[-1] == "api" and is_route(w)]
    return " ".join([*head, *routes, *flags, *variables])


class Usage:
    """Which sessions ran which forms."""

    def __init__(self, notes: Iterable[CommandNote]) -> None:
        self._notes: dict[str, list[CommandNote]] = defaultdict(list)
        for note in notes:
            for form in note.worked:
                self._notes[form].append(note)
        self._forms: dict[str, list[str]] = defaultdict(list)
        for form in self._notes:
            for word in set(form.split()):
                self._forms[word].append(form)

    def forms(self, *words: str, without: Iterable[str] = ()) -> Iterator[str]:
        """The forms that hold all of `words`."""
        unwanted = set(without)
        for form in min((self._forms.get(word, []) for word in words), key=len, default=[]):
            held = set(form.split())
            if held.issuperset(words) and held.isdisjoint(unwanted):
                yield form

    def sessions(self, forms: Iterable[str]) -> dict[str, Sighting]:
        """The first time that each session ran one of the forms."""
        notes = sorted((note for form in forms for note in self._notes[form]), key=lambda n: n.at)
        first: dict[str, Sighting] = {}
        for note in notes:
            if note.session not in first:
                first[note.session] = Sighting(note.session, note.ref, note.at)
        return first
