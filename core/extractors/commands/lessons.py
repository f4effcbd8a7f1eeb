"""Decide which cases are lessons, and how well each is proven."""

from collections.abc import Iterator, Sequence

from ..contract import Finding, Kind, Sighting
from .anatomy import is_flag, name_of
from .cases import Case, gather, join
from .notes import UNEXPLAINED, CommandNote, Fault, Remedy
from .quirks import QUIRKS
from .usage import UNSANDBOXED, Usage
from .wording import word

_SANDBOX_WARNING = "This lets the command run outside the sandbox, with your full permissions."


def conclude(notes: Sequence[CommandNote]) -> Iterator[Finding]:
    usage = Usage(notes)
    for case in join(gather(notes)):
        if not _is_lesson(case, usage):
            continue
        wording = word(case)
        remedy = case.fix.remedy if case.fix else None
        yield Finding(
            key=case.key,
            kind=Kind.GOTCHA,
            rule=wording.rule,
            title=wording.title,
            problem=wording.problem,
            evidence=tuple(incident.sighting for incident in case.incidents),
            clean=_clean(case, usage),
            proven=case.fix is not None,
            category="command",
            actions=("RUN",),
            personal=_is_personal(case),
            warning=_SANDBOX_WARNING if remedy is Remedy.SANDBOX else "",
        )


def _is_lesson(case: Case, usage: Usage) -> bool:
    fault, sessions = case.typical.fault, len(case.sessions)
    cured = len({incident.sighting.session for incident in case.cured})
    if fault is Fault.DENIED:
        return (
            sessions >= 2
            and len(usage.sessions(usage.forms(*case.typical.form.split()))) < sessions
        )
    if case.fix is None:
        return sessions >= 2 and fault not in UNEXPLAINED and fault not in (Fault.NAME, Fault.ROUTE)
    if fault is Fault.CODE:
        return cured >= 2 or (sessions >= 2 and case.fix.remedy is Remedy.REPLACEMENT)
    return sessions >= 2 or fault is Fault.OPTION or case.fix.remedy is Remedy.SANDBOX


def _is_personal(case: Case) -> bool:
    failure = case.typical
    if failure.fault is Fault.QUIRK:
        return QUIRKS[failure.culprit].personal
    return failure.fault is Fault.PROGRAM


def _clean(case: Case, usage: Usage) -> tuple[Sighting, ...]:
    failure, fix = case.typical, case.fix
    if failure.fault is Fault.QUIRK:
        words = [f"@{failure.culprit}"]
    else:
        shown = (fix.form if fix else "") or failure.head
        words = [name_of(w) if is_flag(w) else w for w in shown.split()]
        if fix and fix.remedy is Remedy.SANDBOX:
            words.append(UNSANDBOXED)
    failed = case.sessions
    return tuple(s for s in usage.sessions(usage.forms(*words)).values() if s.session not in failed)
