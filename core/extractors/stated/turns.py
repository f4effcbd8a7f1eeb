"""A message with what the agent did on either side of it, which shows how it was meant."""

import re
from dataclasses import dataclass
from functools import cached_property

from ...domain.session import Action, Call, Message, Outcome, Session

_WRITES = (Action.EDIT, Action.CREATE)
_INSTRUCTIONS = re.compile(r"(?:^|/)(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md$", re.I)
_MEMORY = re.compile(r"/\.(?:claude|codex)/(?:.*/)?memor(?:y|ies)/")
_JUST_NOW = 5  # calls


@dataclass
class Turn:
    message: Message
    earlier: str  # the person's previous message
    before: list[Call]
    after: list[Call]

    @cached_property
    def follows_edits(self) -> bool:
        return any(call.action in _WRITES for call in self.before)

    @property
    def was_filed(self) -> bool:
        """True if the agent went on to edit an instruction file."""
        return _wrote(self.after, _INSTRUCTIONS)

    @property
    def was_memorised(self) -> bool:
        """True if the agent at once wrote to its own memory, which the team does not share."""
        return _wrote(self.after[:_JUST_NOW], _MEMORY)

    def just_ran(self, programs: frozenset[str]) -> bool:
        recent = self.before[-_JUST_NOW:]
        return any(not programs.isdisjoint(call.command.split(maxsplit=5)) for call in recent)


def turns(session: Session) -> list[Turn]:
    found: list[Turn] = []
    calls: list[Call] = []
    for step in session.steps:
        if isinstance(step, Message):
            earlier = found[-1].message.text if found else ""
            found.append(Turn(step, earlier, before=calls, after=[]))
            calls = found[-1].after
        else:
            calls.append(step)
    return found


def _wrote(calls: list[Call], path: re.Pattern[str]) -> bool:
    return any(
        call.action in _WRITES and call.outcome is Outcome.OK and path.search(call.path)
        for call in calls
    )
