"""Paths that are guessed wrong again and again, and files that are too large to read whole."""

from ..contract import Extractor
from .findings import conclude
from .notes import PathNote, observe

PATHS = Extractor("paths", 2, PathNote, observe, conclude)
