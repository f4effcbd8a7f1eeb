"""Counting and grouping notes, and turning them into a finding's evidence."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from posixpath import basename
from typing import TypeVar

from ..domain.finding import Note, Sighting
from ..domain.session import Action

RECURS = 2  # sessions, where the very same thing happened
HABIT = 3  # sessions, where the cases differ or their cure is only loosely tied to them
ACTIONS = {
    Action.CREATE: "CREATE",
    Action.EDIT: "UPDATE",
    Action.DELETE: "DELETE",
    Action.READ: "READ",
    Action.SEARCH: "READ",
}

_ENDING = re.compile(r"(?<=.)(?:[._-](?:test|spec))?\.\w+$")

N = TypeVar("N", bound=Note)
K = TypeVar("K", bound=Hashable)


def sessions(notes: Iterable[Note]) -> int:
    return len({note.session for note in notes})


def grouped(notes: Iterable[N], by: Callable[[N], K | None]) -> dict[K, list[N]]:
    """The group of most sessions first, without the notes for which `by` gives None."""
    groups = defaultdict(list)
    for note in notes:
        if (key := by(note)) is not None:
            groups[key].append(note)
    return dict(sorted(groups.items(), key=lambda group: -sessions(group[1])))


def sightings(notes: Iterable[Note]) -> tuple[Sighting, ...]:
    """One for each call, oldest first, with the note's `quote` if it has one."""
    by_call = {
        note.ref: Sighting(note.session, note.ref, note.at, getattr(note, "quote", ""))
        for note in notes
    }
    return tuple(sorted(by_call.values(), key=lambda sighting: sighting.at))


def quoted(error: str) -> str:
    """An error as code in a sentence."""
    return "`{}`".format(error.replace("`", "'").rstrip(" .") or "an error")


def file_patterns(paths: Iterable[str]) -> tuple[str, ...]:
    """Globs for files of the same kinds, such as `*.sql` and `*_test.go`."""
    endings = {path: _ENDING.search(basename(path)) for path in paths}
    return tuple(sorted({f"*{end[0]}" if end else basename(path) for path, end in endings.items()}))
