"""Whether a case is a lesson that a maintainer would want, and for whom."""

from ...text.command import VIEWERS, name_of
from ..evidence import RECURS
from .cases import Case
from .elsewhere import has_worked
from .grouping import is_off_the_list
from .intent import only_looks, purpose_of
from .notes import UNEXPLAINED, Fault, Fix, Remedy
from .quirks import QUIRKS
from .steps import installs_one_package, is_known_step, step_purpose
from .usage import Usage, skim

# A check that passes once its own fixer has run is everyday work, until it is a fixed habit.
_FORMATTING_HABIT = 6  # sessions
# One of these is a slip in a throwaway line, or part of a day's work.
_EVERYDAY_QUIRKS = ("dash", "rewritten")
_SETTINGS = (Remedy.SANDBOX, Remedy.VARIABLE)
_REWORDINGS = (Remedy.ARGUMENTS, Remedy.REPLACEMENT)
_LEAST_SHARE = 1 / 6  # of the sessions with an error, that a fix must have cured to explain it


def is_lesson(case: Case, usage: Usage) -> bool:
    # Subagents are sent on errands of their own, often without the instruction file.
    if all(incident.note.delegated for incident in case.incidents):
        return False
    if case.typical.head.startswith("$") or "<id>" in case.typical.culprit:
        return False  # a throwaway program, or one commit
    return is_founded(case, usage) or _is_worth_a_look(case, usage)


def is_founded(case: Case, usage: Usage) -> bool:
    failure, fix = case.typical, case.fix
    if len(case.sessions) < RECURS:
        return fix is not None and not case.borrowed and _is_plain_at_once(case, fix)
    if failure.fault is Fault.DENIED:
        return len(usage.sessions(usage.forms(failure.form.split()))) < len(case.sessions)
    if fix is None:
        return _speaks_for_itself(case, usage)
    if failure.fault is Fault.ROUTE:
        return fix.remedy is Remedy.REPLACEMENT or case.times_cured >= RECURS
    return failure.fault not in UNEXPLAINED or _is_borne_out(case, fix, usage)


def _is_worth_a_look(case: Case, usage: Usage) -> bool:
    """One error in several sessions, and a way past it that may have been chance: never a card."""
    failure, fix = case.typical, case.fix
    if fix is None or case.borrowed or len(case.sessions) < RECURS:
        return False
    if failure.fault is Fault.CODE or failure.program in VIEWERS or fix.form == fix.old:
        return False
    if fix.remedy not in _REWORDINGS or _is_of_the_moment(case, fix, usage):
        return False
    return case.times_cured >= _LEAST_SHARE * len(case.sessions)


def _is_plain_at_once(case: Case, fix: Fix) -> bool:
    """Whether one session is enough: the error names an obstacle that the next will meet too."""
    failure = case.typical
    if failure.fault is Fault.QUIRK:
        is_meant = any(one.culprit for one in case.failures)  # not just a look for files
        return is_meant and failure.detail not in _EVERYDAY_QUIRKS
    if failure.program in VIEWERS:
        return False
    cannot_start = failure.fault in (Fault.PROGRAM, Fault.SETUP)
    match fix.remedy:
        case Remedy.SANDBOX:
            return failure.fault is not Fault.CODE
        case Remedy.LAUNCHER:
            return cannot_start and not fix.new.startswith(("/", "$"))
        case Remedy.VARIABLE:
            return cannot_start
        case Remedy.FOLDER:
            return cannot_start and fix.new != "."
        case Remedy.STEP:
            return cannot_start and _is_everyones_step(fix.new) and not fix.new.startswith("rm ")
        case Remedy.ARGUMENTS:
            return failure.fault is Fault.OPTION and not purpose_of(failure.program)
    return False


def _speaks_for_itself(case: Case, usage: Usage) -> bool:
    """With no fix seen, whether the error alone says what to do."""
    failure = case.typical
    match failure.fault:
        case Fault.PROGRAM | Fault.SUBCOMMAND:
            return "/" not in failure.form and not has_worked(case, usage)
        case Fault.NAME:
            return is_off_the_list(failure)
    return failure.fault not in UNEXPLAINED and failure.fault is not Fault.ROUTE


