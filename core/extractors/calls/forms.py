"""The form of a command: what two runs of it have in common, whatever the task.

`CI=1 go test -v ./api` has the form `go test -v CI=`: its head, then the names of its flags and
variables. Marks that begin with `@` say how it was run. Every shell call passes through here, so
a line is only skimmed, never parsed.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ...domain.session import Call
from ...text.command import CHORES, LOOKING, VIEWERS, general_route, head_of, is_flag, is_route
from ...text.paths import portable
from ...text.shell import resolve

UNSANDBOXED = "@unsandboxed"
ELSEWHERE = "@elsewhere"  # not in the root; `@web/` names the folder, if it is in the project
TABBED_EDIT = "edit of tab-indented text"  # the form of such an edit

_SKIMMED = 600  # characters
_QUOTED = re.compile(r"""'[^']*'?|"[^"]*"?|\\\n|2>&1|\d?> ?\S+""")
_JOINT = re.compile(r"&&|[|;\n()]")
_PROGRAM = re.compile(r"[\w.~/-]*[A-Za-z][\w.-]*$")
# Nothing can be learned from these having worked.
_IDLE = (CHORES - {"source", "rm", "cp", "mv"}) | {
    *("echo", "head", "tail", "ls", "wc", "true", "pwd", "sort"),
    *("for", "do", "done", "if", "then", "else", "fi", "while"),
}
_READERS = frozenset({"cat", "sed", "nl", "head", "tail", "Get-Content"})
_FILE = re.compile(r"[\w./@-]*\w\.[A-Za-z]\w*$")
_NAME = re.compile(r"[A-Za-z][\w:-]{0,59}$")


class Skimmed(NamedTuple):
    forms: tuple[str, ...]
    entered: str  # the folder of its last `cd`
    only_looks: bool  # it changes nothing, and builds or tests nothing
    files: tuple[str, ...]  # that it prints


def forms_of(call: Call, root: str) -> tuple[str, ...]:
    """Of a tool other than the shell: the tool, alone and with each name that it was given."""
    if not call.command:
        names = (v for v in call.arguments.values() if isinstance(v, str) and _NAME.match(v))
        return (call.tool, *(f"{call.tool} {name}" for name in names))
    skimmed = skim(call.command)
    folder = resolve(skimmed.entered, call.cwd) if skimmed.entered else call.cwd
    marks = f" {UNSANDBOXED}" if call.unsandboxed else ""
    if folder != root:
        marks += f" {ELSEWHERE}"
        marks += f" @{folder[len(root) + 1 :]}/" if folder.startswith(f"{root}/") else ""
    return tuple(form + marks for form in skimmed.forms) if marks else skimmed.forms


@lru_cache(maxsize=1024)
def skim(command: str) -> Skimmed:
    forms: list[str] = []
    files: list[str] = []
    entered, exported, only_looks = "", "", True
    for piece in _JOINT.split(_QUOTED.sub(" ", command[:_SKIMMED].partition("<<")[0])):
        program, _, rest = piece.strip().partition(" ")
        if program in _READERS:
            files += filter(_FILE.match, rest.split())
        if program == "cd":
            entered = rest.strip()
        elif program in ("export", "unset"):
            exported += "".join(f" {word.partition('=')[0]}=" for word in rest.split())
        elif program and program not in _IDLE:
            form, is_a_look = _form(piece)
            only_looks = only_looks and is_a_look
            forms += [form + exported] if form else []
    return Skimmed(tuple(forms), entered, only_looks, tuple(files))


@lru_cache(maxsize=2048)
def _form(piece: str) -> tuple[str, bool]:
    """One command's form, and whether it only looks."""
    words = piece.replace("env -u ", "=").split()
    variables = []
    while words and ("=" in words[0] or words[0] in ("env", "time")):
        variables.append(words.pop(0).lstrip("=").partition("=")[0] + "=")
    if not words or not _PROGRAM.match(words[0]) or "--help" in words:
        return "", True
    head = head_of(words)
    only_looks = head[0] in VIEWERS or head[-1] in LOOKING or head[-1] in _READERS
    head[0] = portable(head[0], "")
    if head[-1] == "api" and len(words) > 2 and is_route(words[2]):
        head.append(general_route(words[2]))
    flags = {word.partition("=")[0] for word in words if is_flag(word)}
    return " ".join([*head, *sorted(flags.difference(head)), *variables]), only_looks
