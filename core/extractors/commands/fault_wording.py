"""Titles and rules for failures whose error names the word that is wrong."""

import re

from . import general
from .anatomy import VIEWERS
from .cases import Case, commonest, sessions_of
from .grouping import is_about_a_field
from .notes import Fault, Remedy
from .phrases import heads, listed
from .quirks import QUIRKS


def by_fault(case: Case, most: int) -> tuple[str, str]:
    failure = case.typical
    form, culprit = failure.form, failure.culprit
    match failure.fault:
        case Fault.QUIRK:
            return _quirk(case, most)
        case Fault.OPTION:
            return f"`{failure.head}` has no `{culprit}`", _option(case, most)
        case Fault.NAME:
            return f"No `{culprit}` for `{failure.head}`", _name(case, most)
        case Fault.ARITY:
            return f"Too many arguments for `{failure.head}`", _arity(case)
        case Fault.SUBCOMMAND:
            forms = listed((one.form for one in case.failures), most)
            if ways := _ways(case, most):
                return (
                    f"There is no `{form}`",
                    f"Run {ways}, not {forms}, which does not exist here.",
                )
            return f"There is no `{form}`", f"Do not run {forms}: it does not exist here."
        case Fault.PROGRAM:
            instead = f" Use {ways} instead." if (ways := _ways(case, most)) else ""
            return (
                f"`{culprit}` is not installed",
                f"Do not call `{culprit}`: it is not installed.{instead}",
            )
        case Fault.ROUTE:
            return (
                "An API route that does not exist",
                f"Call {_ways(case, 1)}, not `{_shortened(case)}`, which gives 404.",
            )
        case Fault.IGNORED:
            return (
                f"`{culprit}` is gitignored",
                f"Leave `{culprit}` out of `git add`: it is gitignored.",
            )
        case Fault.PROTECTED:
            rule = f"Do not push to `{culprit}`, which is protected: push a branch and open a pull request."
            return f"`{culprit}` is protected", rule
        case Fault.MESSAGE:
            return "The format of commit messages", _message(case, most)
        case Fault.BLOCKED:
            return (
                f"A hook blocks `{form}`",
                f'Heed the hook that blocks `{form}`: "{failure.detail}"',
            )
    return f"`{form}` is denied", f"Leave `{form}` out of commands: a permission rule denies it."


def _message(case: Case, most: int) -> str:
    demands = commonest(
        general.gist(one.error).strip("✖ .").partition(" [")[0] for one in case.failures
    )
    prefix = commonest(one.fix.new for one in case.failures if one.fix)[0]
    example = f", as in `{prefix}...`" if prefix else ""
    return f"Write commit messages in the format that the hook checks{example}: {'; '.join(demands[:most])}."


def _ways(case: Case, most: int) -> str:
    """What worked in its place: small changes if there were any, else other commands."""
    for remedy in (Remedy.ARGUMENTS, Remedy.REPLACEMENT):
        # What follows a refused option is often the next job, unless sessions agree on it.
        if remedy is Remedy.REPLACEMENT and case.typical.fault is Fault.OPTION:
            agreed = [cured for cured in case.cures if len(sessions_of(cured)) > 1]
            if not any(one.failure.fix and one.failure.fix.remedy is remedy for one, *_ in agreed):
                break
        if forms := [fix.form for fix in case.fixes if fix.remedy is remedy]:
            return listed(forms, min(most, 2))
    return ""


def _shortened(case: Case) -> str:
    """The wrong route, from where it leaves the right one."""
    wrong, right = case.typical.culprit.split("/"), case.fixes[0].new.split("/")
    shared = next(
        (i for i, pair in enumerate(zip(wrong, right, strict=False)) if pair[0] != pair[1]),
        len(right),
    )
    start = min(shared - 1, next((i - 1 for i, part in enumerate(wrong) if "<" in part), shared))
    return "/".join([".../" + wrong[start], *wrong[start + 1 :]] if start > 0 else wrong)


def _quirk(case: Case, most: int) -> tuple[str, str]:
    failure = case.typical
    quirk = QUIRKS[failure.detail]
    rule = quirk.rule.format(
        heads=heads(case, most), culprit=failure.culprit, example=_example(case)
    )
    return quirk.title, rule


def _example(case: Case) -> str:
    """A word that was meant literally, quoted as it should be."""
    examples = []
    for failure in case.failures:
        culprit = failure.culprit
        if re.match(r"--?[\w-]+=", culprit):
            examples.append(f"{failure.head} {culprit.replace('=', '=' + chr(39), 1)}'")
        elif query := re.search(r"\?\w+=", failure.error):
            examples.append(f"{failure.head} '...{query[0]}...'")
        elif part := re.search(r"[^/]*[\[($][^/]*", culprit.replace("$TMPDIR", "").strip('"')):
            before, _, after = culprit.partition(part[0])
            examples.append(f"'{'.../' * bool(before)}{part[0]}{'/...' * bool(after)}'")
    return f", as in `{commonest(examples)[0]}`" if examples else ""


def _option(case: Case, most: int) -> str:
    failure = case.typical
    flags = listed((one.culprit for one in case.failures), most + 1)
    stand_ins = {one.detail for one in case.failures if one.fault is Fault.OPTION}
    if len(stand_ins) == 1 and failure.detail:
        reason = f"here it runs as `{failure.detail}`, which has no such option"
    elif failure.program in VIEWERS:
        reason = "the version here has no such option"
    else:
        reason = "there are no such options" if " or " in flags else "there is no such option"
    if case.fix and case.fix.new == "--":
        return f"Put `--` before {flags}, as in `{case.fix.form}`: `{failure.head}` itself has no such option."
    instead = f" Use {ways} instead." if (ways := _ways(case, most)) else ""
    return f"Do not pass {flags} to {heads(case, most)}: {reason}.{instead}"


def _name(case: Case, most: int) -> str:
    failure, fix = case.typical, case.fix
    names = listed((one.culprit for one in case.failures), most)
    if is_about_a_field(failure):
        commands = listed((f"{one.head} {one.detail}" for one in case.failures), most)
        return f"Do not ask {commands} for {names}: there is no such field here."
    command = f"{failure.head} {failure.detail}".strip()
    if fix and fix.remedy is Remedy.ARGUMENTS:
        return f"Use `{fix.new}`, not {names}, with `{command}`."
    return f"Do not pass {names} to `{command}`: it does not exist here."


def _arity(case: Case) -> str:
    failure, fix = case.typical, case.fix
    if fix and fix.new == "--":
        return f"Give `{failure.head}` a single name or filter, and put any others after `--`."
    if "/" in failure.culprit and failure.program != "git":
        return f"Do not pass file paths to `{failure.head}`, which takes none: filter its output instead."
    return f"Give `{failure.head}` only one argument at a time: it rejects a second name or filter."
