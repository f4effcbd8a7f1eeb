"""Whether a shell call failed, whatever its status says, and what its error says is wrong."""

import re
from collections.abc import Sequence

from msgspec import Struct

from ...domain.session import Call, Outcome
from ...text.command import head_of, is_flag
from .attempts import Attempt, attempts_of
from .complaints import PASSING, VAGUE, complaints, may_complain, place_in_code
from .culprits import culprit_of
from .intent import is_work, only_looks
from .notes import UNEXPLAINED, Fault
from .quirks import find_quirk, is_probe
from .suspects import SHORT, drifted, holder_of, suspects_of
from .usage import skim

_MUCH = 3000  # characters at each end of an output
_SHOWN_FROM_A_FILE = re.compile(
    r"(?!-?\w*sh:|\w+:\d+: )([\w./-]*\d+([:-]| +[|│])|\S+\.\w+:\d|[+>-]|\"\w+\":)"
)
_BY_A_RULE = re.compile(r"(?i)permission to use \w+ with|denied by|\bblocked\b|hook|by policy")
_BY_A_PERSON = re.compile(r"(?i)the user (doesn't|said)|by (the )?user|user (rejected|denied)")

Readings = list[tuple[str, str]]


class Diagnosis(Struct, frozen=True, gc=False):
    fault: Fault
    line: str
    suspects: Sequence[Attempt]  # the likeliest first; none if the failure can teach nothing
    culprit: str = ""
    quirk: str = ""


def diagnose(call: Call, root: str, *, edited_next: bool) -> Diagnosis | None:
    """None if it worked. `edited_next` says that sources changed before the next shell call."""
    if call.outcome is Outcome.REFUSED:
        return _refusal(call)
    flagged = call.outcome is Outcome.FAILED
    if flagged:
        output = _ends(call.output, 2 * SHORT if edited_next else _MUCH)
    elif not may_complain(output := _doubtful_part(call)):
        return None
    if (tripped := find_quirk(call.command, output)) and (attempts := attempts_of(call)):
        holder = holder_of(tripped.culprit, attempts)
        # A glob for files is not cured by quoting it, so it is no example for the rule.
        culprit = "" if is_probe(tripped, holder.segment) else tripped.culprit
        suspects = [holder] if culprit or holder.segment.program != "ls" else []
        return Diagnosis(Fault.QUIRK, tripped.line, suspects, culprit, tripped.name)
    # A tool's own complaint can follow the reply that it got, on the same line.
    readings = complaints(re.sub(r"\}(?=\w+: )", "}\n", output) if "}" in output else output)
    fault, line = _main_complaint(call, output, readings)
    telling = [(Fault(kind), said) for kind, said in readings if _names_a_word(kind)]
    if not telling and (not line or (fault is Fault.CODE and edited_next)):
        return Diagnosis(fault, line, ()) if flagged or line else None
    attempts = attempts_of(call)
    if drift := drifted(output, attempts, root):
        return Diagnosis(Fault.DRIFT, drift[1], [drift[0]])
    for named, said in telling:
        if found := _explained(named, said, attempts, output):
            return found
    if flagged and (refused := next((s for kind, s in telling if kind is Fault.OPTION), "")):
        # The parser drew an arrow to the word, or named it on another line.
        fault, line = (Fault.USAGE, refused) if len(call.output) < _MUCH else (fault, line)
    found = _unexplained(fault, line, readings, attempts)
    return found if flagged or found.suspects else None


def _names_a_word(reading: str) -> bool:
    return reading not in UNEXPLAINED and reading not in (VAGUE, PASSING)


def _doubtful_part(call: Call) -> str:
    """Tests that pass log errors freely, so believe a status wherever it cannot have been lost."""
    output = call.output
    if len(output) < SHORT:
        return output
    skimmed = skim(call.command)
    if not skimmed.loses_status:
        return ""
    if skimmed.only_looks:
        # All that lies between is what was asked for.
        return output[:200].partition("\n")[0] + "\n" + output[-200:].rpartition("\n")[2]
    return _ends(output, SHORT)


def _ends(output: str, size: int) -> str:
    if len(output) <= 2 * size:
        return output
    return output[:size] + "\n" + output[-size:].partition("\n")[2]