def _is_borne_out(case: Case, fix: Fix, usage: Usage) -> bool:
    """Where the error does not say what was wrong, whether the fix is more than chance."""
    failure, cured = case.typical, case.times_cured
    if cured < _LEAST_SHARE * len(case.sessions):
        return False
    if _is_of_the_moment(case, fix, usage):
        return False
    # The same error in two sessions needs one fix; failures of the code need the same fix twice.
    is_of_the_code = all(one.fault is Fault.CODE for one in case.failures)
    match fix.remedy:
        case Remedy.STEP if step_purpose(fix.new) == "format":
            is_its_check = bool(purpose_of(failure.head)) or "check" in failure.head
            return cured >= (_FORMATTING_HABIT if is_its_check else RECURS)
        case Remedy.STEP if not _is_everyones_step(fix.new):
            return cured >= RECURS
        case Remedy.ADVICE:
            return cured >= RECURS
        case Remedy.VALUE if len(case.cures) > 1 or not fix.new:
            return cured >= RECURS
        case Remedy.ARGUMENTS if not fix.new and failure.fault is Fault.OTHER:
            return cured >= RECURS
        case Remedy.REPLACEMENT:
            # Any other way round an obstacle bears it out; another change of words does not.
            others = (cure for cure in case.cures[1:] if not cure.fix.new)
            replaced = cured + sum(one.sessions for one in others if one.fix.remedy is fix.remedy)
            agreed = replaced if failure.fault is Fault.SETUP else cured
            is_shared = agreed >= RECURS or _is_the_usual_way(case, fix, usage)
            return is_shared and fix.form != fix.old
        case Remedy.LAUNCHER | Remedy.ARGUMENTS if is_of_the_code:
            return cured >= RECURS and not _mostly_works(case, fix, usage)
    # A look that is tried again with other words may be another question; in another setting, not.
    is_a_look = only_looks(failure.head.split()) and fix.remedy not in _SETTINGS
    return cured >= RECURS or not (is_of_the_code or is_a_look)


def _is_of_the_moment(case: Case, fix: Fix, usage: Usage) -> bool:
    """A command that mostly works was reworded, and never twice for the very same error."""
    if case.typical.fault is not Fault.OTHER or fix.remedy not in _REWORDINGS:
        return False
    errors = {one.error for one in case.cures[0].failures}
    return len(errors) >= case.times_cured and _mostly_works(case, fix, usage)


def _is_the_usual_way(case: Case, fix: Fix, usage: Usage) -> bool:
    """One session found the fix; others work that way, and none gets by with what failed."""
    right, wrong = (skim(form).forms[:1] for form in (fix.form, fix.old or case.typical.form))
    if not right or not wrong or case.typical.fault is Fault.CODE:
        return False
    rights, wrongs = right[0].split(), wrong[0].split()
    followers = usage.sessions(usage.forms(rights)).keys() - case.sessions
    return bool(followers) and not usage.forms(wrongs, set(rights) - set(wrongs))


def _is_everyones_step(step: str) -> bool:
    return is_known_step(step) and not installs_one_package(step)


def _mostly_works(case: Case, fix: Fix, usage: Usage) -> bool:
    """If the form that failed does, its failures were the code's, or the moment's."""
    wrong = (fix.old if fix.remedy is Remedy.REPLACEMENT and fix.old else case.typical.form).split()
    changed = {name_of(word) for word in fix.form.split()} - set(wrong)
    forms = [form for form in usage.forms(wrong, changed) if form.startswith(case.typical.head)]
    return len(usage.sessions(forms)) > 2 * case.times_cured


def is_personal(case: Case) -> bool:
    """Whether it is about this machine's shell or programs, and not about the project."""
    failure, fix = case.typical, case.fix
    if failure.fault is Fault.QUIRK:
        return QUIRKS[failure.detail].personal
    way = fix.new if fix else ""
    if "~/" in way or way.startswith(("/", "command", "builtin", "PATH=")):
        return True
    if failure.fault is Fault.PROGRAM:
        # A project's own runner, environment or folder serves everyone who works on it.
        is_the_projects = fix and fix.remedy in (Remedy.STEP, Remedy.FOLDER)
        return not (is_the_projects or " " in way or "/" in way)
    return failure.fault is Fault.OPTION and (failure.program in VIEWERS or bool(failure.detail))
