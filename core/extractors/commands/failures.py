"""Whether a shell call failed, whatever its status says, and which of its commands is to blame."""

import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

from ...transcripts.session import Call, Outcome
from .anatomy import VIEWERS, head_of, is_flag
from .attempts import Attempt, attempts_of
from .complaints import PASSING, VAGUE, complaints, place_in_code
from .culprits import culprit_of
from .intent import is_work, only_looks
from .notes import UNEXPLAINED, Fault
from .quirks import Tripped, find_quirk

_SHORT = 400  # characters of output: little but the complaint
_ENDS = 500  # characters read at each end of an output whose status was lost
_LOSES_STATUS = re.compile(r"[|;\n`]|\$\(")
_MISSING = re.compile(
    r"(?i).*(no such file|not found|did not match|not exist|cannot find|or path not).*"
)
_SHOWN_FROM_A_FILE = re.compile(r"[\w./-]*\d+([:-]| +[|│])|[+>-]|\"\w+\":")
_BY_A_RULE = re.compile(r"(?i)permission to use \w+ with|denied by|\bblocked\b|hook|by policy")
_BY_A_PERSON = re.compile(r"(?i)the user (doesn't|said)|by (the )?user|user (rejected|denied)")


class Diagnosis(Struct, frozen=True, gc=False):
    fault: Fault
    line: str
    suspects: Sequence[Attempt]  # the likeliest first; never empty
    culprit: str = ""
    quirk: str = ""


def diagnose(call: Call, root: str) -> Diagnosis | None:
    """None if it worked, or if its failure can teach nothing."""
    if call.outcome is Outcome.REFUSED:
        return _refusal(call)
    output = call.output if call.outcome is Outcome.FAILED else _doubtful_part(call)
    if not output:
        return None
    if (tripped := find_quirk(call.command, output)) and (attempts := attempts_of(call)):
        return _quirk(tripped, attempts)
    readings = list(complaints(output))
    if not readings and call.outcome is Outcome.OK:
        return None
    attempts = attempts_of(call)
    if drifted := _drifted(output, attempts, root):
        return drifted
    for reading, line in readings:
        if reading in (VAGUE, PASSING) or reading in UNEXPLAINED:
            break
        if found := _explained(Fault(reading), line, attempts, output):
            return found
    return _unexplained(call, output, readings, attempts)


def _doubtful_part(call: Call) -> str:
    """Tests that pass log errors freely, so believe a status wherever it cannot have been lost."""
    output = call.output
    if len(output) < _SHORT:
        return output
    if not _LOSES_STATUS.search(call.command):
        return ""
    if len(output) <= 2 * _ENDS:
        return output
    return output[:_ENDS] + output[output.find("\n", -_ENDS) :]


def _quirk(tripped: Tripped, attempts: list[Attempt]) -> Diagnosis:
    ending = tripped.culprit.rpartition("/")[2]
    outer = [one for one in attempts if not one.segment.nested] or attempts
    holders = [one for one in outer if any(ending in raw for raw in one.segment.raw)]
    suspects = holders or [one for one in outer if one.segment.program != "cd"] or outer
    return Diagnosis(Fault.QUIRK, tripped.line, suspects[:1], tripped.culprit, tripped.name)


def _drifted(output: str, attempts: list[Attempt], root: str) -> Diagnosis | None:
    """A path that starts at the root, used in a folder that an earlier call had entered."""
    for one in attempts:
        if one.folder != one.call.cwd or not one.folder.startswith(f"{root}/"):
            return None
        if not (said := _MISSING.search(output[:_ENDS])):
            return None
        line, top = said[0].strip(), one.folder[len(root) + 1 :].partition("/")[0]
        paths = [posixpath.normpath(word) for word in one.words if word and word[0] not in "/~$"]
        if one.segment.program == "cd" and "cd:" in line and paths[-1] in line and len(paths) > 1:
            return Diagnosis(Fault.DRIFT, line, [one])
        if f"{top}/" in line and any(path.startswith(f"{top}/") for path in paths):
            return Diagnosis(Fault.DRIFT, line, [one])
    return None


