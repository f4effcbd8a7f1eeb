"""Files that change together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename, splitext

from ...domain.finding import Finding, Kind
from ..evidence import sightings
from .notes import Work

FEWEST_DAYS = 4  # the files of one feature meet in every session of a day or two
ALWAYS = 0.9  # the share of a file's changes that its companion must join
MOST_COMPANIONS = 3


def companions(notes: Sequence[Work]) -> Iterator[Finding]:
    changed: dict[str, set[str]] = defaultdict(set)
    last: dict[str, Work] = {}
    for note in notes:
        if note.changed:
            changed[note.session].update(note.changed)
            last[note.session] = note
    sessions_of = defaultdict(list)
    for session, files in changed.items():
        for file in files:
            sessions_of[file].append(session)

    told: set[str] = set()
    for file, sessions in sorted(sessions_of.items(), key=lambda item: (-len(item[1]), item[0])):
        if len({last[session].at.date() for session in sessions}) < FEWEST_DAYS or file in told:
            continue
        together = Counter(other for session in sessions for other in changed[session])
        others = [
            other
            for other, count in sorted(together.items())
            if count >= ALWAYS * len(sessions)
            # A file that most sessions change anyway is nobody's companion.
            if count * 2 > len(sessions_of[other]) and not _is_obvious(file, other)
        ][:MOST_COMPANIONS]
        if others:
            told.update(others)
            joint = [last[session] for session in sessions if changed[session].issuperset(others)]
            yield _finding(file, others, joint)


def _is_obvious(file: str, other: str) -> bool:
    """A file with itself, or with its own tests."""
    one, two = (set(re.split(r"[._-]", splitext(basename(p))[0].lower())) for p in (file, other))
    tested = not (one | two).isdisjoint({"test", "spec"})
    return file == other or (tested and not one.isdisjoint(two))


def _finding(file: str, others: Sequence[str], joint: Sequence[Work]) -> Finding:
    listed = " and ".join(f"`{other}`" for other in others)
    return Finding(
        key=f"companions:{file}",
        kind=Kind.PATTERN,
        rule=f"When you change `{file}`, see whether {listed} must change too.",
        title=f"What changes with {basename(file)}",
        problem=f"`{file}` has hardly ever changed without {listed}.",
        evidence=sightings(joint),
        offered=False,
        category="structure",
        file_patterns=(file, *others),
        actions=("UPDATE",),
        tags=("changed-together",),
        template="\n".join((file, *others)),
    )
