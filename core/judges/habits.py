"""Requests that people in many projects repeat, and whose rule needs no model to word.

You type "commit and update the changelog" in session after session. It never says "always", and
as a rule it would mean "do it now", so each habit here has a wording of its own.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..domain.finding import Finding, Kind, Sighting
from .history import History

SESSIONS = 3
SHARE = 0.02  # of the project's sessions; in a long history, anything is asked three times
_LONGEST_MESSAGE = 300  # characters
_NEGATED = re.compile(r"\b(?:not|don'?t|never|no|without|stop)\b[^.,;]*$", re.I)
_UPDATE = r"\b(?:update|add [^.?]{0,30}? to) (?:also )?(?:the |our )?@?"


class Habit(NamedTuple):
    key: str
    request: str  # a regular expression
    title: str
    rule: str
    personal: bool = False  # about how this person works with agents


HABITS = (
    Habit(
        "write:changelog",
        rf"{_UPDATE}change ?log",
        "Changelog",
        "When you add a feature or fix a bug, update the changelog.",
    ),
    Habit(
        "write:releasenotes",
        rf"{_UPDATE}release[ _-]?notes",
        "Release notes",
        "Before a release, bring the release notes up to date with the changes since the last one.",
    ),
    Habit(
        "write:docs",
        rf"(?:\balso|\band|, then) {_UPDATE}(?:docs|documentation|readme)\b"
        rf"|{_UPDATE}(?:docs|documentation|readme)\b[^.]{{0,30}}\b(?:accordingly|as well|too)\b",
        "Documentation",
        "When a change affects what the README or other documentation says, update it too.",
    ),
    Habit(
        "pr:draft",
        r"\b(?:open|create|raise|make)(?: up)? (?:an? |the )?"
        r"(?:draft (?:pr|pull request)|(?:pr|pull request) (?:as|in) (?:a )?draft)\b",
        "Draft pull requests",
        "Open pull requests as drafts.",
    ),
    Habit(
        "not:commit",
        r"\b(?:do not|don'?t) commit(?: anything)?(?: yet)?(?:[.,!]|$)",
        "When to commit",
        "Do not commit unless you are asked to.",
        personal=True,
    ),
    Habit(
        "not:push",
        r"\b(?:do not|don'?t) push(?: anything)?(?: yet)?(?:[.,!]|$)",
        "When to push",
        "Do not push unless you are asked to.",
        personal=True,
    ),
)


def requests_in(text: str) -> dict[str, bool]:
    """The key of each habit that a text mentions, and whether it asks for it."""
    return {
        habit.key: not _NEGATED.search(text, 0, found.start())
        for habit in HABITS
        if (found := re.search(habit.request, text, re.I | re.M))
    }


def habits(history: History, stated: Sequence[str]) -> Iterator[Finding]:
    """`stated` are the rules in the person's own words. One on the same subject comes first."""
    messages = history.messages
    enough = max(SESSIONS, SHARE * len({message.session for message in messages}))
    short = (message for message in messages if len(message.text) <= _LONGEST_MESSAGE)
    asked = [(one, found) for one in short if (found := history.memo.call(requests_in, one.text))]
    for habit in HABITS:
        evidence: list[Sighting] = []
        for message, requests in asked:
            if habit.key not in requests:
                continue
            if not requests[habit.key]:
                evidence.clear()  # "Do not update the changelog" ends the habit.
            else:
                quote = " ".join(message.text.split())
                evidence.append(Sighting(message.session, message.ref, message.at, quote))
        if len({seen.session for seen in evidence}) >= enough and not any(
            habit.key in requests_in(rule) for rule in stated
        ):
            yield Finding(
                key=f"stated:{habit.key}",
                kind=Kind.DECISION,
                rule=habit.rule,
                title=habit.title,
                problem="",
                evidence=tuple(evidence),
                personal=habit.personal,
            )
