"""What the agents have in common in how they load instruction files."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..text.files import real_path
from ..text.snapshot import once_per_snapshot

AGENTS_MD = "AGENTS.md"  # The instruction file that belongs to no single agent.
# Each of these is one agent's, and some others load it too.
CLAUDE_MD, GEMINI_MD, OVERRIDE_MD = "CLAUDE.md", "GEMINI.md", "AGENTS.override.md"
MAX_BYTES = 2 * 1024 * 1024

_LONGEST_LINE = 4000  # Characters in which code spans are looked for.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_CODE_SPAN = re.compile(r"(?<!`)(`++)(?>(?:[^`\n]++|(?!\1(?!`))`++)*)\1")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_PATHS = re.compile(r"---\s*\n(?:(?!---).*\n)*?paths:")  # In front matter.


@dataclass(frozen=True)
class ImportSyntax:
    """Where an agent takes `@path` for an import. By default, only between spaces in prose."""

    depth: int = 5  # How many files long a chain of imports can be.
    after: str = ""  # What may stand before the `@`, besides a space.
    before: str = ""  # What may follow the path, besides a space.
    in_list_code: bool = False  # Between backticks too, if they are in a list item.


ANY_IMPORT = ImportSyntax(depth=10, after="(*_", before=".,;:!?)*_", in_list_code=True)


@dataclass(frozen=True)
class WorkingFolder:
    """A folder that an agent works in, somewhere in the project at `root`."""

    root: Path
    path: Path
    # A file that is about to get a sign. It counts as having content, even if it does not exist.
    planned_file: Path | None = None

    def folders(self) -> list[Path]:
        """The folders from the project's root down to this one."""
        if self.path == self.root:
            return [self.root]
        downwards = [*reversed(self.path.parents), self.path]
        return [folder for folder in downwards if folder.is_relative_to(self.root)]

    def files(self, names: Iterable[str]) -> list[Path]:
        """The files with these names that have content, from the root down."""
        return [path for folder in self.folders() for path in self.files_in(folder, names)]

    def files_in(self, folder: Path, names: Iterable[str]) -> list[Path]:
        paths = (real_path(folder / name) for name in names)
        return [path for path in paths if path == self.planned_file or has_content(path)]

    def first_files(self, names: Sequence[str]) -> list[Path]:
        """From each folder, the first of these files. Even an empty one hides the others."""
        found = []
        for folder in self.folders():
            paths = (real_path(folder / name) for name in names)
            found += [path for path in paths if path == self.planned_file or is_file(path)][:1]
        return found

    def markdown_under(self, name: str) -> list[Path]:
        """The Markdown files at any depth in one of the root's folders."""
        folder, planned = real_path(self.root / name), self.planned_file
        paths = set(_markdown_under(folder))
        if planned and planned.suffix == ".md" and planned.is_relative_to(folder):
            paths.add(planned)
        return sorted(paths)


@once_per_snapshot
def _markdown_under(folder: Path) -> list[Path]:
    try:
        return list(map(real_path, folder.rglob("*.md")))
    except OSError:
        return []


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this does not raise for a folder without permission."""
    return os.path.isfile(path)  # noqa: PTH113


@once_per_snapshot
def read_or_empty(path: Path) -> str:
    """As much of a file as can be read. Never raises."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return file.read(MAX_BYTES).decode("utf-8-sig", errors="replace")
    except (OSError, ValueError):
        return ""


@once_per_snapshot
def has_content(path: Path) -> bool:
    """Agents ignore a file that is blank or holds only comments."""
    return bool(_COMMENT.sub("", read_or_empty(path)).strip())


def only_imports(path: Path) -> bool:
    """Whether a file holds nothing but `@FILE` lines, headings and the stock opening sentence."""
    lines = _COMMENT.sub("", read_or_empty(path)).splitlines()
    prose = [line for line in lines if line.strip() and not line.startswith("#")]
    others = [line for line in prose if not _IMPORT.search(line)]
    has_import = len(others) < len(prose)
    return has_import and all("This file provides guidance" in line for line in others)


def with_imports(
    root: Path, paths: Iterable[Path], syntax: ImportSyntax = ANY_IMPORT
) -> list[Path]:
    """The files, followed by the files in the project that they import with `@path`."""
    found = list(dict.fromkeys(map(real_path, paths)))
    latest = list(found)
    for _ in range(syntax.depth):
        imported = dict.fromkeys(other for path in latest for other in _imports(path, syntax))
        latest = [path for path in imported if path.is_relative_to(root) and path not in found]
        found += latest
    return found


def without_paths(rules: Iterable[Path]) -> list[Path]:
    """A rule file with `paths:` is loaded only once a matching file is read."""
    return [path for path in rules if not _PATHS.match(read_or_empty(path))]


def _imports(path: Path, syntax: ImportSyntax) -> Iterator[Path]:
    prose = _FENCED.sub("", _COMMENT.sub("", read_or_empty(path))).replace("\0", "")
    for line in prose.splitlines():
        if "@" not in line:
            continue
        is_all_prose = syntax.in_list_code and _LIST_ITEM.match(line)
        for word in (line if is_all_prose else _CODE_SPAN.sub("`", line[:_LONGEST_LINE])).split():
            word = word.lstrip(syntax.after).rstrip(syntax.before)
            if word.startswith("@") and (name := word[1:].partition("#")[0]):
                yield real_path(path.parent / name)
