"""Gathering what a person typed, with what it was an answer to."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from posixpath import basename
from typing import Any

from ..domain.episode import TakenBack, TypedMessage
from ..domain.session import Action, Call, Message, Outcome, Session
from ..text.paths import portable
from ..text.redact import redact
from .contract import Extractor
from .lasting import INSTRUCTION_FILE, LANGUAGES
from .typed import own_words

LONGEST_CALL, LONGEST_ANSWERED = 80, 200  # characters
JUST_AFTER = 5  # calls
_MEMORY = re.compile(rf"(?:^|/)(?i:{INSTRUCTION_FILE})$|/\.\w+/(?:.*/)?memor(?:y|ies)/")
# A call and the words typed when refusing it share a ref, so each kind of note has its own slot.
_TAKEN_BACK_SLOT, _FIRST_REMARK_SLOT = 1, 2


def observe(session: Session, root: str) -> Iterator[TypedMessage | TakenBack]:
    for ref in dict.fromkeys(session.taken_back):
        yield TakenBack(ref=ref, slot=_TAKEN_BACK_SLOT, session=session.id, at=session.ended)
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


def _from_remark(remark: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The first release kept a note for each clause of a message. `History` joins them again.

    It took words such as "from now on" off the clause, and kept their meaning as its `force`:
    1 if it was worded as a rule, and 2 if it was to be remembered.
    """
    text, force, language = remark["text"], remark.get("force", 0), remark.get("language", "en")
    if force == 2 and language in LANGUAGES:
        text = f"{LANGUAGES[language].remember}{text}"
    elif force == 1 and language == "en" and not text.lower().startswith(("always", "never")):
        text = f"In general, {text}"
    yield {
        "type": "typed",
        "ref": remark["ref"],
        "slot": _FIRST_REMARK_SLOT + remark.get("slot", 0),
        "session": remark["session"],
        "at": remark["at"],
        "text": text,
    }


MESSAGES: Extractor[TypedMessage | TakenBack] = Extractor(
    "messages",
    1,
    TypedMessage | TakenBack,
    observe,
    conclude=None,
    predecessors={"stated": _from_remark},
)
