"""From a project's notes on paths to lessons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from posixpath import basename, dirname, splitext

from msgspec import structs

from ...domain.finding import Finding, Kind, Sighting
from ..containment import each_that_works
from ..evidence import HABIT, RECURS, clean_sessions, grouped, sessions, sightings
from . import wording
from .facts import Fact, Misses, Shape, facts
from .likeness import Likeness, ancestors, is_nearby, likeness, stem
from .notes import PathNote


def conclude(notes: Sequence[PathNote]) -> Iterator[Finding]:
    visits = [note for note in notes if note.present]
    last_seen = _last_seen(visits)
    misses = _still_missing([note for note in notes if note.wrong], last_seen)
    gone = {miss.wrong for miss in misses}
    opened = {above for miss in misses if miss.right for above in ancestors(miss.right)}
    known = (last_seen.keys() | opened) - gone
    # What was the right path once may have moved since.
    misses = [_unsolved(miss) if miss.right in gone else miss for miss in misses]

    searches = [note for note in notes if note.sought and note.sought not in known]

    def lesson(fact: Fact) -> Finding:
        # An empty search proves nothing alone, but is the same mistake once others have shown it.
        guesses = {miss.wrong for miss in fact.misses}
        failures = [*fact.misses, *(one for one in searches if one.sought in guesses)]
        return _finding(
            f"path:{fact.shape}:{fact.wrong or fact.right}",
            wording.of_fact(fact),
            failures,
            _clean(visits, failures, {path for path in known if _is_about(fact, path)}),
            offered=_matters(fact.misses),
        )

    yield from each_that_works(lesson, facts(_with_answers_from_elsewhere(misses, known), known))
    for path, reads in grouped(notes, lambda note: note.large or None).items():
        if sessions(reads) >= HABIT:
            clean = _clean(visits, reads, {path})
            words = wording.of_large_file(path)
            # The error gives its own cure, so a sign pays only where most readers meet it.
            offered = _by_main_agent(reads) >= max(HABIT, len(clean) // 2)
            yield _finding(f"path:large:{path}", words, reads, clean, offered=offered)


def _matters(misses: Misses) -> bool:
    main = _by_main_agent(misses)
    commonest = next(iter(grouped(misses, lambda miss: miss.wrong).values()))
    return main >= RECURS or (main > 0 and sessions(commonest) >= HABIT)


def _by_main_agent(failures: Misses) -> int:
    """Subagents count for less: those that explore may never be shown the instructions."""
    return sessions(failure for failure in failures if not failure.delegated)


def _last_seen(visits: Sequence[PathNote]) -> dict[str, datetime]:
    paths: dict[str, datetime] = {}
    for visit in sorted(visits, key=lambda note: note.at):
        paths.update(dict.fromkeys(visit.present, visit.at))
    latest_last = sorted(paths.items(), key=lambda item: item[1])
    return {above: at for path, at in latest_last for above in ancestors(path)}


def _still_missing(misses: Misses, last_seen: dict[str, datetime]) -> list[PathNote]:
    """A path that other sessions had is a matter of branches, unless it has long been gone."""
    kept: set[PathNote] = set()
    for wrong, group in grouped(misses, lambda miss: miss.wrong).items():
        if wrong not in last_seen:
            kept.update(group)
        elif sessions(since := [miss for miss in group if miss.at > last_seen[wrong]]) >= HABIT:
            kept.update(since)
    return [miss for miss in misses if miss in kept]


def _unsolved(miss: PathNote) -> PathNote:
    return structs.replace(miss, right="", likeness=Likeness.NONE)


def _with_answers_from_elsewhere(misses: Misses, known: set[str]) -> list[PathNote]:
    """Where no session went on to the right path, the project's only namesake is it."""
    by_name = defaultdict(list)
    for path in known:
        by_name[_plain_name(path)].append(path)
    answers = {}
    for wrong, group in grouped(misses, lambda miss: miss.wrong).items():
        if sessions(group) >= RECURS and not any(miss.right for miss in group):
            namesakes = [path for path in by_name[_plain_name(wrong)] if _is_namesake(wrong, path)]
            if len(namesakes) == 1:
                answers[wrong] = namesakes[0]
    return [
        structs.replace(miss, right=answers[miss.wrong], likeness=Likeness.SAME)
        if miss.wrong in answers
        else miss
        for miss in misses
    ]


def _plain_name(path: str) -> str:
    """The same for `test`, `Tests` and `__tests__`."""
    return stem(path).lower().strip("_").removesuffix("s")


def _is_namesake(wrong: str, path: str) -> bool:
    if basename(wrong) == basename(path):
        return is_nearby(wrong, path)
    # `.js` and `.jsx`, or two folders; not a stylesheet for a script.
    same_format = splitext(wrong)[1][:2] == splitext(path)[1][:2]
    return (
        same_format
        and dirname(wrong) == dirname(path)
        and likeness(wrong, path) >= Likeness.SIMILAR
    )


def _is_about(fact: Fact, path: str) -> bool:
    if fact.shape is Shape.ENDING:
        return path.endswith(fact.right)
    if fact.shape is Shape.PREFIX:
        return path.startswith(f"{fact.right}/")
    return fact.right in (path, path.rpartition("/")[0])


def _clean(visits: Sequence[PathNote], failures: Misses, right: set[str]) -> tuple[Sighting, ...]:
    tried = (visit for visit in visits if not right.isdisjoint(visit.present))
    return clean_sessions(tried, failures)


def _finding(
    key: str, words: wording.Words, failures: Misses, clean: tuple[Sighting, ...], *, offered: bool
) -> Finding:
    # No `folder`: a folder's own instructions load only once the agent has found its way there.
    return Finding(
        key=key,
        kind=Kind.GOTCHA,
        rule=words.rule,
        title=words.title,
        problem=words.problem,
        evidence=sightings(failures),
        clean=clean,
        offered=offered,
        category="path",
        file_patterns=(words.files,),
        actions=("READ",),
    )
