"""What is learned from transcripts: notes from one session, and findings from many."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from .confidence import FIRST, PROMOTED, earned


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


class StoredNotes(NamedTuple):
    """One extractor's notes on one transcript."""

    extractor: str
    version: int
    body: bytes  # a JSON list


class Sighting(Struct, frozen=True, gc=False):
    """One time that a mistake was made, or a rule was said."""

    session: str
    ref: str
    at: datetime
    quote: str = ""  # the error, or the person's words


class Example(Struct, frozen=True, omit_defaults=True):
    """The commands of one sighting, shortened for a card."""

    ref: str
    failed: str
    worked: str = ""  # empty if no later call was seen to do as the rule says
    unsandboxed: bool = False  # it worked outside the sandbox


class Finding(Struct, frozen=True, kw_only=True):
    """One lesson, with all the evidence for it."""

    key: str  # identifies it: the same on a teammate's machine, and as evidence grows
    kind: Kind
    rule: str  # one imperative line; it is the sign's solution
    title: str
    problem: str
    evidence: tuple[Sighting, ...]  # each time it went wrong or was said, oldest first
    clean: tuple[Sighting, ...] = ()  # one for each session that got it right first time
    examples: tuple[Example, ...] = ()  # for the latest of the evidence
    offered: bool = True  # false: knowledge that can be queried, and is never proposed
    proven: bool = True  # false: it may wait in the review, and is never sent as a card
    explicit: bool = False  # a person asked for it to be remembered
    category: str = ""
    folder: str = ""  # set when it is about the files of one folder, relative to the root
    file_patterns: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()  # CREATE, UPDATE, DELETE, READ, RUN
    tags: tuple[str, ...] = ()
    template: str = ""
    personal: bool = False  # about this machine, so of no use to teammates
    warning: str = ""  # what the reviewer should weigh before approving
    built_in_advice: bool = False  # the rule is our own text, so its evidence need not show it

    @property
    def start(self) -> int:
        """Its confidence after one session."""
        return PROMOTED if self.explicit else FIRST

    @property
    def peak(self) -> int:
        return earned(len({sighting.session for sighting in self.evidence}), start=self.start)
