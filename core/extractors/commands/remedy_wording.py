"""Titles and rules for failures that are explained by the change that cured them."""

from itertools import takewhile

from ...text.command import VIEWERS, head_of, is_flag, name_of
from . import general
from .cases import Case, commonest
from .grouping import is_off_the_list
from .notes import Failure, Fault, Fix, Remedy
from .phrases import Advice, blocked_needs, heads, in_folder, known_error, listed, scope
from .steps import installs_one_package, is_known_step, step_purpose

_LONGEST_TITLE = 56
_WHEN = {
    "install": "In a fresh checkout or worktree, run",
    "build": "After pulling or editing, run",
}


def by_remedy(case: Case, fix: Fix, most: int) -> Advice:
    """`most` is how many examples a list may hold."""
    return _BY_REMEDY.get(fix.remedy, _other_form)(case, fix, most)


def _sandbox(case: Case, _fix: Fix, most: int) -> Advice:
    failures = case.failures
    found = {failure.head: failure.program for failure in failures}
    programs = list(found.values())
    # Name each program once before any twice, and one with many subcommands by itself.
    names = [p if programs.count(p) > 4 else head for head, p in found.items()]
    first = [names[programs.index(program)] for program in dict.fromkeys(programs)]
    commands = listed(dict.fromkeys([*first, *commonest(names)]), 2 * most, "and")
    needs = " and ".join(blocked_needs(failures)[:2]) or "it"
    rule = f"Run {commands} outside the sandbox, which blocks {needs}."
    for other in case.fixes[1:2] if most > 1 else ():
        if other.remedy is Remedy.VARIABLE:
            rule += f" Setting `{other.new}` also works."
    return Advice(f"The sandbox blocks `{case.typical.program}`", rule, leaves_sandbox=True)


def _variable(case: Case, fix: Fix, most: int) -> Advice:
    name, _, value = fix.new.partition("=")
    commands = heads(case, most, "and")
    if not value.partition(" ")[0]:
        rule = f"Unset `{name}` for {commands}, as in `env -u {name} {fix.form}`."
        return Advice(f"Unset `{name}`", rule)
    rule = f"Set `{fix.new}` when running {commands}."
    # Options that came with it each time may be the real cure.
    forms = {one.fix.form for one in case.cures[0].failures if one.fix} if case.cures else set()
    extras = set(fix.form.split()) - set(case.typical.head.split())
    if len(forms) == 1 and any(map(is_flag, extras)):
        rule = f"{rule[:-1]}, as in `{fix.new} {fix.form}`."
    if leaves_sandbox := any(other.remedy is Remedy.SANDBOX for other in case.fixes):
        rule += " Running outside the sandbox also works."
    return Advice(f"Set `{name}` for `{case.typical.program}`", rule, leaves_sandbox)


def _launcher(case: Case, fix: Fix, most: int) -> Advice:
    failure = case.typical
    if failure.fault is Fault.PROGRAM and not fix.new:
        wrapper = fix.old.split()[0]
        rule = f"Run commands without `{wrapper}` in front: it is not installed."
        return Advice(f"`{wrapper}` is not installed", rule)
    right, wrong = _pair(failure, fix)
    # One way for each program that needs a launcher.
    pairs = {wrong.split()[0]: (right, wrong)}
    for one in case.cures[0].failures if case.cures and "/" not in wrong else ():
        if one.fix and one.fix.remedy is Remedy.LAUNCHER:
            pair = _pair(one, one.fix)
            pairs.setdefault(pair[1].split()[0], pair)
    rights, wrongs = zip(*list(pairs.values())[:most], strict=True)
    rule = f"Run {listed(rights, most, 'and')}{in_folder(fix)}"
    for other, _, sessions in case.cures[1:2] if most > 1 else ():
        is_usual = 4 * sessions >= case.times_cured and other.remedy is not Remedy.OMISSION
        if is_usual and other.remedy is Remedy.STEP:
            rule += f" (or `{other.new}` first)"
        elif is_usual and other.form not in ("", *rights, failure.head):
            rule += f" (or `{other.form}`{in_folder(other)})"
    rule += f", not {listed(wrongs, most)}{_why_not(case, fix, wrong) if len(wrongs) == 1 else ''}."
    is_a_path = "/" in right[2:].partition(" ")[0]
    return Advice(f"Where `{failure.program}` is" if is_a_path else _contrast(right, wrong), rule)


