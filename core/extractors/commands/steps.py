"""Commands that ready something for a later one: an install, a build, a clean-up."""

import posixpath
import re
from collections.abc import Sequence

from ...domain.session import Outcome
from ...text.command import head_of, is_flag, is_text, operands_of
from ...text.shell import resolve
from . import general
from .attempts import Attempt
from .failures import Diagnosis
from .intent import is_work, only_looks, purpose_of, weakens_a_check
from .notes import Fault, Fix, Remedy

_READYING = re.compile(
    r"\b(migrat\w*|prepare|setup|bootstrap|tidy|vendor|download|trust|allow|up|start|clean|use"
    r"|seed|init|push|link|activate|reset|boot|embed|bundle|submodule|lfs|switch)\b"
)
SETTING = ("source", ".", "eval")
_MOST_WORDS = 7


def is_step(step: Attempt, failed: Attempt, diagnosis: Diagnosis) -> bool:
    segment, head = step.segment, head_of(step.words)
    if segment.program in (*SETTING, "rm"):
        return bool(operands_of(step.words))
    if not is_work(segment) or segment.nested or only_looks(step.words):
        return False
    is_known = is_known_step(" ".join(step.words))
    if purpose_of(" ".join(head)) and not is_known:
        return False  # a check readies nothing
    own = set(head[1:]) - set(failed.words)
    if step_purpose(" ".join(step.words)) == "format":
        return _minds_the_format(failed, diagnosis)
    if not own.isdisjoint(re.findall(r"[\w:-]{4,}", diagnosis.line)):
        return True  # the error asked for it
    if segment.program == "git":
        # The rest of git's steps mend the state of one moment.
        return "submodule" in head or "lfs" in head
    is_another_tool = segment.program != failed.segment.program and len(head) > 1
    if diagnosis.fault is Fault.OTHER:
        # Such an error may pass by itself, so the step must have something to do with it.
        is_another_tool &= any(len(w) > 3 and w in failed.call.output for w in step.words)
    return is_known or (is_another_tool and diagnosis.fault is not Fault.CODE)


def _minds_the_format(failed: Attempt, diagnosis: Diagnosis) -> bool:
    """Tests and compilers do not, and in a chain with them an error may be only their logging."""
    others = ("test", "types", "build")
    if purpose_of(" ".join(head_of(failed.words))) in others:
        return False
    chained = (" ".join(head_of(one.words)) for one in (*failed.before, *failed.after))
    return diagnosis.fault is Fault.CODE or "test" not in map(purpose_of, chained)


def is_known_step(step: str) -> bool:
    """Whether its words say that it readies something. Any other must prove it more than once."""
    head = head_of(_words_of(step))
    return head[0] in (*SETTING, "rm") or bool(
        step_purpose(step) or _READYING.search(" ".join(head))
    )


def _words_of(step: str) -> list[str]:
    return step.rpartition("&& ")[2].split() or [step]


def step_purpose(step: str) -> str:
    words = _words_of(step)
    flags = [word for word in words if word in ("--fix", "--write")]
    purpose = purpose_of(" ".join([*head_of(words), *flags])) if "--check" not in words else ""
    return purpose if purpose in ("format", "install", "generate", "build") else ""


def installs_one_package(step: str) -> bool:
    """That mends one machine once, where installing a project's list is every checkout's step."""
    words = _words_of(step)
    rest = words[words.index(head_of(words)[-1]) + 1 :]
    from_a_list = not {"-r", "-e", "--extra", "--group", "--filter"}.isdisjoint(rest)
    names = [word for word in rest if not word.startswith(("-", "."))]
    return step_purpose(step) == "install" and bool(names) and not from_a_list


def step_key(step: str) -> str:
    """What two wordings of one step share."""
    words, purpose = _words_of(step), step_purpose(step)
    if purpose and not installs_one_package(step):
        return purpose
    named = [word for word in words if not is_flag(word)]
    return " ".join(named if purpose or len(head_of(words)) == 1 else head_of(words))


def step_fix(steps: Sequence[Attempt], retry: Attempt, root: str) -> Fix | None:
    """The step that made the difference. With none, the failure was chance."""
    done = [
        step
        for step in steps
        if step.call is retry.call or step.call.outcome is Outcome.OK
        if not weakens_a_check(step.segment.program, step.words)
    ]
    # A step of no known sort is believed only if nothing else was done.
    done = [step for step in done if len(steps) == 1 or is_known_step(" ".join(step.words))]
    if not done:
        return None
    inline = [step for step in done if step.call is retry.call]
    chosen = inline[:2] if inline and inline[0].segment.program in SETTING else done[-1:]
    # Of two that were run as one, there is no telling which was needed.
    pair = done[-2:]
    is_chained = pair[0].call is pair[-1].call and pair[-1].segment.operator == "&&"
    if is_chained and all(step_purpose(" ".join(step.words)) for step in pair):
        chosen = pair
    shown = " && ".join(_shown(step, root) for step in chosen)
    return Fix(Remedy.STEP, new=shown, form=general.form(retry.words, root))


def _shown(step: Attempt, root: str) -> str:
    words, program = step.words, step.segment.program
    if program == "rm":
        return f"rm {general.word(_lasting(resolve(operands_of(words)[0], step.folder)), root)}"
    if program in SETTING:
        return general.clipped(general.text(" ".join(step.segment.raw), root), 70)
    if program == "git" or step_purpose(" ".join(words)) == "format":
        return general.form(words, root, list(filter(is_flag, words))[:1])
    shown = general.phrase([word for word in words[:_MOST_WORDS] if not is_text(word)], root)
    if step.follows_cd and step.place == step.folder and (folder := step.below(root)):
        return f"cd {general.word(folder, root)} && {shown}"
    return shown


def _lasting(path: str) -> str:
    """A path less its last part, if that was made up for one run."""
    folder, name = posixpath.split(path)
    return folder if "*" in name or re.search(r"[-_](?=\w*[A-Z\d])\w{5,}$", name) else path
