"""Gathering what a person typed, with what it was an answer to."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from posixpath import basename

from ..domain.episode import TypedMessage
from ..domain.session import Action, Call, Message, Outcome, Session
from ..text.paths import portable
from ..text.redact import redact
from ..text.typed import own_words
from .contract import Extractor

LONGEST_CALL, LONGEST_ANSWERED = 80, 200  # characters
JUST_AFTER = 5  # calls
_MEMORY = re.compile(
    r"(?:^|/)[A-Z]+(?:\.local)?\.md$(?<!README\.md)|/\.\w+/(?:.*/)?memor(?:y|ies)/"
)


def observe(session: Session, root: str) -> Iterator[TypedMessage]:
    last_call, is_first = None, True
    for index, step in enumerate(session.steps):
        if isinstance(step, Call):
            last_call = step
            continue
        # Redacted whole: once it is cut up, a secret may no longer look like one.
        if text := own_words(redact(step.text)):
            yield TypedMessage(
                ref=step.ref,
                session=session.id,
                at=step.at,
                text=portable(text, root),
                channel=step.channel,
                opens_session=is_first,
                last_call=portable(_described(last_call), root)[:LONGEST_CALL] if last_call else "",
                answers=portable(redact(step.answers), root)[-LONGEST_ANSWERED:],
                memorised=_wrote_memory(session.steps[index + 1 : index + 1 + JUST_AFTER]),
            )
        last_call, is_first = None, False


def _described(call: Call) -> str:
    text = call.command or f"{call.tool} {basename(call.path)}"
    return redact(text.strip().partition("\n")[0][:2000])


def _wrote_memory(steps: Sequence[Call | Message]) -> bool:
    return any(
        isinstance(call, Call)
        and call.action in (Action.EDIT, Action.CREATE)
        and call.outcome is Outcome.OK
        and _MEMORY.search(call.path)
        for call in takewhile(lambda step: isinstance(step, Call), steps)
    )


MESSAGES = Extractor("messages", 1, TypedMessage, observe, conclude=None)
