"""The lines that new files of one kind share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from posixpath import dirname, join

from ...domain.finding import Finding, Kind
from ..evidence import HABIT, file_patterns, grouped, sessions, sightings
from .notes import Work

USUALLY = 0.75  # the share of the files that must have a line
FEWEST_LINES = 2

# Lines that the language asks for, which say nothing of the project.
_BOILERPLATE = ("package ", "import (", "import {", "#!", "/*", "<?", "<!DOCTYPE")


def skeletons(notes: Sequence[Work]) -> Iterator[Finding]:
    for glob, group in grouped(notes, _kind_of_file).items():
        files = list({note.created: note for note in group}.values())
        counts = Counter(line for file in files for line in file.outline)
        shared = {line for line, count in counts.items() if count >= USUALLY * len(files)}
        alike = [file for file in files if shared.issubset(file.outline)]
        telling = [line for line in shared if not line.startswith(_BOILERPLATE)]
        if sessions(alike) < HABIT or not telling or len(shared) < FEWEST_LINES:
            continue
        model = alike[-1]
        yield Finding(
            key=f"skeleton:{glob}",
            kind=Kind.PATTERN,
            rule=f"Start a new `{glob}` from the skeleton of `{model.created}`.",
            title=f"Skeleton of {glob}",
            problem=f"New `{glob}` files share lines that a file written from scratch would lack.",
            evidence=sightings(alike),
            offered=False,
            category="structure",
            file_patterns=(glob,),
            actions=("CREATE",),
            tags=("skeleton", glob.rpartition(".")[2]),
            template="\n".join(line for line in model.outline if line in shared),
        )


def _kind_of_file(note: Work) -> str | None:
    if not note.outline:
        return None
    return join(dirname(note.created), file_patterns([note.created])[0])
