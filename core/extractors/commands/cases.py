"""Gather failures into cases, one for each fact."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..contract import Sighting
from .anatomy import is_flag, name_of
from .notes import UNEXPLAINED, CommandNote, Failure, Fault, Fix, Remedy


class Incident(NamedTuple):
    sighting: Sighting
    failure: Failure


@dataclass
class Case:
    key: str
    incidents: list[Incident] = field(default_factory=list)
    fix: Fix | None = None

    @property
    def failures(self) -> list[Failure]:
        return [incident.failure for incident in self.incidents]

    @property
    def sessions(self) -> set[str]:
        return {incident.sighting.session for incident in self.incidents}

    @property
    def cured(self) -> list[Incident]:
        """The incidents that ended with this case's fix."""
        if self.fix is None:
            return []
        wanted = remedy_key(self.fix)
        return [i for i in self.incidents if i.failure.fix and remedy_key(i.failure.fix) == wanted]

    @property
    def typical(self) -> Failure:
        """A failure of the commonest form, and one that the fix cured if there is any."""
        failures = [incident.failure for incident in self.cured or self.incidents]
        form = commonest(failure.form for failure in failures)[0]
        return next(failure for failure in failures if failure.form == form)


def commonest(values: Iterable[str]) -> list[str]:
    """The distinct values, the most frequent first; among equals, the earliest."""
    return [value for value, _ in Counter(filter(None, values)).most_common()] or [""]


def gather(notes: Iterable[CommandNote]) -> list[Case]:
    """First by what went wrong; then join the causes that one change cures."""
    by_cause: dict[str, Case] = {}
    for note in notes:
        if failure := note.failure:
            sighting = Sighting(note.session, note.ref, note.at, failure.error)
            cause = _cause(failure)
            by_cause.setdefault(cause, Case(cause)).incidents.append(Incident(sighting, failure))
    for case in by_cause.values():
        case.fix = _best_fix(case)
    return list(by_cause.values())


def join(cases: Iterable[Case]) -> list[Case]:
    joined: list[Case] = []
    owners: dict[str, Case] = {}
    for case in sorted(cases, key=lambda case: case.typical.fault is Fault.USAGE):
        facts = list(_facts(case))
        owner = next((owners[fact] for fact in facts if fact in owners), None)
        if owner is None:
            owner = Case(facts[0] if facts and _is_shared(case) else case.key)
            joined.append(owner)
        owner.incidents += case.incidents
        owner.fix = owner.fix or case.fix
        for fact in facts:
            owners.setdefault(fact, owner)
    for case in joined:
        case.incidents.sort(key=lambda incident: incident.sighting.at)
        case.fix = _best_fix(case) or case.fix
    return joined


def _cause(failure: Failure) -> str:
    fault, program, culprit = failure.fault, failure.program, failure.culprit
    match fault:
        case Fault.OPTION | Fault.SUBCOMMAND:
            about = f"{program} {culprit}"
        case Fault.PROGRAM:
            about = program
        case Fault.ARITY:
            about = failure.head
        case Fault.NAME:
            # Every wrong field of one option is the same mistake.
            is_field = "field" in failure.error.lower() and failure.target
            about = f"{program} {failure.target if is_field else culprit}"
        case Fault.ROUTE:
            resource = re.findall(r"(\w+)/<", culprit)[-1:] or [culprit]
            about = f"{failure.head} {failure.target} {resource[0]}"
        case Fault.IGNORED | Fault.QUIRK:
            about = culprit
        case Fault.DENIED:
            about = failure.form
        case Fault.DRIFT:
            about = ""
        case Fault.USAGE:
            about = f"{failure.head} {culprit}"
        case Fault.SETUP:
            about = f"{program} {failure.signature}"
        case _:
            about = f"{failure.head} {failure.signature}"
    return f"{fault}:{about}"


def remedy_key(fix: Fix) -> str:
    match fix.remedy:
        case Remedy.VARIABLE:
            about = fix.new.partition("=")[0]
        case Remedy.LAUNCHER:
            about = _launcher_key(fix)
        case Remedy.STEP:
            about = " ".join(word for word in fix.new.split("&& ")[-1].split() if not is_flag(word))
        case Remedy.REPLACEMENT:
            about = fix.new or " ".join(fix.form.split()[:2])
        case Remedy.FOLDER | Remedy.ARGUMENTS:
            about = fix.new or f"no {fix.old}"
        case _:
            about = ""
    return f"{fix.remedy}:{about}"


def _launcher_key(fix: Fix) -> str:
    if not fix.new:
        return f"no {fix.old.split()[0]}"
    folder, _, program = fix.new.rpartition("/")
    # Programs that were all found in one folder are one fact.
    return folder if folder.strip(".") and program == name_of(fix.old) else fix.new


def _best_fix(case: Case) -> Fix | None:
    """The fix that the most sessions came to. One that names a way beats one that only omits."""
    fixes: dict[str, list[Fix]] = defaultdict(list)
    sessions: dict[str, set[str]] = defaultdict(set)
    for sighting, failure in case.incidents:
        if failure.fix:
            key = remedy_key(failure.fix)
            fixes[key].append(failure.fix)
            sessions[key].add(sighting.session)
    if not fixes:
        return None
    best = fixes[max(fixes, key=lambda key: (len(sessions[key]), bool(fixes[key][0].new)))]
    return Counter(best).most_common(1)[0][0]


def _is_shared(case: Case) -> bool:
    """Whether the fix is a fact about the project's set-up, whichever command ran into it."""
    if case.fix is None or case.typical.fault is Fault.QUIRK:
        return False
    if case.fix.remedy is Remedy.ARGUMENTS:
        return case.typical.fault in UNEXPLAINED - {Fault.USAGE}
    return case.fix.remedy not in (Remedy.REPLACEMENT, Remedy.QUOTING)


def _facts(case: Case) -> Iterator[str]:
    """Names for what a case teaches. Cases that share one are the same lesson."""
    failure = case.typical
    if case.fix and _is_shared(case):
        per_program = case.fix.remedy in (Remedy.SANDBOX, Remedy.ARGUMENTS)
        yield remedy_key(case.fix) + (f" {failure.program}" if per_program else "")
    elif failure.fault is Fault.OPTION:
        yield case.key
        yield from (f"options:{one.head}" for one in case.failures)
    elif failure.fault is Fault.USAGE:
        yield f"{Fault.OPTION}:{failure.program} {failure.culprit}"
    elif failure.fault is Fault.DRIFT:
        yield remedy_key(Fix(Remedy.FOLDER, new="."))
