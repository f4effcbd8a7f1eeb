"""What an extractor is: two pure functions, with stored notes between them.

`observe` sees one session and keeps the little that matters. Notes outlive the transcript, so
`conclude` can join a failure to a fix that was found months later in another session.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Generic, TypeVar

from msgspec import Struct

from ..transcripts.session import Session


class Kind(StrEnum):
    GOTCHA = "gotcha"
    PATTERN = "pattern"
    DECISION = "decision"


class Note(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One thing seen in a session. Subclass it; fields are stored as JSON, redacted."""

    ref: str  # the call or message; with `slot`, unique in the project
    slot: int = 0  # tells apart several notes on one call or message
    session: str  # in `conclude`, a fork's notes carry the id of the original
    at: datetime


class Sighting(Struct, frozen=True, gc=False):
    session: str
    ref: str
    at: datetime
    quote: str = ""  # the error, or the person's words


class Finding(Struct, frozen=True, kw_only=True):
    """One lesson, with all the evidence for it."""

    key: str  # its signature: the same on a teammate's machine, and as evidence grows
    kind: Kind
    rule: str  # one imperative line; it is the sign's solution
    title: str
    problem: str
    evidence: tuple[Sighting, ...]  # each time it went wrong or was said, oldest first
    clean: tuple[Sighting, ...] = ()  # one for each session that got it right first time
    offered: bool = True  # false: knowledge that can be queried, and is never proposed
    proven: bool = True  # false: it may wait in the review, and is never sent as a card
    explicit: bool = False  # a person asked for it to be remembered
    category: str = ""
    folder: str = ""  # set when it is about the files of one folder, relative to the root
    file_patterns: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()  # CREATE, UPDATE, DELETE, READ, RUN
    tags: tuple[str, ...] = ()
    template: str = ""
    personal: bool = False  # about this machine, so no business of teammates
    warning: str = ""  # what the reviewer should weigh before approving


N = TypeVar("N", bound=Note)


@dataclass(frozen=True)
class Extractor(Generic[N]):
    name: str
    version: int  # raise it when `observe` changes: every transcript is then read again
    note: type[N]
    # The second argument is the root of the checkout that the session ran in.
    observe: Callable[[Session, str], Iterable[N]]
    # One project's notes: sessions by their start, and each session's as they were observed.
    conclude: Callable[[Sequence[N]], Iterable[Finding]]
    offers: bool = True  # false: no finding is ever `offered`, so a preview can skip it
