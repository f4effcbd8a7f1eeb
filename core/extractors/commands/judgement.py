"""Whether a case is a lesson that a maintainer would want, and for whom."""

from ..evidence import RECURS
from .anatomy import VIEWERS
from .cases import Case, installs_one_package, sessions_of
from .elsewhere import has_worked
from .grouping import is_about_a_field
from .intent import purpose_of
from .notes import UNEXPLAINED, Fault, Fix, Remedy
from .quirks import QUIRKS
from .steps import step_purpose
from .usage import Usage

# A check that passes once its own fixer has run is everyday work, until it is a fixed habit.
_FORMATTING_HABIT = 6  # sessions
_LEAST_SHARE = 6


def is_lesson(case: Case, usage: Usage) -> bool:
    failure, fix = case.typical, case.fix
    # Subagents that explore are not given the instruction file, so no sign would reach them.
    if all(incident.note.delegated for incident in case.incidents):
        return False
    if failure.head.startswith("$") or "<id>" in failure.culprit:
        return False  # a throwaway program, or one commit
    recurs = len(case.sessions) >= RECURS
    if failure.fault is Fault.DENIED:
        allowed = usage.sessions(usage.forms(failure.form.split()))
        return recurs and len(allowed) < len(case.sessions)
    if fix is None:
        return recurs and _speaks_for_itself(case, usage)
    if not recurs:
        return _is_plain_at_once(case, fix)
    if failure.fault is Fault.ROUTE and fix.remedy is not Remedy.REPLACEMENT:
        return _cured(case) >= RECURS
    if failure.fault in UNEXPLAINED:
        return _is_borne_out(case, fix, usage)
    return True


def _cured(case: Case) -> int:
    return len(sessions_of(case.cures[0])) if case.cures else 0


def _speaks_for_itself(case: Case, usage: Usage) -> bool:
    """With no fix seen, whether the error alone says what to do."""
    failure = case.typical
    match failure.fault:
        case Fault.PROGRAM | Fault.SUBCOMMAND:
            return "/" not in failure.form and not has_worked(failure, usage)
        case Fault.NAME:
            return is_about_a_field(failure)
    return failure.fault not in UNEXPLAINED and failure.fault is not Fault.ROUTE


def _is_plain_at_once(case: Case, fix: Fix) -> bool:
    """Whether one session is enough: the error names an obstacle that the next will meet too."""
    failure = case.typical
    if case.borrowed or failure.program in VIEWERS:
        return False
    cannot_start = failure.fault in (Fault.PROGRAM, Fault.SETUP)
    match fix.remedy:
        case Remedy.SANDBOX:
            return failure.fault is not Fault.CODE
        case Remedy.LAUNCHER:
            return cannot_start and not fix.new.startswith(("/", "$"))
        case Remedy.VARIABLE:
            return cannot_start
        case Remedy.STEP:
            return (
                cannot_start and not installs_one_package(fix.new) and not fix.new.startswith("rm ")
            )
        case Remedy.ARGUMENTS:
            return failure.fault is Fault.OPTION and not purpose_of(failure.program)
    return False


def _is_borne_out(case: Case, fix: Fix, usage: Usage) -> bool:
    """Where the error does not say what was wrong, whether the fix is more than chance."""
    failure, cured = case.typical, _cured(case)
    could_not_start = any(one.fault is Fault.SETUP for one in case.failures)
    # One fix among many failures with the same words explains too few of them.
    if cured * _LEAST_SHARE < len(case.sessions):
        return False
    if fix.remedy is Remedy.STEP:
        if step_purpose(fix.new) == "format":
            is_its_check = purpose_of(failure.head) != "" or "check" in failure.head
            return cured >= (_FORMATTING_HABIT if is_its_check else RECURS)
        return cured >= RECURS or (could_not_start and not installs_one_package(fix.new))
    if fix.remedy is Remedy.SANDBOX or could_not_start:
        return cured >= RECURS or fix.remedy is not Remedy.REPLACEMENT
    if fix.remedy in (Remedy.LAUNCHER, Remedy.ARGUMENTS) and failure.fault is Fault.CODE:
        # If the plain form mostly works, the failures were the code's, or chance.
        changed = set(fix.form.split()) - set(failure.form.split())
        plain = [
            f for f in usage.forms(failure.form.split(), changed) if f.startswith(failure.head)
        ]
        return cured >= RECURS and len(usage.sessions(plain)) <= 2 * cured
    return cured >= RECURS or (
        failure.fault is not Fault.CODE and fix.remedy in (Remedy.VARIABLE, Remedy.LAUNCHER)
    )


def is_personal(case: Case) -> bool:
    """Whether it is about this machine's shell or programs, and not about the project."""
    failure, fix = case.typical, case.fix
    if failure.fault is Fault.QUIRK:
        return QUIRKS[failure.detail].personal
    if fix and ("~/" in fix.new or fix.new.startswith(("/", "command", "PATH="))):
        return True
    if failure.fault is Fault.PROGRAM:
        # A project's own runner or environment serves everyone who works on it.
        by_project = (
            fix
            and fix.remedy is not Remedy.REPLACEMENT
            and len(fix.form.split()) > 1
            and " " in fix.new
        )
        return not (
            by_project or (fix and ("/" in fix.new or fix.remedy in (Remedy.STEP, Remedy.FOLDER)))
        )
    return failure.program in VIEWERS and failure.fault is not Fault.DRIFT
