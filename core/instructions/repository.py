"""Which repository a folder holds, and where its worktrees are.

Only `identity` and `commits_held` run git. The rest reads `.git` itself, which is fast enough for
every scan. The exception is a branch in the reftable format, which only git can read.
"""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..domain.project import MAIN_BRANCHES
from ..text.files import real_path
from ..text.remotes import remote_identity
from . import git

_BARE = re.compile(r"(?mi)^\s*bare\s*=\s*true\b")
_WORK_TREE = re.compile(r"(?mi)^\s*worktree\s*=\s*(.+)$")
_REMOTE = re.compile(r"(?m)^(\S+)\t(.+) \(fetch\)")
_PACKED_BRANCH = re.compile(r"(?m) refs/heads/(.+)$")


def identity(root: Path, *, through: Collection[Path] = ()) -> str:
    """Its remote, else its first commit; "" if it has neither. It never holds credentials."""
    if not common_folder(root):
        return ""
    remotes = dict(_REMOTE.findall(git.run(root, "remote", "-v").text))
    if not (address := remotes.get("origin") or next(iter(remotes.values()), "")):
        # Of all branches, since the one that is checked out may be an orphan, such as gh-pages.
        listing = ("rev-list", "--max-parents=0", "--first-parent", "--ignore-missing")
        firsts = git.run(root, *listing, "--branches", "HEAD", "--").text.split()
        return firsts[-1] if firsts else ""
    if remote := remote_identity(address):
        return remote
    # A clone of a clone on this machine is the same repository as that one.
    source = real_path(root / os.path.expanduser(address.removeprefix("file://")))  # noqa: PTH111
    checkout = source.parent if source.name == ".git" else source
    is_clone = checkout not in through and git.git_folder(checkout)
    return (identity(checkout, through=[*through, root]) if is_clone else "") or str(source)


def commits_held(root: Path, commits: Collection[str]) -> set[str]:
    asked = "".join(f"{commit}\n" for commit in commits)
    check = ("cat-file", "--batch-check=%(objectname)")
    # A partial clone would otherwise ask its remote for each commit that it lacks.
    offline = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    return set(commits) & set(
        git.run(root, *check, given=asked, variables=offline).text.split("\n")
    )


def common_folder(top: Path) -> Path | None:
    """The git folder that a checkout shares with its worktrees. None for a plain folder."""
    if folder := git.git_folder(top):
        return real_path(folder / _text(folder / "commondir"))
    return real_path(top) if is_bare_clone(top) else None


def is_bare_clone(folder: Path) -> bool:
    """True for a folder such as `shop.git`, once it has a worktree."""
    return folder.name != ".git" and all(
        os.access(folder / name, os.F_OK) for name in ("worktrees", "HEAD", "objects")
    )


def has_no_files(top: Path) -> bool:
    """True for the folder that holds a bare clone, as against one of its worktrees."""
    return bool(_BARE.search(_text((git.git_folder(top) or top) / "config")))


def main_checkout(top: Path) -> Path:
    """Where the signs of this checkout go. For a bare clone, the default branch's worktree."""
    common = common_folder(top)
    if not common:
        return real_path(top)
    config = _text(common / "config")
    if not _BARE.search(config):
        if not (git.git_folder(top) or top).joinpath("commondir").is_file():
            return real_path(top)
        if common.name == ".git":
            return common.parent
        if named := _WORK_TREE.search(config):  # as in a submodule
            return real_path(common / named[1].strip())
    preferred = [git.branch_in(common), *MAIN_BRANCHES]

    def rank(tree: Path) -> tuple[int, bool, Path]:
        branch = git.current_branch(tree)
        place = preferred.index(branch) if branch in preferred else len(preferred)
        return place, tree.name not in preferred, tree

    return min(filter(git.git_folder, worktrees(top)), key=rank, default=real_path(top))


def worktrees(top: Path) -> list[Path]:
    """Their folders. git lists a deleted one until it is pruned."""
    found = []
    if common := common_folder(top):
        for entry in _entries(common / "worktrees"):
            if pointer := _text(entry / "gitdir"):
                found.append(real_path(entry / pointer).parent)
    return found


def side_branches(root: Path) -> set[str]:
    """The local branches that the main checkout is not on, and so a worktree may have been."""
    if not (common := common_folder(root)):
        return set()
    heads = common / "refs" / "heads"
    names = set(_PACKED_BRANCH.findall(_text(common / "packed-refs")))
    for folder, _, files in os.walk(heads):
        names.update(Path(folder, name).relative_to(heads).as_posix() for name in files)
    if (common / "reftable").is_dir():
        listing = ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        names = set(git.run(root, *listing).text.split())
    return names - {git.current_branch(root)}


def fingerprint(top: Path) -> str:
    """It stays the same when a clone is renamed, and differs for any other clone. "" if none."""
    if common := common_folder(top):
        with suppress(OSError):
            # A deleted folder's inode is soon used again. git seldom touches these two.
            made = _modified(common / "description") or _modified(common / "objects" / "info")
            return f"{common.stat().st_ino}:{made}"
    return ""


def stamp(top: Path, *, with_commits: bool) -> str:
    """It changes with the remotes and the worktrees, and optionally with each commit."""
    if not (common := common_folder(top)):
        return "plain"
    names = ["config", "worktrees", *(["refs/heads", "reftable"] if with_commits else [])]
    return ":".join([fingerprint(top), *(str(_modified(common / name)) for name in names)])


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except OSError:
        return ""
