"""The trial against history: which of a project's past calls a matcher would have stopped."""

import asyncio
import re
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..agents.sessions import read
from ..context import Context
from ..domain.episode import FailedCall, Success
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.session import Action, AgentId, Call, Outcome, Session
from ..extractors.calls import CALLS
from ..extractors.calls.errors import error_of
from ..store import guards
from ..store.guards import PastTranscript
from ..text.paths import portable
from ..text.shell import resolve
from .matcher import Matcher, below
from .words import has_words, words_in

_EDITS = (Action.CREATE, Action.EDIT, Action.DELETE)
_WORKTREE = re.compile(r"^(?:\.\w+/)?\.?worktrees?/[^/]+/?")


class Hit(NamedTuple):
    """A past call that the matcher would have stopped."""

    session: str
    ref: str
    at: datetime
    text: str  # the command or the file that matched
    failed: bool


class PastSession(NamedTuple):
    """What shows whether a session had a rule."""

    agent: AgentId
    started: datetime
    branch: str
    instructions: frozenset[str]  # what it recorded having loaded


@dataclass(frozen=True)
class Trial:
    hits: tuple[Hit, ...]  # oldest first
    sessions: int  # how many were tried
    gone: int  # of those, how many have no transcript any more; only their failures are known
    past: Mapping[str, PastSession] = field(default_factory=dict)  # the others, by id

    @property
    def failed(self) -> int:
        return sum(hit.failed for hit in self.hits)

    @property
    def worked(self) -> int:
        return len(self.hits) - self.failed


async def try_on_history(
    ctx: Context, project: Project | None, matchers: Sequence[Matcher]
) -> list[Trial]:
    """One trial for each matcher. With no project, they are tried on every project.

    It reads the scanned transcripts again, once for all the matchers: the stored notes do not hold
    every call that worked.
    """
    past = await guards.past_transcripts(ctx.store.read, project, CALLS.name)
    return await asyncio.to_thread(_try, past, matchers, ctx.config.secrets)


def _try(
    past: list[PastTranscript], matchers: Sequence[Matcher], secrets: Collection[str]
) -> list[Trial]:
    hits: list[dict[str, Hit]] = [{} for _ in matchers]  # by ref, since a fork repeats calls
    needed = [matcher.needed_words() for matcher in matchers]
    whole: dict[str, PastSession] = {}
    for transcript in past:
        if session := _read(transcript.path, secrets):
            loaded = frozenset(map(sys.intern, session.instructions))
            facts = PastSession(session.agent, session.started, session.branch, loaded)
            whole.setdefault(transcript.session, facts)  # Its subagents' files come later.
        relative = partial(_relative, transcript)
        for call in session.calls if session else _stored_failures(transcript):
            edited = [call.path] if call.action in _EDITS else []
            if call.outcome is Outcome.UNKNOWN or not (call.command or edited):
                continue
            words = words_in(f"{call.command or call.path} {call.cwd}")
            for matcher, lines, found in zip(matchers, needed, hits, strict=True):
                if not any(has_words(words, line) for _, line in lines):
                    continue
                if text := matcher.breach(call.command, edited, call.cwd, relative):
                    failed = call.outcome is not Outcome.OK or error_of(call) is not None
                    text = portable(text, transcript.top)
                    hit = Hit(transcript.session, call.ref, call.at, text, failed)
                    found.setdefault(call.ref, hit)
    sessions = len({transcript.session for transcript in past})
    in_order = (sorted(found.values(), key=lambda hit: hit.at) for found in hits)
    return [Trial(tuple(found), sessions, sessions - len(whole), whole) for found in in_order]


def _read(path: Path | None, secrets: Collection[str]) -> Session | None:
    with suppress(UserError, OSError):
        return read(path, secrets) if path else None
    return None


def _stored_failures(transcript: PastTranscript) -> Iterator[Call]:
    try:
        notes = msgspec.json.decode(transcript.notes, type=list[FailedCall | Success])
    except msgspec.DecodeError:
        return
    for note in notes:
        if isinstance(note, FailedCall) and note.action is Action.SHELL:
            yield Call(
                ref=note.ref,
                at=note.at,
                cwd=resolve(note.folder, transcript.top),
                tool="",
                action=note.action,
                outcome=Outcome.FAILED,
                command=note.text,
            )


def _relative(transcript: PastTranscript, path: str) -> str | None:
    """By the paths alone, since the worktree that a session ran in may be long gone."""
    for top in (transcript.top, transcript.root):
        for spelling in (top, portable(top, "")):
            if (inside := below(path, spelling)) is not None:
                return _WORKTREE.sub("", inside)
    return None
