"""A case in words: the rule, its title, and the problem that it solves."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from .cases import Case, commonest
from .notes import UNEXPLAINED, Fault, Fix, Remedy
from .quirks import QUIRKS


class Wording(NamedTuple):
    title: str
    rule: str
    problem: str


def word(case: Case) -> Wording:
    failure, fix = case.typical, case.fix
    about_the_command = fix is None or fix.remedy in (Remedy.ARGUMENTS, Remedy.REPLACEMENT)
    if failure.fault is Fault.QUIRK or (about_the_command and failure.fault not in UNEXPLAINED):
        title, rule = _by_fault(case)
    else:
        assert fix is not None
        title, rule = _by_remedy(case, fix)
    return Wording(title, rule, f"`{failure.form}` fails with: {failure.error}")


def _listed(values: Iterable[str], joiner: str = "and", most: int = 3) -> str:
    shown = [f"`{value}`" for value in commonest(values)[:most]]
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else shown[0]


def _by_fault(case: Case) -> tuple[str, str]:
    failure, fix, failures = case.typical, case.fix, case.failures
    head, culprit = failure.head, failure.culprit
    heads = _listed((one.head for one in failures), "or")
    culprits = _listed((one.culprit for one in failures), "or")
    ways = [
        one.fix.form
        for one in failures
        if one.fix and (one.fix.new or one.fix.remedy is Remedy.REPLACEMENT)
    ]
    instead = f" Use {_listed(ways, 'or', 2)}." if ways else ""
    match failure.fault:
        case Fault.QUIRK:
            quirk = QUIRKS[culprit]
            return quirk.title, quirk.rule.format(
                head=heads, culprit=f"`{failure.target}`", example=""
            )
        case Fault.OPTION:
            return (
                f"`{head}` has no `{culprit}`",
                f"Do not pass {culprits} to {heads}: there is no such option.{instead}",
            )
        case Fault.SUBCOMMAND:
            return (
                f"No `{failure.form}`",
                f"Do not run `{failure.form}`: it does not exist here.{instead}",
            )
        case Fault.PROGRAM:
            return (
                f"`{culprit}` is missing",
                f"Do not call `{culprit}`: it is not installed.{instead}",
            )
        case Fault.ARITY:
            return (
                f"Too many arguments for `{head}`",
                f"Do not give `{head}` extra arguments such as file paths.",
            )
        case Fault.NAME:
            return (
                f"No `{culprit}`",
                f"Do not pass {culprits} to {heads} {failure.target}.{instead}",
            )
        case Fault.ROUTE:
            return "Wrong API route", f"Do not call `{failure.form}`: it gives 404.{instead}"
        case Fault.IGNORED:
            return (
                f"`{culprit}` is ignored",
                f"Leave `{culprit}` out of `git add`: it is gitignored.",
            )
    return f"`{failure.form}` is denied", f"Do not run `{failure.form}`: it is denied here."


def _by_remedy(case: Case, fix: Fix) -> tuple[str, str]:
    failure = case.typical
    heads = _listed(one.head for one in case.failures)
    match fix.remedy:
        case Remedy.SANDBOX:
            return f"`{failure.program}` and the sandbox", f"Run {heads} outside the sandbox."
        case Remedy.LAUNCHER:
            wrong = f"{fix.old} {fix.form.removeprefix(fix.new).strip()}".strip()
            return f"Use `{fix.form}`", f"Run `{fix.form}`, not `{wrong}`."
        case Remedy.VARIABLE:
            return f"Set `{fix.new.partition('=')[0]}`", f"Set `{fix.new}` when running {heads}."
        case Remedy.FOLDER:
            place = "the repository root" if fix.new == "." else f"`{fix.new}/`"
            return f"Run from {place}", f"Run {heads} from {place}."
        case Remedy.STEP:
            return f"`{fix.new}` comes first", f"Run `{fix.new}` before {heads}."
    scope = posixpath.commonprefix([one.target for one in case.failures])
    return f"Use `{fix.form}`", f"Run `{fix.form}`, not `{failure.form}`" + (
        f" for `{scope}`." if scope else "."
    )
