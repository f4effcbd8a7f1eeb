"""From a project's notes to its lessons."""

from collections.abc import Iterator, Sequence

from ..contract import Finding, Kind, Sighting
from .anatomy import is_flag, is_route, name_of
from .cases import Case
from .elsewhere import with_fix_from_elsewhere
from .grouping import by_cause, by_fact
from .judgement import is_lesson, is_personal
from .notes import CommandNote, Fault, Remedy
from .usage import ELSEWHERE, UNSANDBOXED, Usage
from .wording import word

_SANDBOX_WARNING = "This lets the command run outside the sandbox, with your full permissions."


def conclude(notes: Sequence[CommandNote]) -> Iterator[Finding]:
    usage = Usage(notes)
    cases = by_fact(with_fix_from_elsewhere(case, usage) for case in by_cause(notes))
    lessons = [case for case in cases if is_lesson(case, usage)]
    explained: set[str] = set()
    # A refused chain is evidence against each of its commands; the one seen most is the reason.
    for case in sorted(lessons, key=lambda case: -len(case.sessions)):
        refs = {incident.note.ref for incident in case.incidents}
        if not refs <= explained:
            explained |= refs
            yield _finding(case, usage)


def _finding(case: Case, usage: Usage) -> Finding:
    wording = word(case)
    unsandboxed = any(fix.remedy is Remedy.SANDBOX for fix in case.fixes[:2])
    return Finding(
        key=case.key,
        kind=Kind.GOTCHA,
        rule=wording.rule,
        title=wording.title,
        problem=wording.problem,
        evidence=tuple(Sighting(n.session, n.ref, n.at, one.error) for n, one in case.incidents),
        clean=tuple(
            sighting
            for session, sighting in usage.sessions(_right_forms(case, usage)).items()
            if session not in case.sessions
        ),
        proven=case.fix is not None,
        category="command",
        actions=("RUN",),
        personal=is_personal(case),
        warning=_SANDBOX_WARNING if unsandboxed and "sandbox" in wording.rule else "",
    )


def _right_forms(case: Case, usage: Usage) -> list[str]:
    """The forms that show a session doing the thing, and doing it as the rule says."""
    failure, fix = case.typical, case.fix
    if failure.fault is Fault.QUIRK:
        return usage.forms([f"@{failure.detail}"])
    if failure.fault in (Fault.DENIED, Fault.BLOCKED, Fault.NAME) and not (
        fix and fix.remedy is Remedy.LAUNCHER
    ):
        return []  # leaving something out leaves no trace, and forms hold no names
    shown = ((fix.form if fix else "") or failure.head).replace("'", "").split()
    words = [
        name_of(w) if is_flag(w) else w
        for w in shown
        if usage.forms([w])
        or is_flag(w)
        or is_route(w.replace("<", "").replace(">", ""))
        or w == shown[0]
    ]
    without = (
        [failure.culprit]
        if failure.fault is Fault.OPTION and fix and fix.remedy is not Remedy.LAUNCHER
        else []
    )
    match fix.remedy if fix else None:
        case Remedy.SANDBOX:
            words.append(UNSANDBOXED)
        case Remedy.VARIABLE if fix:
            words.append(f"{fix.new.partition('=')[0]}=")
        case Remedy.FOLDER if fix and fix.new != ".":
            words.append(f"@{fix.new}/")
        case Remedy.FOLDER:
            without.append(ELSEWHERE)
    return [form for form in usage.forms(words, without) if form.startswith(words[0])]
