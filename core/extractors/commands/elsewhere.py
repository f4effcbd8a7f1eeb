"""A fix that no failing session found, but that other sessions use as a matter of course."""

from ...text.command import head_of
from .cases import Case
from .intent import weakens_a_check
from .launchers import are_akin, relaunched
from .notes import Failure, Fault, Fix, Remedy
from .usage import Usage

_MOST_FORMS = 20


def with_fix_from_elsewhere(case: Case, usage: Usage) -> Case:
    failure = case.typical
    if case.fix or failure.fault not in (Fault.OPTION, Fault.PROGRAM, Fault.SUBCOMMAND):
        return case
    # If it has ever worked as it is, it was being written, or has been installed since.
    if has_worked(case, usage):
        return case
    return Case(case.key, case.incidents, _borrowed(failure, usage))


def has_worked(case: Case, usage: Usage) -> bool:
    failure = case.typical
    words = failure.head.split()[: 1 if failure.fault is Fault.PROGRAM else None]
    if failure.fault is Fault.OPTION:
        words.append(failure.culprit)
    sessions = set(usage.sessions(f for f in usage.forms(words) if f.split()[0] == words[0]))
    # A session that misses a program goes on to look for it, with the errors hidden.
    return bool(sessions - case.sessions if failure.fault is Fault.PROGRAM else sessions)


def _borrowed(failure: Failure, usage: Usage) -> Fix | None:
    head = failure.head.split()
    if failure.fault is Fault.OPTION:
        return (
            Fix(Remedy.OMISSION, failure.culprit, form=failure.head) if usage.forms(head) else None
        )
    forms = usage.forms(head[-1:])[:_MOST_FORMS]
    if failure.fault is Fault.PROGRAM:
        kin = sorted(word for word in usage.words if are_akin(word, failure.program))
        forms += [form for word in kin for form in usage.forms([word])[:1]]
    for form in forms:
        words = head_of([word for word in form.split() if word[0] != "@"] or [form])
        fix = relaunched(failure.fault, head, words, "")
        if fix and not weakens_a_check(failure.program, fix.new.split()):
            return fix
    return None
