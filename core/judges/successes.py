"""What worked in a project, indexed so that a lesson need not look through all of it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

from ..domain.episode import Success

_RUN = re.compile(r"[a-z0-9]+")


class Successes:
    """Every list that it gives is oldest first."""

    def __init__(self, successes: Sequence[Success]) -> None:
        self.by_form: dict[str, list[Success]] = {}
        self.by_path: dict[str, list[Success]] = {}
        for success in successes:
            for form in success.forms:
                self.by_form.setdefault(form, []).append(success)
            for path in success.paths:
                self.by_path.setdefault(path, []).append(success)
        self.programs: dict[str, list[str]] = {}  # each with its forms
        for form in self.by_form:
            self.programs.setdefault(form.partition(" ")[0], []).append(form)

    def running(
        self, program: str, words: Iterable[str] = (), without: Iterable[str] = ()
    ) -> list[Success]:
        """Those that ran the program with all of `words`, and none of `without`."""
        wanted, unwanted = set(words), set(without)
        found = [
            self.by_form[form]
            for form in self.programs.get(program, ())
            if wanted.issubset(parts := form.split()) and unwanted.isdisjoint(parts)
        ]
        return oldest_first(found)

    def opening(self, is_wanted: Callable[[str], bool]) -> list[Success]:
        return oldest_first(found for path, found in self.by_path.items() if is_wanted(path))

    def surely_lacks(self, word: str) -> bool:
        """Quicker than searching all that worked. A flag of one letter may be joined to others."""
        return len(word) > 2 and not self._runs.issuperset(_RUN.findall(word))

    def text_about(self, program: str) -> str:
        """In lower case: the paths that worked, and the forms that hold `program`, or all forms."""
        if not program:
            return self._everything
        return "\n".join([self._names, *map(str.lower, self._forms_by_word.get(program, ()))])

    @cached_property
    def _runs(self) -> set[str]:
        return set(_RUN.findall(self._everything))

    @cached_property
    def _names(self) -> str:
        return "\n".join(text for text in (*self.by_form, *self.by_path) if " " not in text).lower()

    @cached_property
    def _everything(self) -> str:
        return "\n".join([self._names, *self.by_form]).lower()

    @cached_property
    def _forms_by_word(self) -> dict[str, list[str]]:
        forms = defaultdict(list)
        for form in self.by_form:
            for word in form.lower().split():
                forms[word].append(form)
        return forms


def oldest_first(groups: Iterable[Iterable[Success]]) -> list[Success]:
    return sorted(chain.from_iterable(groups), key=attrgetter("at"))
