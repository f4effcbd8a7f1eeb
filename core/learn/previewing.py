"""Both of the model's jobs for a preview, which has no store: one day's budget, in memory."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import msgspec

from ..config.schema import Model
from ..domain.finding import Finding
from ..model import excerpts, proposing, rewording
from ..model.asking import ask, estimate
from ..model.findings import findings
from ..model.question import ModelFault, Question, Reply, Unavailable
from ..review.propose import PREDEFINED
from ..store.model import SOURCE, Excerpt, Statement

MOST_FAULTS_IN_A_ROW = 3
T = TypeVar("T")


class Sitting:
    """Afterwards it tells what was spent, what went unread, and why."""

    def __init__(self, settings: Model, secrets: list[str]) -> None:
        self._settings = settings
        self.extractor = excerpts.extractor(secrets)
        self._proposed: list[Finding] = []
        self._given: Sequence[Finding] = ()
        self._faults_in_a_row = 0
        self.tokens = self.calls = self.unread = 0
        self.trouble = ""

    def conclude(
        self, notes: Iterable[Any], forks: Mapping[str, str], found: Mapping[str, Sequence[Finding]]
    ) -> dict[str, list[Finding]]:
        """What the model adds to what the extractors have `found`."""
        once = {note.ref: note for note in reversed(list(notes))}
        self._proposed = findings(self._read(once.values()), forks, found)
        self._given = found.get(PREDEFINED, ())
        return {SOURCE: self._proposed}

    def worded(self, finding: Finding, *, for_card: bool) -> tuple[Finding, bool]:
        """The finding as a reviewer would see it, and whether the model wrote its rule."""
        if finding in (*self._proposed, *self._given) or not for_card:
            return finding, finding in self._proposed
        check = partial(rewording.reworded, rule=finding.rule)
        rule = self._ask(rewording.question(finding.rule), check) or finding.rule
        return msgspec.structs.replace(finding, rule=rule), rule != finding.rule

    def _read(self, notes: Iterable[Excerpt]) -> list[tuple[Excerpt, Statement]]:
        newest_first = sorted(notes, key=lambda excerpt: excerpt.at, reverse=True)
        found: dict[str, list[Statement]] = {}
        waiting = list({excerpt.text: excerpt for excerpt in newest_first}.values())
        while batch := proposing.batch_of(waiting):
            del waiting[: len(batch)]
            check = partial(proposing.statements, batch=batch)
            found |= self._ask(proposing.question(batch), check) or {}
        self.unread = sum(excerpt.text not in found for excerpt in newest_first)
        return [(one, stated) for one in newest_first for stated in found.get(one.text, ())]

    def _ask(self, question: Question, check: Callable[[Reply], T]) -> T | None:
        if self._faults_in_a_row >= MOST_FAULTS_IN_A_ROW:
            return None
        cost = estimate(self._settings, question)
        if self.tokens + cost > self._settings.tokens_per_day:
            self.trouble = "The budget is spent. Raise `model.tokens_per_day` in the config."
            return None
        answer = None
        try:
            reply = asyncio.run(ask(self._settings, question))
            cost = reply.tokens
            answer = check(reply)
            self._faults_in_a_row = 0
        except Unavailable as fault:
            self.trouble, self._faults_in_a_row = str(fault), MOST_FAULTS_IN_A_ROW
            return None
        except ModelFault as fault:
            self.trouble = str(fault)
            self._faults_in_a_row += 1
        self.tokens += cost
        self.calls += 1
        return answer