def _pair(failure: Failure, fix: Fix) -> tuple[str, str]:
    """The command as it worked, and as it failed."""
    task = fix.form.removeprefix(fix.new).strip()
    option = failure.culprit if failure.fault is Fault.OPTION else ""
    return f"{fix.form} {option}".strip(), " ".join(filter(None, (fix.old, task, option)))


def _why_not(case: Case, fix: Fix, wrong: str) -> str:
    failure = case.typical
    match failure.fault:
        case Fault.PROGRAM if "denied" in failure.error.lower():
            return ", which is not executable"
        case Fault.PROGRAM if "/" in failure.culprit:
            return ", which does not exist"
        case Fault.PROGRAM if wrong == failure.program:
            return ", which is not on the PATH"
        case Fault.PROGRAM:
            return f": `{failure.program}` is not on the PATH"
        case Fault.SUBCOMMAND if not fix.new:
            return f": `{failure.program}` has no `{failure.culprit}` subcommand"
        case Fault.SUBCOMMAND:
            return ", which does not exist here"
        case Fault.BLOCKED:
            return ", which a hook blocks"
    return ""


def _folder(case: Case, fix: Fix, most: int) -> Advice:
    commands = heads(case, min(most, 2), "and")
    if fix.new == ".":
        examples = "commands" if commands == "`cd`" else f"commands such as {commands}"
        return Advice(
            "Run from the repository root",
            f"Run {examples} from the repository root, or `cd` by absolute path first:"
            " the shell stays in the folder of the last `cd`.",
        )
    folders = [f"{one.new}/" for one in case.fixes if one.remedy is fix.remedy and one.new != "."]
    rule = f"Run {commands} from {listed(folders, most)}, not from the repository root."
    return Advice(f"Run from `{fix.new}/`", rule)


def _step(case: Case, fix: Fix, most: int) -> Advice:
    commands, purpose = heads(case, min(most, 2)), step_purpose(fix.new)
    if fix.new.startswith("rm "):
        path = fix.new[3:]
        # Of a folder, only what an earlier run had left was removed.
        what = f"a stale `{path}`" if "." in path[-6:] else f"stale leftovers in `{path}/`"
        rule = f"Delete {what} before running {commands}, or it fails."
        return Advice(f"Leftovers in `{path}`", rule)
    if purpose == "format":
        rule = f"Run `{fix.new}` after editing, before {heads(case, 1)}."
    else:
        is_special = installs_one_package(fix.new) or fix.new.count("&&") > fix.new.count("cd ")
        start = "Run" if is_special else _WHEN.get(purpose, "Run")
        rule = f"{start} `{fix.new}` before {commands}."
        # A repair is not wanted every time, so without its error the rule would be false.
        if not is_known_step(fix.new) and (error := known_error(case)):
            rule = f"When {heads(case, 1)} reports {error}, run `{fix.new}` and try again."
    named = next(part for part in fix.new.split(" && ") if part.split()[:1] != ["cd"])
    return Advice(f"`{_start(named)}` comes first", rule)


def _value(case: Case, fix: Fix, most: int) -> Advice:
    failure = case.typical
    fixes = [one.fix for one in case.failures if one.fix and one.fix.remedy is fix.remedy]
    if is_off_the_list(failure) or not fix.new:
        return missing_name(case, most)
    # The fullest form of the right value, with the command that took it.
    fullest = max((one for one in fixes if one.new.startswith(fix.new)), key=lambda f: len(f.new))
    olds = commonest(one.old for one in fixes)
    is_guessed = len({name_of(old) for old in olds}) > 2
    wrong = f"a guess such as `{olds[0]}`" if is_guessed else listed(olds, min(most, 2))
    slot = fullest.form.split()[-1]
    right = f"{slot} {fullest.new}" if is_flag(slot) else fullest.new
    command = failure.head if len({one.head for one in case.failures}) == 1 else failure.program
    rule = f"With `{command}`, use `{right}`, not {wrong}."
    return Advice(f"`{general.clipped(right, 40)}` for `{command}`", rule)


