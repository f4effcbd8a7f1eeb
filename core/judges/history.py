"""What a judge reads: all of one project's episodes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from ..domain.episode import Episode, FailedCall, Success, TakenBack, TypedMessage
from ..domain.finding import Note
from .memo import Memo
from .successes import Successes

R = TypeVar("R")


@dataclass(frozen=True)
class History:
    """Each list is oldest first."""

    failures: list[FailedCall]
    messages: list[TypedMessage]
    successes: list[Success]
    memo: Memo = field(default_factory=Memo, compare=False)

    @classmethod
    def of(cls, notes: Iterable[Note], memo: Memo | None = None) -> Self:
        in_order = sorted(notes, key=lambda note: note.at)
        taken_back = {note.ref for note in in_order if isinstance(note, TakenBack)}
        in_order = [note for note in in_order if note.ref not in taken_back]
        return cls(
            [note for note in in_order if isinstance(note, FailedCall)],
            _joined(note for note in in_order if isinstance(note, TypedMessage)),
            [note for note in in_order if isinstance(note, Success)],
            memo or Memo(),
        )

    @cached_property
    def _by_ref(self) -> dict[str, list[Episode]]:
        # One ref can have two: a call that was refused, and the words typed when refusing it.
        found: dict[str, list[Episode]] = {}
        for episodes in (self.failures, self.messages):
            for episode in episodes:
                found.setdefault(episode.ref, []).append(episode)
        return found

    @cached_property
    def worked(self) -> Successes:
        return Successes(self.successes)

    def about(self, failure: FailedCall, function: Callable[[FailedCall], R]) -> R:
        """As `memo.call`, for one of `failures`, and quicker when it is asked again."""
        if (key := (function, id(failure))) not in self._results:
            self._results[key] = self.memo.call(function, failure)
        result: R = self._results[key]
        return result

    @cached_property
    def _results(self) -> dict[object, Any]:
        return {}

    def episodes(self, refs: Iterable[str]) -> list[Episode]:
        return [episode for ref in refs for episode in self._by_ref.get(ref, ())]


def _joined(notes: Iterable[TypedMessage]) -> list[TypedMessage]:
    """One for each message. A whole message has slot 0; the first release stored its clauses."""
    by_ref: dict[str, list[TypedMessage]] = {}
    for note in notes:
        by_ref.setdefault(note.ref, []).append(note)
    messages = []
    for parts in by_ref.values():
        first, *rest = sorted(parts, key=lambda part: part.slot)
        if rest and first.slot:
            first = replace(first, text="\n".join(part.text for part in (first, *rest)))
        messages.append(first)
    return messages
