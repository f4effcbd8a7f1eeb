"""Gather failures into cases: first by what went wrong, then by the fact that they teach."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ...text.command import SCRIPT, is_flag, name_of
from ..containment import each_that_works
from . import general
from .cases import Case, Incident, remedy_key
from .intent import purpose_of
from .notes import UNEXPLAINED, CommandNote, Failure, Fault, Fix, Remedy
from .phrases import blocked_needs
from .values import names_in

_DISTINCTIVE = 30  # characters of an error
_BUILT = re.compile(r"\b(dist|build|out)/")
_BLOCKED = re.compile(r"(?i)not permitted|read-only file")
_OF_THE_SETTING = (Remedy.SANDBOX, Remedy.LAUNCHER, Remedy.VARIABLE, Remedy.FOLDER, Remedy.STEP)


def by_cause(notes: Iterable[CommandNote]) -> list[Case]:
    groups = defaultdict(list)
    incidents = (Incident(note, note.failure) for note in notes if note.failure)
    for cause, incident in each_that_works(lambda one: (_cause(one.failure), one), incidents):
        groups[cause].append(incident)
    return [Case(cause, incidents) for cause, incidents in groups.items()]


def by_fact(cases: Iterable[Case]) -> list[Case]:
    """Join each case to the first that teaches one of its facts, and keep that one's key."""
    groups: dict[str, list[Case]] = defaultdict(list)
    owners: dict[str, str] = {}
    taught = each_that_works(lambda case: (case, list(_facts(case))), cases)
    for case, facts in sorted(taught, key=lambda pair: _awaits_explanation(pair[0])):
        key = next((owners[fact] for fact in facts if fact in owners), facts[0])
        groups[key].append(case)
        for fact in facts if not _awaits_explanation(case) else facts[:1]:
            owners.setdefault(fact, key)
    return [_merged(key, group) for key, group in groups.items()]


def is_off_the_list(failure: Failure) -> bool:
    """Where an option takes its values from a list, every wrong one is the same mistake."""
    is_listed = re.search(r"(?i)field|expected|one of|possible val|valid val|choose", failure.error)
    return failure.fault is Fault.NAME and bool(failure.detail and is_listed)


def _awaits_explanation(case: Case) -> bool:
    # A bare usage text may be the way that one subcommand refuses an option.
    is_usage = case.typical.fault is Fault.USAGE and bool(case.typical.culprit)
    return is_usage or (case.fix is None and case.typical.fault in UNEXPLAINED)


def _merged(key: str, cases: list[Case]) -> Case:
    incidents = [incident for case in cases for incident in case.incidents]
    incidents.sort(key=lambda incident: incident.note.at)
    commands = (one.fix.form if one.fix else one.head for _, one in incidents)
    if len(set(map(_script_in, commands)) - {""}) > 1:
        incidents = [Incident(note, _for_any_script(failure)) for note, failure in incidents]
    return Case(key, incidents, next((case.borrowed for case in cases if case.borrowed), None))


def _script_in(command: str) -> str:
    return next(filter(SCRIPT.match, command.split()[1:]), "")


def _for_any_script(failure: Failure) -> Failure:
    """Where several scripts met one fault, the lesson is about what runs them."""

    def runner(command: str) -> str:
        script = _script_in(command)
        return command.partition(f" {script}")[0] if script else command

    if fix := failure.fix:
        fix = replace(fix, form=runner(fix.form), old=runner(fix.old))
    return replace(failure, head=runner(failure.head), form=runner(failure.form), fix=fix)


def _signature(failure: Failure) -> str:
    return general.signature(failure.error, places=failure.fault is not Fault.OTHER)


def _cause(failure: Failure) -> str:
    fault, program, culprit, fix = failure.fault, failure.program, failure.culprit, failure.fix
    if fix and fix.remedy is Remedy.VALUE and fault is not Fault.NAME:
        return f"{Fault.NAME}:{program} {fix.old}"
    match fault:
        case Fault.OPTION | Fault.SUBCOMMAND:
            about = f"{program} {culprit}"
        case Fault.PROGRAM:
            about = program
        case Fault.ARITY:
            about = failure.head
        case Fault.NAME:
            about = f"{program} {failure.detail if is_off_the_list(failure) else name_of(culprit)}"
        case Fault.ROUTE:
            resource = re.findall(r"(\w+)/<", culprit)[-1:] or [culprit]
            about = f"{failure.head} {failure.detail} {resource[0]}"
        case Fault.IGNORED | Fault.PROTECTED:
            about = culprit
        case Fault.QUIRK:
            about = failure.detail
        case Fault.DENIED:
            about = failure.form
        case Fault.BLOCKED:
            about = general.signature(failure.detail, places=False)[:40]
        case Fault.DRIFT | Fault.MESSAGE:
            about = ""
        case Fault.USAGE:
            about = f"{failure.head} {culprit}"
        case Fault.SETUP:
            about = f"{program} {_signature(failure)}"
        case _:
            about = f"{failure.head} {_signature(failure)}"
    return f"{fault}:{about}"


