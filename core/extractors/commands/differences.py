"""How the arguments of two commands differ, and whether the second still has the first's goal."""

import re
from collections import Counter
from typing import NamedTuple

from ...text.command import PLACING, Words, is_flag, is_text, name_of, values_apart, word_set

_MOST_CHANGES = 5
# They change what is shown, never whether it works.
_COSMETIC = re.compile(
    r"(-v+|-q|--verbose|--quiet|--silent|--tb|--(no-)?colou?r|--reporter|--no-?capture|-count"
    r"|--no-pager|--watch|-x|--bail|--maxfail|--no-header|--stacktrace|--info|--debug"
    r"|--oneline|--short|--porcelain|--console|--nologo)(=.*)?"
)
# They make a run pass by running less of it.
NARROWING = word_set(
    "-k -t -m -run -g --grep --tests --lib --lf -short --testNamePattern --test --dry-run"
    " --collect-only --list --listTests --no-run --only -only-testing"
    " --fix --write --update"
)
_ONE_PART = word_set("-p --package --filter -F --project -w --workspace -pl --bin --testsuite")


class Difference(NamedTuple):
    removed: list[str]
    added: list[str]

    def __bool__(self) -> bool:
        return bool(self.removed or self.added)

    @property
    def is_of_options(self) -> bool:
        """Whether it is small, and leaves alone the things that the command is aimed at."""
        if len(self.removed) + len(self.added) > _MOST_CHANGES:
            return False
        leading = (*self.removed[:1], *self.added[:1])
        return NARROWING.isdisjoint(self.added) and all(w[:1] in ("-", "") for w in leading)

    @property
    def runs_as_much(self) -> bool:
        """Whether a check that passes with this change has passed all that it failed before."""
        picks_a_part = not _ONE_PART.isdisjoint(self.added) and "1" not in self.added
        return self.is_of_options and not self.removed and not picks_a_part

    @property
    def is_of_folders(self) -> bool:
        """Whether the same things are named, from another folder."""
        added = self.added[2:] if self.added and self.added[0] in PLACING else self.added
        return sorted(map(name_of, self.removed)) == sorted(map(name_of, added))

    @property
    def without_texts(self) -> "Difference":
        """A retry often rewords its message; that is no part of its fix."""
        if not any(map(is_text, self.removed)) or not any(map(is_text, self.added)):
            return self
        return Difference(*([word for word in side if not is_text(word)] for side in self))

    @property
    def options(self) -> list[str]:
        """The flags that were added, each with its value."""
        return [
            word
            for before, word in zip(["", *self.added], self.added, strict=False)
            if word[:1] in ("-", "") or (is_flag(before) and not is_text(word))
        ]


def difference(failed: Words, retry: Words, *, exact: bool = False) -> Difference:
    before, after = (Counter(_telling(words, exact=exact)) for words in (failed, retry))
    return Difference(list(before - after), list(after - before))


def _telling(words: Words, *, exact: bool) -> list[str]:
    kept = [word for word in words[1:] if exact or not _COSMETIC.fullmatch(word)]
    return [word.removeprefix("./").rstrip("/") or word for word in values_apart(kept)]


def likeness(one: Words, other: Words) -> float:
    """The share of the shorter command's names that the longer one has too."""
    names, others = (set(re.findall(r"\w+", " ".join(words))) for words in (one, other))
    return len(names & others) / max(1, min(len(names), len(others)))
