"""Which turns of a conversation the person took back by rewinding it."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")
START = ""  # What comes before the first prompt.


class TurnTree:
    """A turn is a prompt and what follows it, and is named by the prompt's id.

    Each record names its parent. After a rewind the file only grows, but the next prompt's
    parent is in an earlier turn. Only prompts can start a branch, so parallel calls, which also
    share a parent, lose nothing. A record with an unknown parent, as after a compaction, stays
    in the current turn.
    """

    def __init__(self) -> None:
        self._current = self._last_prompt = START
        self._turn_of: dict[str | None, str] = {}
        self._previous: dict[str, str] = {}
        self._changes: list[tuple[int, str]] = [(0, START)]  # A step's position, and its turn.
        self._is_linked = False

    def add(self, record: str, parent: str | None, position: int) -> None:
        """`position` is the number of steps before this record."""
        turn = self._turn_of.get(parent)
        if turn is None:
            turn = self._current
        else:
            self._is_linked = True
        if record and (turn := self._turn_of.setdefault(record, turn)) != self._current:
            self._enter(turn, position)

    def start_turn(self, prompt: str, position: int, *, is_root: bool) -> None:
        """The record that was just added is a prompt. `is_root`: it says that it has no parent."""
        if prompt and prompt not in self._previous:
            self._previous[prompt] = START if is_root and self._is_linked else self._current
            self._turn_of[prompt] = self._last_prompt = prompt
            self._enter(prompt, position)

    def split(self, steps: Sequence[T]) -> tuple[list[T], list[T]]:
        """The steps that lead to the last prompt or follow it, and those that were taken back."""
        live, turn = {START}, self._last_prompt
        while turn not in live:
            live.add(turn)
            turn = self._previous[turn]
        kept: list[T] = []
        taken_back: list[T] = []
        ends = [position for position, _ in self._changes[1:]] + [len(steps)]
        for (start, turn), end in zip(self._changes, ends, strict=True):
            (kept if turn in live else taken_back).extend(steps[start:end])
        return kept, taken_back

    def _enter(self, turn: str, position: int) -> None:
        self._current = turn
        self._changes.append((position, turn))
