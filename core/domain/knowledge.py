"""Looking up lessons: the question, and one answer to it."""

from dataclasses import dataclass

from msgspec import Struct

from .finding import Kind
from .lesson import Evidence, Lesson


@dataclass(frozen=True, kw_only=True)
class Query:
    kind: Kind | None = None
    file: str = ""  # a glob, or a file's path
    action: str = ""
    min_confidence: float = 0  # from 0 to 1
    project: str = ""  # its name, or a folder in it
    limit: int = 100
    offset: int = 0


class Known(Struct, frozen=True):
    """A lesson, with one sighting of it."""

    lesson: Lesson
    seen: Evidence