def missing_name(case: Case, most: int) -> Advice:
    failure, fix = case.typical, case.fix
    name = failure.culprit or (fix.old if fix else "")
    title = f"No `{name}` for `{failure.head}`"
    instead = f" Use `{fix.form}` instead." if fix and fix.remedy is Remedy.REPLACEMENT else ""
    if is_off_the_list(failure) and "field" not in failure.error.lower():
        said = general.clipped(general.gist(failure.error), 120).replace('"', "'")
        command = f"{failure.head} {failure.detail}"
        return Advice(title, f'Give `{command}` only the values that it accepts: "{said}".')
    if is_off_the_list(failure):
        names = listed((one.culprit for one in case.failures), most)
        is_one_command = len({one.head for one in case.failures}) == 1
        command = f"{failure.head if is_one_command else f'{failure.program} ...'} {failure.detail}"
        rule = f"Do not ask `{command}` for {names}: there is no such field here."
        if fix and fix.remedy is Remedy.VALUE and fix.new and is_one_command:
            rule += f" It does have {listed(fix.new.split(','), most, 'and')}."
        return Advice(f"Fields that `{failure.program} {failure.detail}` lacks", rule + instead)
    own = f"{failure.head} {failure.detail}".strip()
    command = fix.form if fix and not (failure.detail or instead) else own
    return Advice(title, f"Do not pass `{name}` to `{command}`, which does not accept it.{instead}")


def _quoting(case: Case, _fix: Fix, most: int) -> Advice:
    rule = f"Quote the arguments of {heads(case, most, 'and')}."
    return Advice(f"Quoting for `{case.typical.head}`", rule)


def _advice(case: Case, fix: Fix, _most: int) -> Advice:
    head, error = case.typical.head, general.quotable(case.typical.error)
    rule = f"Pass `{fix.new}` to `{head}`, or reword its arguments, to avoid `{error}`."
    return Advice(f"`{head}` may need `{fix.new}`", rule)


def _other_form(case: Case, fix: Fix, most: int) -> Advice:
    failure = case.typical
    if fix.remedy is Remedy.ARGUMENTS and not fix.new:
        rule = f"Run `{fix.form}` without `{fix.old}`."
        return Advice(f"No `{fix.old}` for `{failure.head}`", rule)
    if fix.remedy is Remedy.REPLACEMENT:
        forms = [one.form for one in case.fixes if one.remedy is fix.remedy]
        right = listed(forms, 2 if most > 2 and not (fix.folder or fix.new) else 1) + in_folder(fix)
        wrong = f"`{fix.old or failure.form}`"
    else:
        right, wrong = f"`{fix.form}`", f"{'' if fix.old else 'plain '}`{failure.form}`"
    is_rewritten = fix.remedy is Remedy.REPLACEMENT and fix.new
    start = f"For `{path}`, run" if (path := scope(case)) and not is_rewritten else "Run"
    rule = f"{start} {right}, not {wrong}."
    if failure.program in VIEWERS and fix.remedy is Remedy.ARGUMENTS:
        # Most searches need no such option, so without its error the rule would be false.
        rule = f"When {wrong} fails with `{general.quotable(failure.error)}`, run {right}."
    is_replaced = fix.remedy is Remedy.REPLACEMENT and fix.old
    return Advice(_contrast(fix.form, fix.old if is_replaced else failure.form), rule)


def _contrast(right: str, wrong: str) -> str:
    """A title that shows where two commands part."""
    good, bad = right.split(), wrong.split()
    head = head_of(bad or good)
    news = [word for word in good if word not in bad]
    if good[: len(head)] == head and news:
        return f"`{' '.join(head)}` needs `{general.clipped(news[0], 30)}`"
    if _start(right) == _start(wrong):
        return f"How to run `{' '.join(head)}`"
    title = f"`{_start(right)}`, not `{_start(wrong)}`"
    return title if len(title) <= _LONGEST_TITLE else f"Use `{_start(right)}`"


def _start(command: str) -> str:
    """Enough of a command for a title."""
    program, *rest = command.split()[:4] or [""]
    shown = takewhile(lambda word: len(word) < 20 and not word.endswith("..."), rest)
    return " ".join([program, *shown])


_BY_REMEDY = {
    Remedy.SANDBOX: _sandbox,
    Remedy.VARIABLE: _variable,
    Remedy.LAUNCHER: _launcher,
    Remedy.FOLDER: _folder,
    Remedy.STEP: _step,
    Remedy.VALUE: _value,
    Remedy.QUOTING: _quoting,
    Remedy.ADVICE: _advice,
}
