"""Commands that ready something for a later one: an install, a build, a clean-up."""

import posixpath
import re
from collections.abc import Sequence

from ...transcripts.session import Outcome
from ..shell import resolve
from . import general
from .anatomy import head_of, is_flag, is_text, operands_of
from .attempts import Attempt
from .intent import is_work, only_looks, purpose_of
from .notes import Fix, Remedy

_READYING = re.compile(
    r"\b(migrat\w*|prepare|setup|bootstrap|tidy|vendor|download|trust|allow|up|start|clean|use"
    r"|seed|init|push|link|activate)\b"
)
_SETTING = ("source", ".", "eval")
_MOST_WORDS = 7


def is_step(attempt: Attempt, complaint: str) -> bool:
    segment, head = attempt.segment, head_of(attempt.words)
    if segment.program in (*_SETTING, "rm"):
        return len(attempt.words) > 1
    if not is_work(segment) or segment.nested or only_looks(attempt.words):
        return False
    if segment.program == "git":
        # Most of git's steps mend the state of one moment.
        asked = head[-1] == "push" and "push" in complaint
        return asked or "submodule" in head or "lfs" in head
    return step_purpose(" ".join(attempt.words)) != "" or bool(_READYING.search(" ".join(head)))


def step_purpose(step: str) -> str:
    words = step.rpartition("&& ")[2].split()
    flags = [word for word in words if word in ("--fix", "--write")]
    purpose = purpose_of(" ".join([*head_of(words), *flags])) if "--check" not in words else ""
    return purpose if purpose in ("format", "install", "generate", "build") else ""


def step_fix(steps: Sequence[Attempt], retry: Attempt, root: str) -> Fix | None:
    """The step that made the difference. With none, the failure was chance."""
    done = [step for step in steps if step.call is retry.call or step.call.outcome is Outcome.OK]
    if not done:
        return None
    inline = [step for step in done if step.call is retry.call]
    chosen = inline[:2] if inline and inline[0].segment.program in _SETTING else done[-1:]
    shown = " && ".join(_shown(step, root) for step in chosen)
    return Fix(Remedy.STEP, new=shown, form=general.form(retry.words, root))


def _shown(step: Attempt, root: str) -> str:
    words = step.words
    if step.segment.program == "rm":
        paths = [_lasting(resolve(word, step.folder)) for word in operands_of(words)]
        return f"rm {general.word(paths[0] if paths else '', root)}"
    if step.segment.program in _SETTING:
        return general.clipped(general.text(" ".join(step.segment.raw), root), 70)
    if step_purpose(" ".join(words)) == "format" or step.segment.program == "git":
        return general.form(words, root, list(filter(is_flag, words[:_MOST_WORDS]))[:1])
    shown = general.phrase([word for word in words[:_MOST_WORDS] if not is_text(word)], root)
    if step.folder.startswith(f"{root}/") and step.follows_cd:
        return f"cd {general.word(step.folder, root)} && {shown}"
    return shown


def _lasting(path: str) -> str:
    """A path less its last part, if that was made up for one run."""
    folder, name = posixpath.split(path)
    return folder if "*" in name or re.search(r"[-_](?=\w*[A-Z\d])\w{5,}$", name) else path
