"""Titles and rules for failures whose error names the word that is wrong."""

import re
from collections.abc import Callable

from ...text.command import VIEWERS
from . import general
from .cases import Case, commonest
from .notes import ANY_FILE, Failure, Fault, Fix, Remedy
from .phrases import Advice, heads, in_folder, listed
from .quirks import QUIRKS
from .remedy_wording import by_remedy, missing_name


def by_fault(case: Case, most: int) -> Advice:
    """`most` is how many examples a list may hold."""
    return _BY_FAULT[case.typical.fault](case, most)


def _ways(case: Case, most: int) -> str:
    """What worked in its place: small changes if there were any, else other commands."""
    small = [fix for fix in case.fixes if fix.remedy is Remedy.ARGUMENTS]
    # What follows a refused option is often the next job, unless sessions agree on it.
    least = 2 if case.typical.fault is Fault.OPTION else 1
    others = [
        c.fix for c in case.cures if c.fix.remedy is Remedy.REPLACEMENT and c.sessions >= least
    ]
    ways = (small or others)[: min(most, 2)]
    return " or ".join(f"`{fix.form}`{in_folder(fix)}" for fix in ways)


def _instead(case: Case, most: int) -> str:
    return f" Use {ways} instead." if (ways := _ways(case, most)) else ""


def _option(case: Case, most: int) -> Advice:
    failure, fix = case.typical, case.fix
    title = f"`{failure.head}` has no `{failure.culprit}`"
    flags = listed((one.culprit for one in case.failures), most + 1)
    if fix and fix.new == "--":
        return Advice(title, f"Put `--` before {flags}, as in `{fix.form}`.")
    if fix and fix.new == failure.culprit:
        return Advice(title, f"Put `{fix.new}` before the subcommand, as in `{fix.form}`.")
    answerers = {one.detail for one in case.failures if one.fault is Fault.OPTION}
    if failure.detail and len(answerers) == 1:
        reason = f"here it runs as `{failure.detail}`, which has no such option"
    elif failure.program in VIEWERS:
        reason = "the version here has no such option"
    else:
        reason = "there are no such options" if " or " in flags else "there is no such option"
    rule = f"Do not pass {flags} to {heads(case, most)}: {reason}.{_instead(case, most)}"
    return Advice(title, rule)


def _subcommand(case: Case, most: int) -> Advice:
    forms = listed((one.form for one in case.failures), most)
    title, verb = f"There is no `{case.typical.form}`", "do" if " or " in forms else "does"
    if case.typical.culprit == ANY_FILE:
        head = case.typical.head
        rule = f"Do not give `{head}` a file, which it takes for a command.{_instead(case, most)}"
        return Advice(f"`{head}` takes no file", rule)
    if ways := _ways(case, most):
        return Advice(title, f"Run {ways}, not {forms}, which {verb} not exist here.")
    return Advice(title, f"Do not run {forms}, which {verb} not exist here.")


def _program(case: Case, most: int) -> Advice:
    program = case.typical.culprit
    state = "does not exist" if "/" in program else "is not installed"
    rule = f"Do not call `{program}`: it {state} here.{_instead(case, most)}"
    return Advice(f"`{case.typical.program}` {state}", rule)


def _arity(case: Case, _most: int) -> Advice:
    failure, head = case.typical, case.typical.head
    if case.fix and case.fix.new == "--":
        rule = f"Give `{head}` a single name or filter, and put any others after `--`."
    elif case.fix and case.fix.new:
        rule = f"Run `{case.fix.form} ...`: `{head}` takes no further positional argument."
    elif "/" in failure.culprit and failure.program != "git":
        rule = f"Do not pass file paths to `{head}`, which takes none: filter its output instead."
    else:
        rule = f"Give `{head}` only one argument at a time: it rejects a second name or filter."
    return Advice(f"Too many arguments for `{head}`", rule)


