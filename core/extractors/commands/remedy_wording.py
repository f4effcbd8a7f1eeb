"""Titles and rules for failures that are explained by the change that cured them."""

from . import general
from .cases import Case
from .notes import Failure, Fault, Fix, Remedy
from .phrases import heads, known_error, listed, otherwise, scope
from .steps import step_purpose


def by_remedy(case: Case, most: int) -> tuple[str, str]:
    failure, fix = case.typical, case.fix or Fix(Remedy.FOLDER, new=".")
    commands = heads(case, most, "and")
    match fix.remedy:
        case Remedy.SANDBOX:
            rule = f"Run {heads(case, most + 1, 'and')} outside the sandbox, which blocks {_blocked(case)}."
            return f"`{failure.program}` needs to leave the sandbox", rule + _alternative(
                case, most
            )
        case Remedy.LAUNCHER:
            return _launcher(case, fix, most)
        case Remedy.VARIABLE:
            name, _, value = fix.new.partition("=")
            if not value:
                return (
                    f"Unset `{name}`",
                    f"Unset `{name}` for {commands}, as in `env -u {name} {fix.form}`.",
                )
            rule = f"Set `{fix.new}` when running {commands}{otherwise(case)}."
            return f"Set `{name}`", rule + _alternative(case, most)
        case Remedy.FOLDER:
            return _folder(case, fix, most)
        case Remedy.STEP:
            return _step(case, fix, most)
        case Remedy.VALUE:
            return (
                f"`{fix.new}`, not `{fix.old}`",
                f"Use `{fix.new}`, not `{fix.old}`, with {commands}.",
            )
        case Remedy.QUOTING:
            return (
                f"Quoting for `{failure.head}`",
                f"Quote the arguments of {commands}{otherwise(case)}.",
            )
    if fix.remedy is Remedy.ARGUMENTS and not fix.new:
        return (
            f"No `{fix.old}` for `{failure.head}`",
            f"Run `{fix.form}` without `{fix.old}`{otherwise(case)}.",
        )
    ways = listed(
        (one.form for one in case.fixes if one.remedy is fix.remedy),
        2 if most == 3 and fix.remedy is Remedy.REPLACEMENT else 1,
    )
    wrong = (
        f"plain `{failure.form}`"
        if fix.remedy is Remedy.ARGUMENTS and not fix.old
        else f"`{failure.form}`"
    )
    start = f"For `{path}`, run" if (path := scope(case)) else "Run"
    return f"Use `{_title(fix)}`", f"{start} {ways}, not {wrong}{_which_fails(case, most)}."


def _which_fails(case: Case, most: int) -> str:
    error = known_error(case) if most > 1 else ""
    return f", which fails with {error}" if error else ", which fails here"


def _title(fix: Fix) -> str:
    return " ".join(word for word in fix.form.split()[:4] if "/" not in word[2:])


def _blocked(case: Case) -> str:
    errors = " ".join(failure.error for failure in case.failures).lower()
    needs = {
        "the network": ("remote", "host", "connect", "https:", "resolve", "network"),
        "the cache": ("cache",),
        "local ports": ("listen", "bind"),
        "writes to `.git`": (".git/",),
    }
    found = [need for need, signs in needs.items() if any(sign in errors for sign in signs)]
    return " and ".join(found[:2]) or "it"


def _alternative(case: Case, most: int) -> str:
    """Another way round the same obstacle, which other sessions took."""
    for other in case.fixes[1:2] if most > 1 else ():
        if other.remedy is Remedy.VARIABLE and case.fixes[0].remedy is Remedy.SANDBOX:
            return f" Setting `{other.new}` also works."
        if other.remedy is Remedy.SANDBOX:
            return " Running outside the sandbox also works."
    return ""


def _wrong_form(failure: Failure, fix: Fix) -> str:
    task = fix.form.removeprefix(fix.new).strip()
    option = failure.culprit if failure.fault is Fault.OPTION else ""
    return " ".join(filter(None, (fix.old, task, option)))


