"""From a project's notes to its lessons."""

from collections.abc import Iterable, Iterator, Sequence

from ...domain.finding import Finding, Kind, Sighting
from ...text.command import is_flag, name_of
from ..containment import each_that_works
from . import general
from .cases import Case
from .elsewhere import with_fix_from_elsewhere
from .fault_wording import by_fault
from .grouping import by_cause, by_fact
from .judgement import is_founded, is_lesson, is_personal
from .notes import UNEXPLAINED, CommandNote, Failure, Fault, Remedy
from .phrases import Advice
from .remedy_wording import by_remedy
from .usage import ELSEWHERE, UNSANDBOXED, Usage

_AIM, _LONGEST = 180, 280  # characters of a rule
_SANDBOX_WARNING = "This lets the command run outside the sandbox, with your full permissions."
_SAID_WITH_THE_FAULT = (
    Remedy.ARGUMENTS,
    Remedy.REPLACEMENT,
    Remedy.OMISSION,
    Remedy.QUOTING,
    Remedy.MESSAGE,
)


def conclude(notes: Sequence[CommandNote]) -> Iterator[Finding]:
    usage = Usage(notes)
    cases = each_that_works(lambda case: with_fix_from_elsewhere(case, usage), by_cause(notes))
    judged = each_that_works(lambda case: case if is_lesson(case, usage) else None, by_fact(cases))
    return each_that_works(lambda case: _finding(case, usage), _standing(filter(None, judged)))


def _standing(lessons: Iterable[Case]) -> Iterator[Case]:
    """Those that a lesson of more sessions neither explains nor contradicts."""
    explained: set[str] = set()
    advised: dict[str, Case] = {}  # by the command that is advised
    # A refused chain is evidence against each of its commands; the one seen most is the reason.
    for case in sorted(lessons, key=lambda case: -len(case.sessions)):
        refs = {incident.note.ref for incident in case.incidents}
        fix = case.fix
        is_a_swap = fix is not None and fix.remedy in (Remedy.LAUNCHER, Remedy.REPLACEMENT)
        if refs <= explained or (is_a_swap and case.typical.form in advised):
            continue
        if fix and is_a_swap and _is_on_the_way(case, advised.setdefault(fix.form, case)):
            continue
        explained |= refs
        yield case


def _is_on_the_way(case: Case, other: Case) -> bool:
    """Whether it was only a wrong try, between the other's failure and the fix that they share."""
    is_unexplained = case.typical.fault in UNEXPLAINED
    return case is not other and is_unexplained and case.sessions <= other.sessions


def _finding(case: Case, usage: Usage) -> Finding:
    advice = _advice(case)
    right = usage.sessions(_right_forms(case, usage))
    return Finding(
        key=case.key,
        kind=Kind.GOTCHA,
        rule=general.clipped(advice.rule, _LONGEST),
        title=advice.title,
        problem=_problem(case, advice.rule),
        evidence=tuple(
            Sighting(note.session, note.ref, note.at, general.unsigned(failure.error))
            for note, failure in case.incidents
        ),
        clean=tuple(seen for session, seen in right.items() if session not in case.sessions),
        proven=case.fix is not None and is_founded(case, usage),
        category="command",
        actions=("RUN",),
        personal=is_personal(case),
        warning=_SANDBOX_WARNING if advice.leaves_sandbox else "",
    )


def _advice(case: Case) -> Advice:
    fix, is_unexplained = case.fix, case.typical.fault in UNEXPLAINED
    # Name fewer examples until the rule is short enough.
    for most in (3, 2, 1):
        if fix and (is_unexplained or fix.remedy not in _SAID_WITH_THE_FAULT):
            advice = by_remedy(case, fix, most)
        else:
            advice = by_fault(case, most)
        if len(advice.rule) <= _AIM:
            break
    return advice


def _problem(case: Case, rule: str) -> str:
    def unfitness(one: Failure) -> tuple[bool, ...]:
        # A report on the code, or a `cd` that missed, says less than another failure may.
        is_vague = one.fault is Fault.CODE or one.head == "cd"
        is_a_probe = one.fault is Fault.QUIRK and not one.culprit
        return is_a_probe, one.head not in rule, is_vague, one.fault is not case.typical.fault

    failure = min((case.typical, *case.failures), key=unfitness)
    command, fix = max(failure.form, failure.head, key=len), failure.fix
    match failure.fault:
        case Fault.DENIED:
            return f"`{failure.form}` is refused by a permission rule."
        case Fault.BLOCKED:
            return f"`{failure.form}` is refused by a hook."
        case Fault.IGNORED:
            return f"`{failure.head}` fails, because `{failure.culprit}` is in a .gitignore."
        case Fault.QUIRK | Fault.NAME:
            command = failure.head
        case Fault.OPTION if failure.culprit not in failure.form:  # a letter of a cluster
            command = f"{failure.head} {failure.culprit}"
        case _ if fix and fix.remedy is Remedy.REPLACEMENT and f"`{fix.old}`" in rule:
            command = fix.old
    return f"`{command}` fails with `{general.quotable(failure.error)}`."


def _right_forms(case: Case, usage: Usage) -> list[str]:
    """The forms that show a session doing the thing, and doing it as the rule says."""
    failure, fix = case.typical, case.fix
    remedy = fix.remedy if fix else None
    if failure.fault is Fault.QUIRK:
        return usage.forms([f"@{failure.detail}"])
    if remedy is not Remedy.LAUNCHER and failure.fault in (Fault.DENIED, Fault.BLOCKED):
        return []  # leaving something out leaves no trace
    program, *rest = ((fix.form if fix else "") or failure.head).replace("'", "").split() or [""]
    # Forms hold no values, so a word that none holds is one; a route is not.
    words = [program, *(name_of(word) for word in rest if is_flag(word))]
    words += [word for word in rest if word in usage.words or "<" in word]
    without = []
    if failure.fault is Fault.OPTION and remedy is not Remedy.LAUNCHER:
        without.append(failure.culprit)
    if failure.fault is Fault.NAME and failure.detail:
        words.append(failure.detail)
    if fix and remedy is Remedy.SANDBOX:
        words.append(UNSANDBOXED)
    elif fix and remedy is Remedy.VARIABLE:
        words.append(f"{fix.new.partition('=')[0]}=")
    elif fix and remedy is Remedy.FOLDER and fix.new != ".":
        words.append(f"@{fix.new}/")
    elif remedy is Remedy.FOLDER:
        without.append(ELSEWHERE)
    return [form for form in usage.forms(words, without) if form.split()[0] == program]