def _explained(fault: Fault, line: str, attempts: list[Attempt], output: str) -> Diagnosis | None:
    if _SHOWN_FROM_A_FILE.match(line) and not re.match(r"-?\w*sh:|\w+:\d+: ", line):
        return None
    for one in sorted(attempts, key=lambda one: not _speaks(one, line, output)):
        # What a viewer printed without failing is a file's text, unless it signed it.
        is_text = one.call.outcome is Outcome.OK and not is_work(one.segment)
        if is_text and fault is not Fault.PROGRAM and not _speaks(one, line, output):
            continue
        if culprit := culprit_of(fault, one, line):
            return Diagnosis(fault, line, [one], culprit)
    return None


def _speaks(attempt: Attempt, line: str, output: str) -> bool:
    program = attempt.segment.program
    usage = output.partition("sage:")[2].split(None, 2)[:2]
    signed = line.partition(":")[0].rpartition("/")[2] == program
    return signed or program in usage or (bool(usage) and output.startswith(line))


def _unexplained(
    call: Call, output: str, readings: list[tuple[str, str]], attempts: list[Attempt]
) -> Diagnosis | None:
    fault, line = _main_complaint(call, output, readings)
    if not line:
        return None
    signed = [one for one in attempts if line.startswith(f"{one.segment.program}:")]
    suspects = signed or _workers(attempts, line)
    if "overwrit" in line:
        suspects = [one for one in attempts if one.segment.program in ("cp", "mv")]
    elif not suspects and call.outcome is Outcome.FAILED and fault is not Fault.CODE:
        suspects = [one for one in attempts if one.segment.program in VIEWERS][:1]
    if not suspects:
        return None
    if not is_work(suspects[0].segment) and _MISSING.match(line) and "command not" not in line:
        return None
    if only_looks(suspects[0].words) and not any(line == said for _, said in readings):
        return None  # its status was its answer
    flags = [word for word in suspects[0].words if is_flag(word)]
    culprit = flags[0] if fault is Fault.USAGE and len(flags) == 1 else ""
    return Diagnosis(fault, line, suspects, culprit)


def _main_complaint(call: Call, output: str, readings: list[tuple[str, str]]) -> tuple[Fault, str]:
    first = dict(reversed(readings))
    flagged, short = call.outcome is Outcome.FAILED, len(output) < _SHORT
    if Fault.SETUP in first:
        return Fault.SETUP, first[Fault.SETUP]
    place = place_in_code(output) if flagged or Fault.CODE in first else ""
    if place or Fault.CODE in first:
        return Fault.CODE, place or first[Fault.CODE]
    if PASSING in first:
        return Fault.OTHER, ""
    if Fault.OTHER in first:
        return Fault.OTHER, first[Fault.OTHER]
    if Fault.USAGE in first and (flagged or short):
        return Fault.USAGE, first[Fault.USAGE]
    if short and (flagged or (VAGUE in first and "2>&1" in call.command)):
        return Fault.OTHER, first.get(VAGUE) or output.strip().partition("\n")[0]
    # A long output that names no complaint is a report on the code.
    return Fault.CODE, output.strip().rpartition("\n")[2][:_SHORT] if flagged else ""


def _workers(attempts: list[Attempt], line: str) -> list[Attempt]:
    """The commands that an error may come from when none signed it."""
    workers = [one for one in attempts if is_work(one.segment) and not one.segment.nested]
    doers = [one for one in workers if not only_looks(one.words)]
    if not doers:
        # What a command that only looks has printed, an error included, is its answer.
        return [
            one
            for one in workers
            if one.call.outcome is Outcome.FAILED or len(one.call.output) < _SHORT
        ]
    named = set(re.findall(r"[\w-]{4,}", line))
    return sorted(
        doers, key=lambda one: (named.isdisjoint(one.words[1:]), "add" in head_of(one.words))
    )


def _refusal(call: Call) -> Diagnosis | None:
    if not _BY_A_RULE.search(call.output[:_SHORT]) or _BY_A_PERSON.search(call.output):
        return None
    suspects = [
        one
        for one in attempts_of(call)
        if one.segment.joint != "|" and one.segment.program not in ("cd", "echo")
    ]
    if not suspects:
        return None
    said = " ".join(call.output[:_SHORT].split())
    if said.startswith("Permission"):
        return Diagnosis(Fault.DENIED, said, suspects)
    # A hook gives its reason, and that usually names the command.
    named = set(re.findall(r"[\w-]+", said))
    meant = max(suspects, key=lambda one: len(named.intersection(head_of(one.words))))
    return Diagnosis(Fault.BLOCKED, said, [meant])
