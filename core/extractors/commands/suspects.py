"""Which commands of a chain an error may come from, when it names no word of them."""

import posixpath
import re

from ...domain.session import Outcome
from ...text.command import VIEWERS, head_of
from .attempts import Attempt
from .intent import is_work, only_looks

SHORT = 400  # characters of output: little but the complaint
_ABSENT = re.compile(r"no such file|not found|did not match|not exist|cannot find|or path not")


def suspects_of(line: str, attempts: list[Attempt], *, of_the_code: bool) -> list[Attempt]:
    """The likeliest first."""
    signed = [one for one in attempts if line.startswith(f"{one.segment.program}:")]
    suspects = signed or _workers(attempts, line)
    if "overwrit" in line:
        return [one for one in attempts if one.segment.program in ("cp", "mv")]
    if not suspects and not of_the_code:
        failed = [one for one in attempts if one.call.outcome is Outcome.FAILED]
        suspects = [one for one in failed if one.segment.program in VIEWERS][:1]
    # A viewer that misses its file has answered a probe, or been given a wrong path.
    misses_a_file = _ABSENT.search(line.lower()) and "command not" not in line
    return [] if suspects and misses_a_file and not is_work(suspects[0].segment) else suspects


def _workers(attempts: list[Attempt], line: str) -> list[Attempt]:
    workers = [one for one in attempts if is_work(one.segment) and not one.segment.nested]
    if doers := [one for one in workers if not only_looks(one.words)]:
        named = set(re.findall(r"[\w-]{4,}", line))
        # Staging seldom fails; what follows it does.
        return sorted(
            doers, key=lambda one: (named.isdisjoint(one.words[1:]), "add" in head_of(one.words))
        )
    # What a command that only looks has printed at length, an error included, is its answer.
    return [w for w in workers if w.call.outcome is Outcome.FAILED or len(w.call.output) < SHORT]


def holder_of(text: str, attempts: list[Attempt]) -> Attempt:
    """The command that a piece of the line is in."""
    ending = text.rpartition("/")[2]
    outer = [one for one in attempts if not one.segment.nested] or attempts
    holders = [one for one in outer if any(ending in raw for raw in one.segment.raw[1:])]
    return (holders or [one for one in outer if one.segment.program != "cd"] or outer)[0]


def drifted(output: str, attempts: list[Attempt], root: str) -> tuple[Attempt, str] | None:
    """A path that starts at the root, used in a folder that an earlier call had entered."""
    if not attempts or not (cwd := attempts[0].call.cwd).startswith(f"{root}/"):
        return None
    lines = output[:SHORT].split("\n")
    if not (line := next((one.strip() for one in lines if _ABSENT.search(one.lower())), "")):
        return None
    top = cwd[len(root) + 1 :].partition("/")[0] + "/"
    for one in attempts:
        if one.folder != cwd:
            break
        paths = [posixpath.normpath(word) for word in one.words if word and word[0] not in "/~$"]
        is_failed_cd = one.segment.program == "cd" and "cd:" in line and len(paths) > 1
        if is_failed_cd or (top in line and any(path.startswith(top) for path in paths)):
            return one, line
    return None
