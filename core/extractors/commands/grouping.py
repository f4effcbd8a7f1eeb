"""Gather failures into cases: first by what went wrong, then by the change that cures it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from . import general
from .anatomy import name_of
from .cases import Case, Incident, remedy_key
from .notes import UNEXPLAINED, CommandNote, Failure, Fault, Remedy

_BUILT = re.compile(r"\b(dist|build|out)/")
_BLOCKED = re.compile(r"not permitted|read-only file")
_OF_THE_SETTING = (Remedy.SANDBOX, Remedy.LAUNCHER, Remedy.VARIABLE, Remedy.FOLDER, Remedy.STEP)


def by_cause(notes: Iterable[CommandNote]) -> list[Case]:
    groups = defaultdict(list)
    for note in notes:
        if note.failure:
            groups[_cause(note.failure)].append(Incident(note, note.failure))
    return [Case(cause, incidents) for cause, incidents in groups.items()]


def by_fact(cases: Iterable[Case]) -> list[Case]:
    """Join each case to the first that teaches one of its facts. Cases with a fix come first."""
    groups: dict[str, list[Case]] = {}
    owners: dict[str, str] = {}
    for case in sorted(cases, key=_precedence):
        facts = list(_facts(case))
        key = next((owners[fact] for fact in facts if fact in owners), facts[0])
        groups.setdefault(key, []).append(case)
        for fact in facts:
            owners.setdefault(fact, key)
    return [_merged(key, group) for key, group in groups.items()]


def _precedence(case: Case) -> bool:
    return case.typical.fault is Fault.USAGE or (
        case.fix is None and case.typical.fault in UNEXPLAINED
    )


def _merged(key: str, cases: list[Case]) -> Case:
    incidents = sorted(
        (one for case in cases for one in case.incidents), key=lambda one: one.note.at
    )
    return Case(key, incidents, next((case.borrowed for case in cases if case.borrowed), None))


def _cause(failure: Failure) -> str:
    fault, program, culprit, fix = failure.fault, failure.program, failure.culprit, failure.fix
    if fix and fix.remedy is Remedy.VALUE:
        return f"{Remedy.VALUE}:{program} {fix.old}"
    match fault:
        case Fault.OPTION | Fault.SUBCOMMAND:
            about = f"{program} {culprit}"
        case Fault.PROGRAM:
            about = program
        case Fault.ARITY:
            about = failure.head
        case Fault.NAME:
            about = f"{program} {failure.detail if is_about_a_field(failure) else name_of(culprit)}"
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
            about = f"{program} {failure.signature}"
        case _:
            about = f"{failure.head} {failure.signature}"
    return f"{fault}:{about}"


def is_about_a_field(failure: Failure) -> bool:
    """Every wrong field of one option is the same mistake."""
    return bool(failure.detail) and "field" in failure.error.lower()


def _facts(case: Case) -> Iterator[str]:
    """Names for what a case teaches. The first is its key, unless it joins another."""
    failure, fix = case.typical, case.fix
    fault = failure.fault
    if fault is Fault.DRIFT:
        yield f"{Remedy.FOLDER}:."
    elif fix and fix.remedy in _OF_THE_SETTING:
        yield from _facts_of_the_setting(case)
    elif fix and fix.remedy is Remedy.ARGUMENTS and fault in (*UNEXPLAINED, Fault.SUBCOMMAND):
        yield f"{remedy_key(fix)} {failure.program}"
    yield case.key
    if fault is Fault.OPTION:
        # One option under any launcher, and all the options that one command lacks.
        for one in case.failures:
            yield f"{Fault.OPTION}:{name_of(one.head.split()[-1])} {one.culprit}"
            yield f"options:{one.head}"
    elif fault is Fault.USAGE and not fix:
        yield f"{Fault.OPTION}:{failure.program} {failure.culprit}"
    elif fault is Fault.SUBCOMMAND and fix and fix.remedy is Remedy.REPLACEMENT:
        yield remedy_key(fix)
    elif fault is Fault.SETUP and not fix:
        yield f"error:{failure.signature}"
        if _BLOCKED.search(failure.signature):
            yield f"{Remedy.SANDBOX}: {failure.program}"
        if _BUILT.search(failure.error):
            yield f"{Remedy.STEP}:build"
        yield from (f"{Remedy.STEP}:rm {folder}" for folder in _folders_in(failure.error))


def _facts_of_the_setting(case: Case) -> Iterator[str]:
    """Such a fix is a fact about the project, whichever command ran into it."""
    failure, fix = case.typical, case.fixes[0]
    if fix.remedy is Remedy.SANDBOX:
        yield f"{remedy_key(fix)} {failure.program}"
        return
    yield remedy_key(fix)
    if fix.remedy is Remedy.FOLDER and fix.new != ".":
        yield f"folders:{failure.head}"
    # A project that needs a launcher often has several that will do.
    yield from (
        key
        for key in map(remedy_key, case.fixes)
        if key.startswith(Remedy.LAUNCHER) and failure.fault is Fault.PROGRAM
    )
    if failure.fault is Fault.SETUP:
        yield f"error:{failure.signature}"


def _folders_in(error: str) -> Iterator[str]:
    for path in re.findall(r"[\w.-]+(?:/[\w.-]+)+", error):
        parts = path.split("/")
        yield from ("/".join(parts[:depth]) for depth in range(1, min(len(parts), 4)))
