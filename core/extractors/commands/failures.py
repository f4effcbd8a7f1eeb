"""Whether a shell call failed, whatever its status says, and which of its commands is to blame."""

import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

from ...transcripts.session import Call, Outcome
from ..shell import Segment, parse, with_folders
from .anatomy import VIEWERS, asks_for_help, head_of, is_flag, is_work, name_of, only_looks
from .complaints import complaints, is_passing, suspect_lines
from .notes import UNEXPLAINED, Fault
from .quirks import find_quirk

_ENDS = 500  # characters read at each end of an output whose status was lost
_LOSES_STATUS = re.compile(r"[|;\n`]|\$\(")
_WORD = re.compile(r"[\w@~.*/=:+-]*[\w*]")
_MISSING = re.compile(r"no such file|not found|did not match|does not exist|cannot find", re.I)
_BY_A_RULE = re.compile(
    r"permission to use \w+ with|denied by|\bblocked\b|hook (error|denied)|by policy", re.I
)
_BY_A_PERSON = re.compile(r"the user (doesn't|said)|by (the )?user", re.I)


class Attempt(Struct, frozen=True, gc=False):
    """One command of a call, in its setting."""

    call: Call
    segment: Segment
    folder: str
    before: tuple[Segment, ...]  # the call's commands before it
    after: tuple[Segment, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return self.segment.words


class Diagnosis(Struct, frozen=True, gc=False):
    fault: Fault
    line: str
    suspects: Sequence[Attempt]  # the likeliest first; never empty
    culprit: str = ""
    quirk: str = ""


def attempts_of(call: Call) -> list[Attempt]:
    segments = parse(call.command)
    return [
        Attempt(call, segment, folder, segments[:index], segments[index + 1 :])
        for index, (segment, folder) in enumerate(with_folders(segments, call.cwd))
    ]


def diagnose(call: Call, root: str) -> Diagnosis | None:
    """None if it worked, or if its failure can teach nothing."""
    if call.outcome is Outcome.REFUSED:
        return _refusal(call)
    flagged = call.outcome is Outcome.FAILED
    output = call.output
    if not flagged:
        # Tests that pass log errors freely: believe the status wherever it cannot have been lost.
        if not output or not (len(output) < _ENDS or _LOSES_STATUS.search(call.command)):
            return None
        if len(output) > 2 * _ENDS:
            output = f"{output[:_ENDS]}\n{output[-_ENDS:].partition(chr(10))[2]}"
    lines = suspect_lines(output)
    if not lines and not flagged:
        return None
    attempts = attempts_of(call)
    if tripped := find_quirk([one.segment for one in attempts], output):
        suspects = [one for one in attempts if one.segment is tripped.segment]
        return Diagnosis(Fault.QUIRK, tripped.line, suspects, tripped.culprit, tripped.name)
    workers = _workers(attempts, flagged=flagged)
    for fault, line in complaints(lines):
        if fault in UNEXPLAINED:
            return _unexplained(fault, line, lines, attempts, workers, root)
        if found := _explained(fault, line, attempts, output, flagged=flagged):
            return found
    if flagged and output.strip():
        line = output.strip().splitlines()[-1]
        return _unexplained(Fault.OTHER, line, lines, attempts, workers, root)
    return None


def _workers(attempts: list[Attempt], *, flagged: bool) -> list[Attempt]:
    """The commands that an error may come from when it names none."""
    found = [
        one
        for one in attempts
        if is_work(one.segment) and not one.segment.nested
        if flagged or not only_looks(one.words)
    ]
    return sorted(found, key=lambda one: only_looks(one.words) or "add" in one.words[:4])


def _unexplained(
    fault: Fault,
    line: str,
    lines: list[str],
    attempts: list[Attempt],
    workers: list[Attempt],
    root: str,
) -> Diagnosis | None:
    if drifted := _drifted(lines, attempts, root):
        return drifted
    # A tool that signs its error is to blame, even a viewer, unless a file was merely absent.
    signed = [one for one in attempts if line.startswith(f"{one.segment.program}: ")]
    if signed and not is_work(signed[0].segment) and _MISSING.search(line):
        return None
    if fault is not Fault.SETUP and fault is not Fault.CODE and is_passing(lines):
        return None
    suspects = signed or workers
    if not suspects:
        return None
    flags = [word for word in suspects[0].words if is_flag(word)]
    return Diagnosis(
        fault, line, suspects, flags[0] if fault is Fault.USAGE and len(flags) == 1 else ""
    )


def _drifted(lines: list[str], attempts: list[Attempt], root: str) -> Diagnosis | None:
    """A path that starts at the root, used in a folder that an earlier `cd` had entered."""
    line = next(filter(_MISSING.search, lines), None)
    for one in attempts if line else ():
        if one.folder != one.call.cwd or not one.folder.startswith(f"{root}/"):
            break
        top = one.folder[len(root) + 1 :].partition("/")[0]
        if line and any(
            f"{posixpath.normpath(word)}/".startswith(f"{top}/") and top in line
            for word in one.words
            if word
        ):
            return Diagnosis(Fault.DRIFT, line, [one])
    return None


def _explained(
    fault: Fault, line: str, attempts: list[Attempt], output: str, *, flagged: bool
) -> Diagnosis | None:
    """Match a complaint to a word of the command. If none fits, it came from something deeper."""
    if re.match(r"\S*\d+[:-]|[+-]", line) and not line.startswith(("(eval)", "zsh", "-bash")):
        return None  # a line of a file or a diff that was being shown
    named = _WORD.findall(line)
    speakers = sorted(attempts, key=lambda one: not _speaks(one, line, output))
    for one in speakers:
        if (
            not flagged
            and one.segment.program in VIEWERS
            and fault is not Fault.PROGRAM
            and not _speaks(one, line, output)
            and line not in output[:200]
        ):
            continue
        if culprit := _culprit(fault, one, line, named, output):
            return Diagnosis(fault, line, [one], culprit)
    return None


def _speaks(attempt: Attempt, line: str, output: str) -> bool:
    program = re.escape(attempt.segment.program)
    return line.startswith(f"{attempt.segment.program}:") or bool(
        re.search(rf"(?i)usage:\s+{program}\b", output) if "sage:" in output else None
    )


def _culprit(fault: Fault, attempt: Attempt, line: str, named: list[str], output: str) -> str:
    words, working = attempt.words, is_work(attempt.segment)
    match fault:
        case Fault.OPTION:
            return _rejected_flag(words, line, named)
        case Fault.PROGRAM:
            return (
                words[0]
                if words[0] in named[1:] or line.startswith((words[0], f"'{words[0]}"))
                else ""
            )
        case Fault.SUBCOMMAND if working:
            quoted = re.findall(r"""['"`]([\w:.-]+)['"`]""", line)[:1] or named[-3:]
            return next((word for word in words[1:6] if word in quoted), "")
        case Fault.ARITY if working:
            extra = [word for word in words[1:] if word in named and not is_flag(word)]
            return "arguments" if extra or "unexpected argument" not in line else ""
        case Fault.NAME if working:
            quoted = re.findall(r"""['"`]([^'"`\s]+)['"`]""", line) or named[-1:]
            parts = {part for word in words[1:] for part in re.split(r"[,=]|\.\.\.?", word)}
            return next((name for name in quoted if name in parts), "")
        case Fault.ROUTE if working:
            return next((word for word in words[1:] if is_route(word)), "")
        case Fault.IGNORED if "add" in head_of(words):
            return output.partition(line)[2].strip().partition("\n")[0].strip()
    return ""


def is_route(word: str) -> bool:
    return word.count("/") >= 2 and re.fullmatch(r"[\w/:.${}-]+(\?\S*)?", word) is not None


def _rejected_flag(words: Sequence[str], line: str, named: list[str]) -> str:
    flags = [name_of(word) for word in words[1:] if is_flag(word)]
    mentioned = [name.partition("=")[0] for name in named]
    for name in mentioned:
        if name in flags:
            return name
    # Some parsers name the option without its dashes, or one letter of a cluster.
    for name in reversed([name.lstrip("-") for name in mentioned]):
        for flag in flags:
            if name == flag.lstrip("-"):
                return flag
            if len(name) == 1 and flag[1] != "-" and name in flag and name != "a":
                return f"-{name}"
    return ""


def _refusal(call: Call) -> Diagnosis | None:
    if not _BY_A_RULE.search(call.output) or _BY_A_PERSON.search(call.output):
        return None
    suspects = [
        one
        for one in attempts_of(call)
        if one.segment.joint != "|" and one.segment.program not in ("cd", "echo")
        if not asks_for_help(one.words)
    ]
    line = call.output.strip().partition("\n")[0]
    return Diagnosis(Fault.DENIED, line, suspects) if suspects else None
