"""The paths that a project has, and those that git remembers it having."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from ..instructions import git

MOST_COMMITS = 5000  # of those that deleted something
_MOST_FOLDERS = 20_000  # walked in a project without git
_LONGEST_CHAIN = 10  # of renames
_EMPTY_BLOBS = ("e69de29", "473a0f4")  # in SHA-1 and SHA-256 repositories
_UNCOMMITTED = ""
_SUBMODULE = "160000"
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1"}  # A partial clone would fetch files to compare them.


class PathIndex:
    """Files and the folders above them, relative to the project."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)
        self.folders: set[str] = set()
        for file in self.files:
            while (file := posixpath.dirname(file)) and file not in self.folders:
                self.folders.add(file)
        self._by_name = defaultdict(list)
        for path in sorted(self.files | self.folders):
            self._by_name[posixpath.basename(path)].append(path)

    def __contains__(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def ending_in(self, path: str) -> list[str]:
        """`a/b/c.py` ends in `b/c.py`."""
        named = self._by_name.get(posixpath.basename(path), ())
        return [each for each in named if f"/{each}".endswith(f"/{path}")]

    @cached_property
    def stems(self) -> "PathIndex":
        """The files without their endings, as an import statement names them."""
        return PathIndex(posixpath.splitext(file)[0] for file in self.files)

    @cached_property
    def endings(self) -> set[str]:
        return {posixpath.splitext(file)[1] for file in self.files} - {""}


class Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._renames: dict[str, dict[str, str]] = {}

    def git(self, *arguments: str, given: str = "") -> git.GitResult:
        if not git.git_folder(self.root):
            return git.GitResult(git.NOT_RUN)
        return git.run(self.root, *arguments, given=given, variables=_OFFLINE)

    def has(self, path: str) -> bool:
        return path in self.now or os.path.lexists(self.root / path)

    @cached_property
    def now(self) -> PathIndex:
        """With what a sparse checkout leaves out, and without what git ignores."""
        listed = self.git("ls-files", "-zco", "--exclude-standard")
        if not listed.ok:
            return PathIndex(self._walk())
        deleted = set(self.git("ls-files", "-zd").names)
        return PathIndex(name.rstrip("/") for name in listed.names if name not in deleted)

    @cached_property
    def before(self) -> PathIndex:
        """The files that were deleted or renamed on this branch, and are still gone."""
        return PathIndex(path for path in self._deleted_in if path not in self.now)

    @cached_property
    def _unseen(self) -> set[str]:
        found = set()
        for entry in self.git("ls-files", "-zst").names:
            facts, _, name = entry.partition("\t")
            tag, mode, *_ = facts.split()
            if (
                mode == _SUBMODULE
                or (mode == git.LINK_MODE and not os.path.islink(self.root / name))  # noqa: PTH114
                or (tag == "S" and not os.path.lexists(self.root / name))
            ):
                found.add(name)
        return found

    def cannot_see(self, path: str) -> bool:
        """Whether it is in a submodule, left out of a sparse checkout, or behind a link that git
        has checked out as a plain file."""
        while path and path not in self._unseen:
            path = path.rpartition("/")[0]
        return bool(path)

    def ignored(self, paths: Collection[str]) -> set[str]:
        """A path that is not there may be a file or a folder, so both are tried."""
        given = "".join(f"./{path}\0./{path}/\0" for path in paths)
        found = self.git("check-ignore", "--no-index", "-z", "--stdin", given=given)
        if found.status > 1 and len(paths) > 1:  # One path behind a link spoils the whole call.
            return {path for path in paths if self.ignored([path])}
        if found.status > 1 and git.git_folder(self.root):
            return set(paths)
        return {name.removeprefix("./").rstrip("/") for name in found.names}

    def new_name(self, path: str) -> str:
        """What git says a file or a folder is called now, or ""."""
        if path in self.before.files:
            for _ in range(_LONGEST_CHAIN):
                if path not in self._deleted_in or path in self.now:
                    break
                path = self._renamed_in(self._deleted_in[path]).get(path, "")
            return path if path in self.now else ""
        inside = [file for file in self._deleted_in if file.startswith(f"{path}/")][:20]
        moves = ((file.removeprefix(path), self.new_name(file)) for file in inside)
        homes = [new.removesuffix(rest) for rest, new in moves if new.endswith(rest)]
        return homes[0] if len(set(homes)) == 1 and 2 * len(homes) > len(inside) else ""

    def commit_that_removed(self, path: str) -> str:
        """Empty if the removal is not committed yet."""
        inside = (c for file, c in self._deleted_in.items() if f"{file}/".startswith(f"{path}/"))
        return next(inside, _UNCOMMITTED)

    @cached_property
    def _deleted_in(self) -> dict[str, str]:
        """Each path's latest deletion, the newest first."""
        options = ("-z", "--no-renames", "--diff-filter=D", "--name-only")
        found = dict.fromkeys(self.git("diff", *options, "HEAD", "--").names, _UNCOMMITTED)
        log = ("log", "--no-show-signature", "--format=/%h", f"-{MOST_COMMITS}")
        commit = _UNCOMMITTED
        for name in self.git(*log, *options, "HEAD", "--").names:
            if name.startswith("/"):
                commit = name[1:]
            else:
                found.setdefault(name.removeprefix("\n"), commit)
        return found

    def _renamed_in(self, commit: str) -> dict[str, str]:
        if commit not in self._renames:
            between = (f"{commit}^", commit) if commit else ("HEAD",)
            words = self.git("diff", "-z", "--raw", "-M", "--diff-filter=R", *between, "--").names
            moves = list(zip(words[::3], words[1::3], words[2::3], strict=False))
            self._renames[commit] = {
                old: new
                for facts, old, new in moves
                # To git all empty files are the same, so it pairs them by chance.
                if not facts.split()[2].startswith(_EMPTY_BLOBS) or _are_akin(old, new)
            }
        return self._renames[commit]

    def _walk(self) -> Iterator[str]:
        for folder, subfolders, files in islice(os.walk(self.root), _MOST_FOLDERS):
            subfolders[:] = [name for name in subfolders if name not in (".git", "node_modules")]
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in files)


def _are_akin(old: str, new: str) -> bool:
    """The same name in another folder, or the same folder and ending."""
    (old_folder, old_name), (new_folder, new_name) = posixpath.split(old), posixpath.split(new)
    same_ending = posixpath.splitext(old_name)[1] == posixpath.splitext(new_name)[1]
    return old_name == new_name or (old_folder == new_folder and same_ending)
