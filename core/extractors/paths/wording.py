"""The words of a lesson about paths."""

from collections.abc import Iterable
from posixpath import basename, commonpath, dirname, splitext
from typing import NamedTuple

from ..evidence import grouped
from .facts import Fact, Shape, meant
from .likeness import Likeness, is_file

EXAMPLES = 3


class Words(NamedTuple):
    title: str
    problem: str
    rule: str
    files: str  # a glob for the files that it is about


def of_fact(fact: Fact) -> Words:
    by_shape = {Shape.PREFIX: _prefix, Shape.FOLDER: _folder, Shape.FILE: _file}
    return by_shape.get(fact.shape, _ending)(fact)


def of_large_file(path: str) -> Words:
    return Words(
        f"{basename(path)} is too large to read whole",
        f"Reading all of `{path}` fails: it is over the read tool's limit.",
        f"Search `{path}`, or read it in parts with an offset and a limit; it is too large to "
        "read whole.",
        path,
    )


def _prefix(fact: Fact) -> Words:
    tops = grouped(fact.misses, lambda miss: miss.wrong.partition("/")[0])
    heads = _listed(_shown(top) for top in sorted(tops, key=is_file)[:EXAMPLES])
    return Words(
        f"Paths start with {fact.right}/",
        f"Agents leave `{fact.right}/` off the front of paths, which are then not found.",
        f"Give paths in full from the repository root: {heads} are under `{fact.right}/`.",
        f"{fact.right}/**",
    )


def _folder(fact: Fact) -> Words:
    # A folder that no session opened may still be there; only a miss of its own shows it is not.
    absent = fact.wrong in _guesses(fact)
    place = f"in `{fact.right}/`" if fact.right else "at the repository root"
    if fact.right == dirname(fact.wrong):
        place = f"directly {place}"
    namesakes = [miss.right for miss in fact.misses if _is_named_after(fact.wrong, miss.right)]
    if namesakes and fact.right == dirname(fact.wrong):
        look = f"Look in `{fact.wrong}*{splitext(namesakes[0])[1]}`"
    elif examples := _files_found(fact):
        look = f"Look for files such as {_listed(examples)} {place}"
    else:
        look = f"Look {place}"
    return Words(
        f"No {basename(fact.wrong)}/ folder" if absent else f"Not in {basename(fact.wrong)}/",
        f"Agents look for files in `{fact.wrong}/`, and do not find them.",
        f"{look}; there is no `{fact.wrong}/` folder."
        if absent
        else f"{look}, not in `{fact.wrong}/`.",
        f"{fact.right}/*" if fact.right else "*",
    )


def _is_named_after(folder: str, path: str) -> bool:
    return is_file(path) and dirname(path) == dirname(folder) and path.startswith(folder)


def _files_found(fact: Fact) -> list[str]:
    found = grouped(
        fact.misses,
        lambda miss: miss.right if is_file(miss.wrong) and miss.likeness is Likeness.SAME else None,
    )
    inside = f"{fact.right}/" if fact.right else ""
    return [path.removeprefix(inside) for path in found if path.startswith(inside)][:2]


def _file(fact: Fact) -> Words:
    guesses = _guesses(fact)
    beside = [basename(g) if dirname(g) == dirname(fact.right) else g for g in guesses[:EXAMPLES]]
    name = basename(_shown(fact.right).rstrip("/"))
    return Words(
        f"Where {name} is"
        if basename(guesses[0]) == name
        else f"{name}, not {basename(guesses[0])}",
        f"Agents look for `{guesses[0]}`, which does not exist.",
        f"Use `{_shown(fact.right)}`; there is no {_listed(beside, 'or')}.",
        fact.right if is_file(fact.right) else f"{fact.right}/*",
    )


def _ending(fact: Fact) -> Words:
    folder = commonpath([dirname(miss.right) for miss in fact.misses])
    under = f" under `{folder}/`" if folder else ""
    return Words(
        f"{fact.right}, not {fact.wrong}",
        f"Agents look for `*{fact.wrong}` files where the name ends in `{fact.right}`.",
        f"Expect `*{fact.right}` rather than `*{fact.wrong}`{under}, "
        f"as in `{basename(meant(fact.misses[0]))}`.",
        f"*{fact.right}",
    )


def _guesses(fact: Fact) -> list[str]:
    return list(grouped(fact.misses, lambda miss: miss.wrong))


def _shown(path: str) -> str:
    return path if is_file(path) else f"{path}/"


def _listed(names: Iterable[str], conjunction: str = "and") -> str:
    *others, last = (f"`{name}`" for name in dict.fromkeys(names))
    return f"{', '.join(others)} {conjunction} {last}" if others else last