def _explained(fault: Fault, line: str, attempts: list[Attempt], output: str) -> Diagnosis | None:
    if _SHOWN_FROM_A_FILE.match(line):
        return None
    for one in sorted(attempts, key=lambda one: not _speaks(one, line, output)):
        # What a viewer printed without failing is a file's text, unless it signed it.
        is_text = one.call.outcome is Outcome.OK and not is_work(one.segment)
        if is_text and fault is not Fault.PROGRAM and not _speaks(one, line, output):
            continue
        if culprit := culprit_of(fault, one, line):
            is_a_probe = fault is Fault.PROGRAM and one.is_a_probe
            return Diagnosis(fault, line, [] if is_a_probe else [one], culprit)
    return None


def _speaks(attempt: Attempt, line: str, output: str) -> bool:
    program = attempt.segment.program
    usage = output.partition("sage:")[2].split(None, 2)[:2]
    signed = line.partition(":")[0].rpartition("/")[2] == program
    return signed or program in usage or (bool(usage) and output.startswith(line))


def _unexplained(fault: Fault, line: str, readings: Readings, attempts: list[Attempt]) -> Diagnosis:
    suspects = suspects_of(line, attempts, of_the_code=fault is Fault.CODE) if line else []
    is_complaint = any(line == said for _, said in readings)
    if not suspects:
        return Diagnosis(fault, line, ())
    flags = [word for word in suspects[0].words if is_flag(word)]
    is_about_flags = sum(len(flag) > 4 and flag.lstrip("-") in line for flag in flags) > 1
    if only_looks(suspects[0].words) and not (is_complaint or is_about_flags):
        return Diagnosis(fault, line, ())
    culprit = flags[0] if fault is Fault.USAGE and len(flags) == 1 else ""
    return Diagnosis(fault, line, suspects, culprit)


def _main_complaint(call: Call, output: str, readings: Readings) -> tuple[Fault, str]:
    """The line to go by if none names a word of the command; empty if there is none to go by."""
    first = dict(reversed(readings))
    flagged, short = call.outcome is Outcome.FAILED, len(output) < SHORT
    if Fault.SETUP in first:
        return Fault.SETUP, first[Fault.SETUP]
    place = place_in_code(output) if flagged or Fault.CODE in first else ""
    if not place and Fault.CODE in first and re.fullmatch(r"\w+: [^\d\n]+", output.strip()):
        return Fault.OTHER, first[Fault.CODE]  # a lone sentence is no report on the code
    if place or Fault.CODE in first:
        return Fault.CODE, place or first[Fault.CODE]
    if PASSING in first:
        return Fault.OTHER, ""
    if Fault.OTHER in first:
        return Fault.OTHER, first[Fault.OTHER]
    if Fault.USAGE in first and (flagged or short):
        return Fault.USAGE, first[Fault.USAGE]
    vague = first.get(VAGUE, "")
    if vague and (
        vague.partition(": ")[0] in call.command.split()
        or (output.count("\n") < 3 and "2>&1" in call.command)
    ):
        return Fault.OTHER, vague
    if not flagged:
        return Fault.OTHER, ""
    if short:
        return Fault.OTHER, vague or output.strip().partition("\n")[0]
    # A long output that names no complaint is a report on the code.
    return Fault.CODE, output.strip().rpartition("\n")[2][:SHORT]


def _refusal(call: Call) -> Diagnosis:
    said = " ".join(call.output[:SHORT].split())
    if not _BY_A_RULE.search(said) or _BY_A_PERSON.search(call.output):
        return Diagnosis(Fault.DENIED, said, ())
    suspects = [
        one
        for one in attempts_of(call)
        if one.segment.operator != "|" and one.segment.program not in ("cd", "echo")
    ]
    if said.startswith("Permission") or "by policy" in said:
        return Diagnosis(Fault.DENIED, said, suspects)
    # A hook gives its reason, and that usually names the command.
    named = set(re.findall(r"[\w-]+", said.partition(" followed by")[0]))
    suspects.sort(key=lambda one: -len(named.intersection(head_of(one.words))))
    return Diagnosis(Fault.BLOCKED, said, suspects[:1])
