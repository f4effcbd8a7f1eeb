"""Bring the changes of one line of commits onto another, sign by sign.

Everyone adds signs at the same place in a file, so git's own merge would report a conflict.
"""

import tempfile
from pathlib import Path
from threading import Event

from ..instructions import editor, git
from ..instructions.changes import Change, with_changes
from ..instructions.commits import is_empty_file_of_ours
from ..instructions.outline import FILE_MARK, is_our_mark
from ..instructions.signs import marked_signs
from . import trees


class MergeConflict(Exception):
    """People changed the same lines on both sides, outside any sign."""


def fork_point(root: Path, base: str, tip: str) -> str:
    return trees.output(root, "merge-base", base, tip)


def merged_tree(root: Path, old: str, new: str, onto: str, *, settled_in: str) -> str:
    """The tree of `onto`, with the changes that lead from `old` to `new`.

    `settled_in` is a range of the base's commits. A sign that they added or removed has been
    merged already, as by a squash, and whatever became of it there stands.
    """
    files = {}
    for name in trees.changed_files(root, old, new):
        before, after, target = (trees.entry(root, each, name) for each in (old, new, onto))
        if name.lower().endswith(".md"):
            texts = (trees.read(root, file) for file in (before, after, target))
            text = _merged_text(root, name, settled_in, *texts)
            files[name] = trees.store(root, text, target or after)
        elif target in (before, after):
            files[name] = after
        else:
            raise MergeConflict(name)
    return trees.with_files(root, onto, files)


def rebase(root: Path, tip: str, after: str, base: str, stop: Event) -> str:
    """Repeat on `base` each commit that follows `after`, with its message and its author."""
    settled_in, onto = f"{fork_point(root, base, tip)}..{base}", base
    listing = ("rev-list", "--reverse", "--topo-order", "--no-merges", tip, f"^{after}", f"^{base}")
    for commit in trees.output(root, *listing).split():
        tree = merged_tree(root, f"{commit}^", commit, onto, settled_in=settled_in)
        if tree != trees.tree_of(root, onto):
            shown = ("log", "-1", "--no-show-signature", "--format=%an%n%ae%n%aI%n%B", commit)
            name, email, date, message = f"{trees.output(root, *shown)}\n".split("\n", 3)
            author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
            onto = trees.commit(root, tree, [onto], message, stop, author)
    return onto


def _merged_text(
    root: Path, name: str, settled_in: str, old: str | None, new: str | None, onto: str | None
) -> str | None:
    before, after = marked_signs(old or ""), marked_signs(new or "")
    changed = [each for each in before | after if before.get(each) != after.get(each)]
    unsettled = [
        each for each in changed if not git.last_commit(root, name, [each], among=settled_in)
    ]
    if onto == new or (onto == old and unsettled == changed):
        return new
    # Signs that come and go can leave blank lines and marks of ours. Those are nobody's edit.
    if _others_lines(old) != _others_lines(new):
        rest_before, rest_after = (_without(changed, text) for text in (old, new))
        onto = _merged(root, rest_before, rest_after, _without(unsettled, onto))
    if not unsettled:
        return onto
    changes = [Change(after.get(each), each if each in before else "") for each in unsettled]
    text = with_changes(FILE_MARK + "\n" if onto is None else onto, changes)
    return None if is_empty_file_of_ours(text) else text


def _without(sign_ids: list[str], text: str | None) -> str:
    text = editor.remove(text or "", *sign_ids)
    return "" if is_empty_file_of_ours(text) else text


def _others_lines(text: str | None) -> list[str]:
    lines = _without([*marked_signs(text or "")], text).splitlines()
    return [line for line in lines if line.strip() and not is_our_mark(line)]


def _merged(root: Path, old: str, new: str, onto: str) -> str:
    """git's own merge of three texts."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("onto", "old", "new")]
        for path, text in zip(paths, (onto, old, new), strict=True):
            path.write_bytes(text.encode(errors="surrogateescape"))
        result = git.run(root, "merge-file", "--stdout", *map(str, paths))
    if not result.ok:
        raise MergeConflict
    return result.data.decode(errors="surrogateescape")
