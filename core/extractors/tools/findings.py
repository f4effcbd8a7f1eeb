"""From a project's notes on tools to lessons."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from ...domain.finding import Finding, Kind, Sighting
from ..evidence import HABIT, RECURS, clean_sessions, grouped, sessions, sightings
from . import wording
from .cures import Cure, How
from .notes import TABBED_EDIT, ToolNote, usage

# Every agent miscounts a tab now and then; a sign pays only where it is common.
USUAL_SHARE = 0.15

Failures = Sequence[ToolNote]


def conclude(notes: Sequence[ToolNote]) -> Iterator[Finding]:
    visits = [note for note in notes if note.worked]
    last_worked = {
        use: visit.at for visit in sorted(visits, key=lambda note: note.at) for use in visit.worked
    }
    failures = [note for note in notes if note.tool]
    by_error = grouped(failures, _error)
    explained: set[ToolNote] = set()
    for key, cured in _by_cure(failures):
        members = [(note, cure) for note, cure in cured if note not in explained]
        if not members:
            continue
        group = [note for note, _ in members]
        seen = [cure for _, cure in members]
        if seen[0].how is not How.INDENT:
            group += _uncured_alike(group, by_error, explained)
        if sessions(group) < RECURS or _works_by_now(group, seen[0], last_worked):
            continue
        if _is_founded(members):
            explained.update(group)
            yield _finding(key, group, seen, visits)


def _error(note: ToolNote) -> tuple[str, str]:
    return note.tool, re.sub(r"\S*\d\S*", "#", note.quote)


def _by_cure(failures: Failures) -> list[tuple[str, list[tuple[ToolNote, Cure]]]]:
    groups = defaultdict(list)
    for note in failures:
        for cure in note.cures:
            groups[_key(note.tool, cure)].append((note, cure))

    def rank(group: tuple[str, list[tuple[ToolNote, Cure]]]) -> tuple[bool, int, int]:
        how = group[1][0][1].how
        return how is How.ABSENT, -sessions(note for note, _ in group[1]), list(How).index(how)

    return sorted(groups.items(), key=rank)


def _key(tool: str, cure: Cure) -> str:
    if cure.how is How.INDENT:
        return "tool:indent"
    if cure.how is How.ABSENT or (cure.how is How.SHELL and cure.argument):
        # One key whether or not a substitute has been seen yet.
        return f"tool:{tool}:absent:{cure.old}"
    details = {How.QUALIFY: "", How.SHELL: cure.old}.get(cure.how, cure.new)
    return f"tool:{tool}:{cure.how}:{cure.argument}:{details}"


def _uncured_alike(
    group: Failures, by_error: dict[tuple[str, str], list[ToolNote]], explained: set[ToolNote]
) -> list[ToolNote]:
    """The same error in sessions that gave up."""
    return [
        note
        for error in dict.fromkeys(map(_error, group))
        for note in by_error[error]
        if note not in explained and note not in group
        if all(cure.how is How.ABSENT for cure in note.cures)
    ]


def _works_by_now(group: Failures, cure: Cure, last_worked: dict[str, datetime]) -> bool:
    """Whether what was refused has since been installed or repaired."""
    if cure.how not in (How.ABSENT, How.SHELL):
        return False
    worked = last_worked.get(usage(group[0].tool, cure.old))
    return worked is not None and worked >= max(note.at for note in group)


def _is_founded(members: Sequence[tuple[ToolNote, Cure]]) -> bool:
    """The same cure followed the same error twice, or the error itself points to it."""
    if members[0][1].how is How.FIRST:
        return True  # only a tool that the error asks for is taken for one
    same_error = next(iter(grouped((note for note, _ in members), _error).values()))
    return sessions(same_error) >= RECURS or any(
        word and word in note.quote for note, cure in members for word in (cure.argument, cure.old)
    )


def _finding(
    key: str, group: Failures, seen: Sequence[Cure], visits: Sequence[ToolNote]
) -> Finding:
    tool = group[0].tool
    real = [cure for cure in seen if cure.how is not How.ABSENT] or seen
    cure = max(real, key=real.count)
    use = _right_use(tool, cure)
    clean = clean_sessions((visit for visit in visits if use in visit.worked), group)
    title, problem, rule = wording.words(tool, cure, group[0].quote)
    edits = cure.how is How.INDENT
    return Finding(
        key=key,
        kind=Kind.GOTCHA,
        rule=rule,
        title=title,
        problem=problem,
        evidence=sightings(group),
        clean=clean,
        offered=not edits or _is_usual(group, clean),
        proven=cure.how is not How.ABSENT,
        category="edit" if edits else "usage",
        file_patterns=tuple(sorted({f"*{one.new}" for one in seen if edits and one.new})),
        actions=("UPDATE",) if edits else ("RUN",),
        tags=(tool,),
    )


def _right_use(tool: str, cure: Cure) -> str:
    if cure.how in (How.ABSENT, How.SHELL):
        return ""  # the right way leaves no trace among the tools
    if cure.how is How.INDENT:
        return TABBED_EDIT
    return usage(tool, cure.new) if cure.how in (How.VALUE, How.QUALIFY) else tool


def _is_usual(group: Failures, clean: Sequence[Sighting]) -> bool:
    failed = sessions(group)
    return failed >= HABIT and failed >= USUAL_SHARE * (failed + len(clean))