def _launcher(case: Case, fix: Fix, most: int) -> tuple[str, str]:
    failure = case.typical
    wrong = _wrong_form(failure, fix)
    if failure.fault is Fault.PROGRAM and not fix.new:
        wrapper = fix.old.split()[0]
        return (
            f"`{wrapper}` is not installed",
            f"Run commands without `{wrapper}` in front: it is not installed.",
        )
    right = f"{fix.form} {failure.culprit}" if failure.fault is Fault.OPTION else fix.form
    # One way for each other program that needs a launcher, then other ways for this one.
    pairs = {wrong.split()[0]: (right, wrong)}
    for one in case.failures:
        if one.fix and one.fix.remedy is Remedy.LAUNCHER:
            other = _wrong_form(one, one.fix)
            pairs.setdefault(other.split()[0], (one.fix.form, other))
    rights, wrongs = ([pair[side] for pair in pairs.values()][:most] for side in (0, 1))
    others = [
        one.form
        for one in case.fixes
        if one.remedy is Remedy.LAUNCHER and not any(r.startswith(one.new) for r in rights)
    ]
    aside = (
        f" (or `{others[0]}`)"
        if others and most > 1 and failure.fault is not Fault.SUBCOMMAND
        else ""
    )
    if len(set(rights)) == 1 and "/" in wrong:
        wrongs = wrongs[:1]
    rule = f"Run {listed(rights, most, 'and')}{aside}, not {listed(wrongs, most)}"
    rule += _why_not(case, wrong, most) if len(wrongs) == 1 else ""
    return f"Use `{general.clipped(right, 50)}`" if "/" not in right[
        2:
    ] else f"Where `{failure.program}` is", f"{rule}."


def _why_not(case: Case, wrong: str, most: int) -> str:
    failure = case.typical
    if failure.fault is Fault.PROGRAM and "denied" in failure.error.lower():
        return ", which is not executable"
    if failure.fault is Fault.PROGRAM and "/" in failure.culprit:
        return ", which does not exist"
    if failure.fault is Fault.PROGRAM:
        return f"{', which' if wrong == failure.program else f': `{failure.program}`'} is not on the PATH"
    if failure.fault is Fault.SUBCOMMAND and case.fix and not case.fix.new:
        return f": `{failure.program}` has no `{failure.culprit}` subcommand"
    return ", which a hook blocks" if failure.fault is Fault.BLOCKED else _which_fails(case, most)


def _folder(case: Case, fix: Fix, most: int) -> tuple[str, str]:
    commands = heads(case, min(most, 2), "and")
    if fix.new == ".":
        examples = "commands" if commands == "`cd`" else f"commands such as {commands}"
        return (
            "Run from the repository root",
            f"Run {examples} from the repository root, or `cd` by absolute path first: a `cd` lasts into later calls.",
        )
    folders = [
        f"{one.new}/" for one in case.fixes if one.remedy is Remedy.FOLDER and one.new != "."
    ]
    place = listed(folders, most)
    return (
        f"Run from `{fix.new}/`",
        f"Run {commands} from {place}, not from the repository root: `cd` there first.",
    )


def _step(case: Case, fix: Fix, most: int) -> tuple[str, str]:
    commands = heads(case, min(most, 2))
    if fix.new.startswith("rm "):
        path = fix.new[3:]
        return (
            f"Leftovers in `{path}`",
            f"Delete stale `{path}` before running {commands}: what is left there makes it fail.",
        )
    if step_purpose(fix.new) == "format":
        return (
            f"`{fix.new}` comes first",
            f"Run `{fix.new}` after editing, before {heads(case, 1)}.",
        )
    when = {
        "install": "In a fresh checkout or worktree, run",
        "build": "After pulling or editing, run",
    }
    rule = (
        f"{when.get(step_purpose(fix.new), 'Run')} `{fix.new}` before {commands}{otherwise(case)}."
    )
    return f"`{general.clipped(fix.new, 40)}` comes first", rule
