"""How a path that exists relates to one that was guessed in vain."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import product
from posixpath import basename, dirname, splitext

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_TEST = re.compile(r"(?:^|[._-])(?:tests?|specs?)[._-]|Tests?\.")
# Names that every folder may have, so that sharing one shows nothing.
_STOCK_NAMES = frozenset({"index", "main", "mod", "init", "readme", "page", "route", "package"})
_BARE_FILE = re.compile(r"\.\w+(?:rc|ignore)|(?:[A-Z]\w+|just|make)file|[A-Z]{6,}")
_SUFFIX = re.compile(r"(?<=....)(?:ing|ion|er|or|ed|e)s?$|(?<=...)s$")
_SHORTEST_ROOT = 3


class Likeness(IntEnum):
    NONE = 0
    NEIGHBOUR = 1  # merely the same kind of file in the same folder
    SIMILAR = 2  # a like name
    SAME = 3  # the same name, in another folder or with another ending


def stem(path: str) -> str:
    """The name up to its first dot, apart from a leading one."""
    return basename(path).lstrip(".").partition(".")[0]


def is_file(path: str) -> bool:
    """As far as the name tells."""
    name = basename(path)
    return "." in name.lstrip(".") or _BARE_FILE.fullmatch(name) is not None


def ancestors(path: str) -> list[str]:
    """The folders that lead to the path, outermost first, and then the path itself."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def likeness(wrong: str, right: str) -> Likeness:
    return _of_file(wrong, right) if is_file(wrong) else _of_folder(wrong, right)


def is_nearby(wrong: str, right: str) -> bool:
    """Whether the way to one is the way to the other, with some folders left out."""
    fewer, more = sorted((set(path.split("/")[:-1]) for path in (wrong, right)), key=len)
    return fewer <= more and (bool(fewer) or not more)


def folder_meant(wrong: str, right: str) -> str:
    """The folder on the way to `right` whose name is most like that of `wrong`, if any is."""
    folders = ancestors(dirname(right) if is_file(right) else right)[::-1]
    same = (folder for folder in folders if basename(folder) == basename(wrong))
    similar = (
        folder
        for folder in folders
        if not wrong.startswith(f"{folder}/") and _like_names(wrong, folder)
    )
    return next(same, "") or next(similar, "")


def _of_file(wrong: str, right: str) -> Likeness:
    if basename(wrong).lower() == basename(right).lower():
        return Likeness.SAME if _may_be_moved(wrong, right) else Likeness.NONE
    # Looking for a file's tests, and then reading the file, is no correction.
    if not is_file(right) or _leaves_tests(wrong, right) or _leaves_tests(right, wrong):
        return Likeness.NONE
    beside = dirname(wrong) == dirname(right)
    if stem(wrong) == stem(right) and beside:
        return Likeness.SAME
    if splitext(wrong)[0] == dirname(right):
        return Likeness.SAME
    if stem(wrong) == stem(right) and _may_be_moved(wrong, right):
        return Likeness.SIMILAR
    if beside and _like_names(wrong, right):
        return Likeness.SIMILAR
    if splitext(wrong)[1].rstrip("x") != splitext(right)[1].rstrip("x"):
        return Likeness.NONE
    if beside:
        # The files at the root have nothing in common.
        return Likeness.NEIGHBOUR if dirname(wrong) else Likeness.NONE
    return Likeness.SIMILAR if _words(wrong) and _words(wrong) <= _words(right) else Likeness.NONE


def _of_folder(wrong: str, right: str) -> Likeness:
    if meant := folder_meant(wrong, right):
        return Likeness.SAME if basename(meant) == basename(wrong) else Likeness.SIMILAR
    if dirname(wrong) != dirname(right) or not is_file(right):
        return Likeness.NONE
    if right.startswith(wrong):
        return Likeness.SAME
    return Likeness.NEIGHBOUR if dirname(wrong) else Likeness.NONE


def _may_be_moved(wrong: str, right: str) -> bool:
    if stem(wrong).strip("_").lower() not in _STOCK_NAMES:
        return True
    return is_nearby(wrong, right) or _like_names(dirname(wrong), dirname(right))


def _leaves_tests(test: str, other: str) -> bool:
    return bool(_TEST.search(basename(test))) and not re.search("(?i)test|spec", other)


@lru_cache(maxsize=1024)
def _words(path: str) -> frozenset[str]:
    """The name's telling words, cut to their roots: "loggers" and "logging" give the same."""
    words = {word.lower() for word in _WORD.findall(stem(path))} - _STOCK_NAMES
    return frozenset(_SUFFIX.sub("", word) for word in words - {"test", "spec"} or words)


def _like_names(first: str, second: str) -> bool:
    pairs = (sorted(pair, key=len) for pair in product(_words(first), _words(second)))
    return any(
        short == long or (len(short) >= _SHORTEST_ROOT and short in long) for short, long in pairs
    )
