"""A project, its clones on this machine, and the checkouts that sessions run in."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

MAIN_BRANCHES = ("main", "master", "trunk", "develop")


def repository_name(root: Path) -> str:
    """Its folder's name. A bare clone's files are in a worktree such as `shop/main`."""
    return root.parent.name.removesuffix(".git") if root.name in MAIN_BRANCHES else root.name


@dataclass(frozen=True, slots=True)
class Project:
    """A project, seen from one of its clones. Two are equal whichever clone they are seen from."""

    id: int
    # Of the clone that gets new signs. For a proposal, of the one that has its file.
    root: Path = field(compare=False)

    @property
    def name(self) -> str:
        root = self.root
        return f"{repository_name(root)}/{root.name}" if root.name in MAIN_BRANCHES else root.name

    def label(self, file: Path) -> str:
        """A file's name as a card shows it."""
        is_inside = file.is_relative_to(self.root)
        return file.relative_to(self.root).as_posix() if is_inside else from_home(file)


def from_home(path: Path) -> str:
    home = Path.home().resolve()
    return f"~/{path.relative_to(home).as_posix()}" if path.is_relative_to(home) else str(path)


class CloneState(StrEnum):
    HERE = "here"
    GONE = "gone"  # deleted, moved, or on a disk that is not mounted
    REPLACED = "replaced"  # its folder now holds something else


class Clone(Struct, frozen=True, kw_only=True):
    """A folder that holds a project's main checkout, or once did."""

    project: int
    path: Path
    state: CloneState
    fingerprint: str  # tells it from other clones, wherever it is moved
    stamp: str  # git is asked about it again only when this changes
    identity: str  # the project's: its remote, else its first commit, else empty


class Origin(Struct, frozen=True, omit_defaults=True):
    """What a transcript says of where its session ran."""

    folder: str
    folder_hash: str = ""
    branch: str = ""
    remote: str = ""  # in the form of an identity


@dataclass(frozen=True)
class Checkout:
    root: Path  # the clone's main checkout, where signs are written
    top: str  # the top of the checkout or worktree, spelt as the agent recorded it
    inferred: bool = False  # `top` was never seen on this machine, so it is not to be remembered

    @property
    def is_worktree(self) -> bool:
        return Path(self.top).resolve() != self.root