def _route(case: Case, _most: int) -> Advice:
    wrong, right = case.typical.culprit.split("/"), case.fixes[0].new.split("/")
    # Show the wrong route from where it leaves the right one, or from its first id.
    parting = (i for i, part in enumerate(wrong) if "<" in part or right[i : i + 1] != [part])
    start = next(parting, 0) - 1
    shown = "/".join(["...", *wrong[start:]] if start > 2 else wrong)
    is_a_list = wrong[-1].startswith("<") and wrong[-1] not in right
    picking = " and pick by id" if is_a_list and case.typical.detail == "fetch" else ""
    rule = f"Call {_ways(case, 1)}{picking}, not `{shown}`, which gives 404."
    return Advice(f"No route `{general.clipped(shown, 50)}`", rule)


def _ignored(case: Case, _most: int) -> Advice:
    path = case.typical.culprit
    return Advice(f"`{path}` is gitignored", f"Leave `{path}` out of `git add`: it is gitignored.")


def _protected(case: Case, _most: int) -> Advice:
    branch = case.typical.culprit
    rule = f"Do not push to `{branch}`, which is protected: push a branch and open a pull request."
    return Advice(f"`{branch}` is protected", rule)


def _message(case: Case, most: int) -> Advice:
    demands = (general.gist(one.error).strip("✖ .").partition(" [")[0] for one in case.failures)
    prefix = commonest(one.fix.new for one in case.failures if one.fix)[0]
    example = f", as in `{prefix}...`" if prefix else ""
    return Advice(
        "The format of commit messages",
        f"Write commit messages in the format that the hook checks{example}:"
        f" {'; '.join(commonest(demands)[:most])}.",
    )


def _denied(case: Case, _most: int) -> Advice:
    form = case.typical.form
    rule = f"Leave `{form}` out of commands: a permission rule denies it."
    return Advice(f"`{form}` is denied", rule)


def _blocked(case: Case, _most: int) -> Advice:
    form, reason = case.typical.form, case.typical.detail
    return Advice(f"A hook blocks `{form}`", f'Heed the hook that blocks `{form}`: "{reason}"')


def _drift(case: Case, most: int) -> Advice:
    return by_remedy(case, Fix(Remedy.FOLDER, new="."), most)


def _quirk(case: Case, most: int) -> Advice:
    failure = case.typical
    quirk = QUIRKS[failure.detail]
    example = commonest(map(_quoted, case.failures))[0]
    rule = quirk.rule.format(
        heads=heads(case, most),
        culprit=failure.culprit,
        example=f", as in `{example}`" if example else "",
    )
    if not all(one.culprit for one in case.failures) and failure.detail == "glob":
        rule += " Look for files with `find`."
    return Advice(quirk.title, rule)


def _quoted(failure: Failure) -> str:
    """The word that was meant literally, quoted as it should be."""
    culprit = failure.culprit.replace("$TMPDIR", "")
    if option := re.match(r"(--?[\w-]+=)(.*)", culprit):
        return f"{failure.head} {option[1]}'{option[2]}'"
    if query := re.search(r"\?\w+=", failure.error):
        return f"{failure.head} '...{query[0]}...'"
    if part := re.search(r"[^/]*[\[($*][^/]*", culprit):
        before, _, after = culprit.partition(part[0])
        return f"'{'.../' if before else ''}{part[0]}{'/...' if after else ''}'"
    return ""


_BY_FAULT: dict[Fault, Callable[[Case, int], Advice]] = {
    Fault.OPTION: _option,
    Fault.SUBCOMMAND: _subcommand,
    Fault.PROGRAM: _program,
    Fault.ARITY: _arity,
    Fault.NAME: missing_name,
    Fault.ROUTE: _route,
    Fault.IGNORED: _ignored,
    Fault.DENIED: _denied,
    Fault.BLOCKED: _blocked,
    Fault.PROTECTED: _protected,
    Fault.MESSAGE: _message,
    Fault.QUIRK: _quirk,
    Fault.DRIFT: _drift,
}
