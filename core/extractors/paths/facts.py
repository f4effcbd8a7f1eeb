"""Group wrong guesses by the one fact that would have prevented them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from posixpath import basename, dirname

from ..evidence import HABIT, RECURS, grouped, sessions
from .likeness import Likeness, ancestors, folder_meant, is_file, stem
from .notes import PathNote

Misses = Sequence[PathNote]


class Shape(StrEnum):
    PREFIX = "prefix"  # `right` was left off the front
    FOLDER = "folder"  # the folder `wrong` stands for the folder `right`
    FILE = "file"  # every guess stands for the file `right`
    ENDING = "ending"  # names end in `right`, not `wrong`


@dataclass(frozen=True)
class Fact:
    shape: Shape
    right: str
    misses: Misses
    wrong: str = ""


def facts(misses: Misses, known: set[str]) -> Iterator[Fact]:
    """Each miss serves one fact at most. `known` has every file and folder seen to exist."""
    for find in (_prefixes, lambda left: _folders(left, known), _files, _endings, _moves):
        found = list(find(misses))
        yield from found
        explained = {miss for fact in found for miss in fact.misses}
        misses = [miss for miss in misses if miss not in explained]


def meant(miss: PathNote) -> str:
    """The file or folder that the guess stood for, as far as its own session shows."""
    wrong, right = miss.wrong, miss.right
    if is_file(wrong):
        is_package = f"{dirname(right)}.".startswith(f"{wrong.rpartition('.')[0]}.")
        return dirname(right) if is_package and stem(right) != stem(wrong) else right
    return folder_meant(wrong, right) or dirname(right)


def _prefixes(misses: Misses) -> Iterator[Fact]:
    for prefix, group in grouped(misses, _prefix_left_off).items():
        heads = {miss.wrong.partition("/")[0] for miss in group}
        if len(heads) > 1 and sessions(group) >= HABIT:
            yield Fact(Shape.PREFIX, prefix, group)


def _prefix_left_off(miss: PathNote) -> str | None:
    right = meant(miss)
    return right.removesuffix(f"/{miss.wrong}") if right.endswith(f"/{miss.wrong}") else None


def _folders(misses: Misses, known: set[str]) -> Iterator[Fact]:
    for folder, group in grouped(misses, lambda miss: _absent_folder(miss, known)).items():
        one_file = len({miss.wrong for miss in group}) == 1 and is_file(group[0].wrong)
        if one_file or sessions(group) < RECURS:
            continue
        votes = grouped(group, partial(_stands_for, folder))
        if (right := _agreed(votes)) is not None:
            yield Fact(Shape.FOLDER, right, group, folder)


def _absent_folder(miss: PathNote, known: set[str]) -> str | None:
    folder = dirname(miss.wrong) if is_file(miss.wrong) else miss.wrong
    return next((above for above in ancestors(folder) if above and above not in known), None)


def _stands_for(folder: str, miss: PathNote) -> str | None:
    if not miss.right:
        return None
    right, rest = f"/{meant(miss)}", miss.wrong.removeprefix(folder)
    if right.endswith(rest):
        return right.removesuffix(rest)[1:]
    return folder_meant(folder, miss.right) or dirname(miss.right)


def _agreed(votes: dict[str, list[PathNote]]) -> str | None:
    """The answer that most sessions found, if it is well enough founded."""
    if not votes:
        return None
    (answer, backers), *others = votes.items()
    if others and sessions(others[0][1]) == sessions(backers):
        return None
    alike = any(miss.likeness >= Likeness.SIMILAR for miss in backers)
    return answer if alike or sessions(backers) >= RECURS else None


def _files(misses: Misses) -> Iterator[Fact]:
    by_guess = grouped(misses, lambda miss: miss.wrong if is_file(miss.wrong) else None)
    backing = {right: sessions(group) for right, group in grouped(misses, meant).items()}
    answers = {wrong: _answer(group, backing) for wrong, group in by_guess.items()}
    for right, group in grouped(misses, lambda miss: answers.get(miss.wrong)).items():
        if _well_founded(right, group):
            yield Fact(Shape.FILE, right, group)


def _answer(same_guess: Misses, backing: dict[str, int]) -> str | None:
    """What this guess led to most often; of equals, what other guesses led to as well."""
    votes = grouped(same_guess, lambda miss: meant(miss) or None)

    def weight(right: str) -> tuple[int, int, int]:
        return sessions(votes[right]), max(miss.likeness for miss in votes[right]), backing[right]

    return max(votes, key=weight, default=None)


def _well_founded(right: str, group: Misses) -> bool:
    backers = [miss for miss in group if meant(miss) == right]
    dissent = [miss for miss in group if miss.right and meant(miss) != right]
    if sessions(backers) <= sessions(dissent):
        return False
    repeated = any(sessions(g) >= RECURS for g in grouped(group, lambda m: m.wrong).values())
    alike = [miss for miss in backers if miss.likeness >= Likeness.SIMILAR]
    return repeated or sessions(alike) >= RECURS or sessions(backers) >= HABIT


def _endings(misses: Misses) -> Iterator[Fact]:
    for (wrong, right), group in grouped(misses, _endings_of).items():
        if sessions(group) >= HABIT:
            yield Fact(Shape.ENDING, right, group, wrong)


def _moves(misses: Misses) -> Iterator[Fact]:
    """Different files, each looked for in one folder that exists, and found in one other."""
    namesakes = [miss for miss in misses if basename(miss.wrong) == basename(miss.right)]
    by_folders = grouped(namesakes, lambda miss: (dirname(miss.wrong), dirname(miss.right)))
    for (wrong, right), group in by_folders.items():
        if wrong and sessions(group) >= RECURS:
            yield Fact(Shape.FOLDER, right, group, wrong)


def _endings_of(miss: PathNote) -> tuple[str, str] | None:
    name = stem(miss.wrong)
    if not is_file(miss.wrong) or name != stem(miss.right):
        return None
    if basename(miss.wrong) == basename(miss.right):
        return None
    return basename(miss.wrong).partition(name)[2], basename(miss.right).partition(name)[2]