def _facts(case: Case) -> Iterator[str]:
    """Names for what a case teaches. The first is its key, unless it joins another."""
    failure, fix = case.typical, case.fix
    if failure.fault is Fault.DRIFT:
        yield f"{Remedy.FOLDER}:."
    elif fix:
        yield from _facts_of_the_fix(case, fix)
    yield case.key
    if failure.fault is Fault.OPTION:
        # One option under any launcher, and all the options that one command lacks.
        for one in case.failures:
            yield f"{Fault.OPTION}:{name_of(one.head.split()[-1])} {one.culprit}"
            yield f"options:{one.head}"
    elif failure.fault is Fault.SUBCOMMAND and (purpose := purpose_of(failure.culprit)):
        if not fix or fix.remedy is not Remedy.FOLDER:
            yield f"how to:{purpose}"
    elif _awaits_explanation(case):
        yield from _likely_explanations(failure)


def _facts_of_the_fix(case: Case, fix: Fix) -> Iterator[str]:
    """A fix can be a fact about the project, whichever command ran into it."""
    failure, key = case.typical, remedy_key(fix)
    is_unexplained = failure.fault in UNEXPLAINED
    match fix.remedy:
        case Remedy.SANDBOX:
            yield f"{key}{failure.program}"
            yield from (key + need for need in blocked_needs(case.failures) if "network" in need)
        case Remedy.LAUNCHER if failure.fault is Fault.PROGRAM:
            # A project that needs a launcher often has several that will do.
            yield key
            yield from (k for k in map(remedy_key, case.fixes) if k.startswith(Remedy.LAUNCHER))
        case Remedy.FOLDER if fix.new != ".":
            yield from (key, f"folders:{failure.head}")
        case Remedy.VARIABLE if _BLOCKED.search(failure.error):
            yield from (key, f"{Remedy.SANDBOX}:{failure.program}")
        case Remedy.LAUNCHER | Remedy.VARIABLE | Remedy.FOLDER | Remedy.STEP:
            yield key
        case Remedy.ARGUMENTS if is_unexplained or failure.fault is Fault.SUBCOMMAND:
            yield f"{key} {failure.program}"
            yield from (f"needs:{failure.head} {flag}" for flag in filter(is_flag, fix.new.split()))
        case Remedy.VALUE if fix.form != failure.head and not is_off_the_list(failure):
            # Wrong guesses differ; the right value of an option does not.
            if fix.new:
                yield f"{key} {failure.program}"
            if failure.fault is Fault.SETUP:
                yield _guess(failure)
        case Remedy.REPLACEMENT if failure.fault in (Fault.SETUP, Fault.SUBCOMMAND) or (
            is_unexplained and fix.new
        ):
            yield f"{key} for {failure.program}"
        case Remedy.REPLACEMENT if is_unexplained and not fix.form.startswith(failure.head):
            # The wrong tool for a job complains about another file each time.
            yield f"{key} for {failure.head}"
    if failure.fault is Fault.SETUP and fix.remedy in _OF_THE_SETTING:
        yield f"error:{_signature(failure)}"
    yield from _same_error(failure)


def _guess(failure: Failure) -> str:
    return f"guess:{failure.program} {general.signature(failure.error, places=False)}"


def _same_error(failure: Failure) -> Iterator[str]:
    """One program's distinctive error is one lesson, whichever subcommand met it."""
    signature = general.signature(failure.error, places=True)
    is_whole = "_" not in signature.split()  # no name was masked
    if failure.fault is Fault.OTHER and len(signature) > _DISTINCTIVE and is_whole:
        yield f"error:{failure.program} {signature}"


def _likely_explanations(failure: Failure) -> Iterator[str]:
    """The facts that would explain a failure which nobody fixed, if another case teaches them."""
    if failure.fault is Fault.USAGE:
        yield f"{Fault.OPTION}:{failure.program} {failure.culprit}"
    yield from (f"{Fault.NAME}:{failure.program} {name}" for name in names_in(failure.error))
    yield from _same_error(failure)
    if failure.fault is not Fault.SETUP:
        return
    yield f"error:{_signature(failure)}"
    yield _guess(failure)
    if _BLOCKED.search(failure.error):
        yield f"{Remedy.SANDBOX}:{failure.program}"
    if _BUILT.search(failure.error):
        yield f"{Remedy.STEP}:build"
    for path in re.findall(r"[\w.-]+(?:/[\w.-]+)+", failure.error):
        parts = path.split("/")
        yield from (f"{Remedy.STEP}:rm {'/'.join(parts[:depth])}" for depth in (1, 2, 3))
