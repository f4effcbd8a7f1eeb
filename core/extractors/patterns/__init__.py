"""What worked again and again, and would take a newcomer time to find out."""

from collections.abc import Iterator, Sequence

from ...domain.finding import Finding
from ..contract import Extractor
from .companions import companions
from .notes import Work, observe
from .recipes import recipes
from .skeletons import skeletons


def conclude(notes: Sequence[Work]) -> Iterator[Finding]:
    for find in (recipes, companions, skeletons):
        yield from find(notes)


PATTERNS = Extractor("patterns", 1, Work, observe, conclude)
