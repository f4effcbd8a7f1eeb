"""A case in words: the rule, its title, and the problem that it solves."""

from typing import NamedTuple

from . import general
from .cases import Case
from .fault_wording import by_fault
from .notes import UNEXPLAINED, Fault, Remedy
from .remedy_wording import by_remedy

_AIM = 200  # characters
_LONGEST = 280
_OF_THE_COMMAND = (
    Remedy.ARGUMENTS,
    Remedy.REPLACEMENT,
    Remedy.OMISSION,
    Remedy.QUOTING,
    Remedy.MESSAGE,
)


class Wording(NamedTuple):
    title: str
    rule: str
    problem: str


def word(case: Case) -> Wording:
    failure, fix = case.typical, case.fix
    is_of_the_fault = failure.fault not in UNEXPLAINED and (
        not fix or fix.remedy in _OF_THE_COMMAND
    )
    # Name fewer examples until the rule is short enough.
    for most in (3, 2, 1):
        title, rule = by_fault(case, most) if is_of_the_fault else by_remedy(case, most)
        if len(rule) <= _AIM:
            break
    subject = failure.head if failure.fault is Fault.QUIRK else failure.form
    if failure.fault is Fault.DENIED:
        problem = f"`{subject}` is refused by a permission rule."
    elif failure.fault is Fault.BLOCKED:
        problem = f"`{subject}` is refused by a hook: {failure.detail}"
    else:
        problem = f"`{subject}` fails with: {failure.error}"
    return Wording(title, general.clipped(rule, _LONGEST), problem)
