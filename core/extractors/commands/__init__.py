"""Commands that fail because of how they were run, and the change that made them work."""

from ..contract import Extractor
from .lessons import conclude
from .notes import CommandNote
from .watch import observe

EXTRACTOR = Extractor(
    name="commands", version=1, note=CommandNote, observe=observe, conclude=conclude
)
