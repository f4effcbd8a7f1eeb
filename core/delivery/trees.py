"""Read files from commits and make new commits, using neither a checkout nor its index."""

import posixpath
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from ..domain.sign import Sign
from ..instructions import git
from ..instructions.commits import error_text, printable
from ..instructions.signs import marked_signs
from .errors import DeliveryError, Refused

COMMIT_SECONDS = 120
FILE_MODE = "100644"
_MAX_LINKS = 8

PlacedSigns = dict[tuple[str, str], Sign]  # By the file's name and the sign's id.


class Entry(NamedTuple):
    """A file in a tree."""

    mode: str
    blob: str


def output(root: Path, *arguments: str, given: str = "", index: Path | None = None) -> str:
    """The output of a git command that has no reason to fail."""
    variables = {"GIT_INDEX_FILE": str(index)} if index else {}
    result = git.run(root, *arguments, given=given, variables=variables)
    if not result.ok:
        raise DeliveryError(f"`git {arguments[0]}` failed: {error_text(result)}")
    return result.data.decode(errors="surrogateescape").rstrip("\n")


def tree_of(root: Path, commit: str) -> str:
    return output(root, "rev-parse", f"{commit}^{{tree}}")


def entry(root: Path, revision: str, name: str) -> Entry | None:
    listed = output(root, "ls-tree", "-z", revision, "--", git.literal(name)).split()
    return Entry(listed[0], listed[2]) if listed else None


def changed_files(root: Path, old: str, new: str) -> list[str]:
    listing = output(root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
    return list(filter(None, listing.split("\0")))


def read(root: Path, file: Entry | None) -> str | None:
    """A file's exact text. A byte that is not UTF-8 is kept, as a lone surrogate."""
    if file is None:
        return None
    result = git.run(root, "cat-file", "blob", file.blob)
    if not result.ok:
        raise DeliveryError(f"git could not read a file: {error_text(result)}")
    return result.data.decode(errors="surrogateescape")


def store(root: Path, text: str | None, like: Entry | None) -> Entry | None:
    if text is None:
        return None
    blob = output(root, "hash-object", "-w", "--no-filters", "--stdin", given=text)
    return Entry(like.mode if like else FILE_MODE, blob)


def real_name(root: Path, revision: str, name: str) -> str:
    """The name of the file behind any links."""
    real = name
    for _ in range(_MAX_LINKS):
        file = entry(root, revision, real)
        if not file or file.mode != git.LINK_MODE:
            return real
        linked = posixpath.join(posixpath.dirname(real), read(root, file) or "")
        real = posixpath.normpath(linked)
        if real.startswith(("/", "..")) or not real.lower().endswith(".md"):
            break
    raise DeliveryError(f"{name} is a link that leads to no Markdown file of the repository")


def signs_in(root: Path, revision: str, patterns: Collection[str]) -> PlacedSigns:
    """The marked signs in the files that match git's path patterns."""
    found = git.run(root, "grep", "-lzF", "--no-color", "<!-- sign:", revision, "--", *patterns)
    if found.status not in (0, 1):  # 1 means that nothing matched.
        raise DeliveryError(f"`git grep` failed: {error_text(found)}")
    return {
        (name, sign_id): sign
        for name in (hit.removeprefix(f"{revision}:") for hit in found.names)
        for sign_id, sign in marked_signs(read(root, entry(root, revision, name)) or "").items()
    }


def with_files(root: Path, revision: str, files: Mapping[str, Entry | None]) -> str:
    """A tree like the revision's, with these files replaced. None deletes one."""
    if not files:
        return tree_of(root, revision)
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        output(root, "read-tree", revision, index=index)
        stage(root, files, index)
        return output(root, "write-tree", "--missing-ok", index=index)


def stage(root: Path, files: Mapping[str, Entry | None], index: Path | None = None) -> None:
    deleted = Entry("0", "0" * len(git.head(root) or "0" * 40))
    lines = ("{} {}\t{}\0".format(*(file or deleted), name) for name, file in files.items())
    output(root, "update-index", "-z", "--index-info", given="".join(lines), index=index)


def commit(
    root: Path,
    tree: str,
    parents: Sequence[str],
    message: str,
    stop: Event,
    author: Mapping[str, str] | None = None,
) -> str:
    """A new commit that no branch points to yet. It is signed if the user's commits are."""
    if reason := git.cannot_commit(root):
        raise DeliveryError(reason)
    signs = git.run(root, "config", "--type=bool", "commit.gpgSign").text == "true"
    options = [*(word for parent in parents for word in ("-p", parent)), *["-S"] * signs]
    result = git.run(
        root,
        *("commit-tree", *options, tree),
        given=printable(message).strip() + "\n",
        timeout=COMMIT_SECONDS,
        stop=stop,
        variables=author,
    )
    if not result.ok:
        what = "sign" if signs else "make"
        raise Refused(f"git could not {what} the commit: {error_text(result) or 'it timed out'}")
    return result.text
