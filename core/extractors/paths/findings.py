"""From a project's notes on paths to lessons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from posixpath import basename, splitext

from msgspec import structs

from ..contract import Finding, Kind, Sighting
from ..evidence import HABIT, RECURS, clean_sessions, grouped, sessions, sightings
from . import wording
from .facts import Fact, Misses, Shape, facts
from .likeness import Likeness, ancestors, is_file, is_nearby, likeness, stem
from .notes import PathNote


def conclude(notes: Sequence[PathNote]) -> Iterator[Finding]:
    visits = [note for note in notes if note.present]
    last_seen = _last_seen(visits)
    misses = _still_missing([note for note in notes if note.wrong], last_seen)
    gone = {miss.wrong for miss in misses}
    known = last_seen.keys() - gone
    # What was the right path once may have moved since.
    misses = [_unsolved(miss) if miss.right in gone else miss for miss in misses]
    for fact in facts(_with_answers_from_elsewhere(misses, known), known):
        yield _finding(
            f"path:{fact.shape}:{fact.wrong if fact.shape is Shape.FOLDER else fact.right}",
            wording.of_fact(fact),
            fact.misses,
            _clean(visits, fact.misses, {path for path in known if _is_about(fact, path)}),
            offered=_matters(fact.misses),
        )
    for path, reads in grouped(notes, lambda note: note.large or None).items():
        if sessions(reads) >= HABIT:
            clean = _clean(visits, reads, {path})
            words = wording.of_large_file(path)
            # The error gives its own cure, so a sign pays only where most readers meet it.
            offered = _by_main_agent(reads) >= max(HABIT, len(clean) // 2)
            yield _finding(f"path:large:{path}", words, reads, clean, offered=offered)


def _matters(misses: Misses) -> bool:
    main = _by_main_agent(misses)
    return main >= RECURS or (main > 0 and sessions(misses) >= HABIT)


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
    """Where no session went on to the right file, the project's only namesake is it."""
    unsolved = {
        wrong
        for wrong, group in grouped(misses, lambda miss: miss.wrong).items()
        if sessions(group) >= RECURS and not any(miss.right for miss in group)
    }
    by_stem = defaultdict(list)
    for path in filter(is_file, known):
        by_stem[stem(path)].append(path)

    def answered(miss: PathNote) -> PathNote:
        if miss.wrong not in unsolved or not is_file(miss.wrong):
            return miss
        same = [p for p in by_stem[stem(miss.wrong)] if _is_namesake(miss.wrong, p)]
        if len(same) != 1:
            return miss
        return structs.replace(miss, right=same[0], likeness=Likeness.SAME)

    return [answered(miss) for miss in misses]


def _is_namesake(wrong: str, path: str) -> bool:
    if basename(wrong) == basename(path):
        return is_nearby(wrong, path)
    same_format = stem(wrong) == stem(path) and splitext(wrong)[1][:2] == splitext(path)[1][:2]
    return same_format and likeness(wrong, path) is Likeness.SAME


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
