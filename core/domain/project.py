"""A project, and the checkouts of it that sessions run in."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct


class Project(Struct, frozen=True):
    id: int
    root: Path

    @property
    def name(self) -> str:
        return self.root.name

    def label(self, file: Path) -> str:
        """A file's name as a card shows it."""
        for top, prefix in ((self.root, ""), (Path.home().resolve(), "~/")):
            if file.is_relative_to(top):
                return prefix + file.relative_to(top).as_posix()
        return str(file)


@dataclass(frozen=True)
class Checkout:
    root: Path  # the main checkout, where signs are written
    top: str  # the top of the checkout or worktree, spelt as the agent recorded it

    @property
    def is_worktree(self) -> bool:
        return Path(self.top).resolve() != self.root
