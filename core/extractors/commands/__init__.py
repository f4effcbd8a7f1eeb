"""Commands that fail because of how they were run, and the change that made them work.

`watch` reads a session. `failures` diagnoses each call, `retries` follows a failure to its fix,
and `usage` notes what worked. `lessons` reads a project's notes: `grouping` gathers them into
cases, `judgement` picks those worth a sign, and the two `wording` modules put them in words.
"""

from ..contract import Extractor
from .lessons import conclude
from .notes import CommandNote
from .watch import observe

EXTRACTOR = Extractor(
    name="commands", version=3, note=CommandNote, observe=observe, conclude=conclude
)
