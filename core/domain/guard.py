"""A guard: a rule that the agents' hook enforces."""

from pathlib import Path

from msgspec import Struct


class Guard(Struct, frozen=True, kw_only=True):
    id: int
    root: Path  # of its project
    everywhere: bool  # its rule is in the user's global file, so it holds in every project
    proposal: int | None  # None for a line that the user wrote
    file: Path  # the instruction file that has the rule
    rule: str
    matcher: str  # as JSON
    # It guards against a mistake, not a prohibition, so a command that is sent again goes through.
    allows_repeat: bool
    blocked: int  # calls
