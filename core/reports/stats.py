"""What repeated mistakes have cost, and what each sign costs and does.

Every figure is counted from the transcripts, except a sign's tokens, which are an estimate.
Nothing here guesses at what would have happened without a sign.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ..context import Context
from ..domain.confidence import QUIET_PERIOD
from ..domain.episode import FailedCall
from ..domain.errors import NotFound
from ..domain.finding import Kind
from ..domain.lesson import Evidence
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.track_record import Attempt, TrackRecord
from ..guards.enforce import can_enforce
from ..instructions.signs import render
from ..learn.history import load_history
from ..review.maintain import track_record_of, watch_signs
from ..review.verdicts import waiting
from ..store import guards, lessons, proposals, transcripts
from ..text.tokens import tokens
from .knowledge import find_projects

# A call that took longer was probably waiting for a person's permission, so it is not timed.
LONGEST_CALL = timedelta(minutes=10)
RECENT_SESSIONS = 6  # by which a sign is judged to be failing


@dataclass(frozen=True)
class Cost:
    """The failed calls alone. What the agent did to recover from them is not counted."""

    failed_calls: int = 0
    sessions: int = 0
    seconds: float = 0
    input_tokens: int = 0  # cached ones too
    output_tokens: int = 0
    # Not every transcript records these, so the sums above may cover fewer calls.
    calls_with_time: int = 0
    calls_with_tokens: int = 0


@dataclass(frozen=True)
class Mistake:
    proposal: Proposal
    cost: Cost


@dataclass(frozen=True)
class SignStats:
    proposal: Proposal
    estimated_tokens: int  # that it adds to each session
    record: TrackRecord
    failing: bool
    can_enforce: bool = False  # and has no guard yet


@dataclass(frozen=True)
class Stats:
    sessions: int = 0  # that were read
    cost: Cost = field(default_factory=Cost)  # a call that two mistakes share counts once
    mistakes: Sequence[Mistake] = ()  # the most failed calls first
    repeated_rules: int = 0  # that a person said in more than one session
    times_said: int = 0
    blocked: int = 0  # calls that guards denied
    signs: Sequence[SignStats] = ()  # the failing ones first, then the most tried


@dataclass(frozen=True)
class _Failure:
    project: Project
    seen: Evidence
    call: FailedCall | None  # None if only the evidence is left


async def has_scanned(ctx: Context) -> bool:
    """Whether any session has been read yet."""
    return bool(await transcripts.sessions(ctx.store.read))


async def stats(ctx: Context, project: str = "", *, since: datetime | None = None) -> Stats:
    """`project` is a name or a folder's absolute path. An empty one means every project.

    With `since`, the mistakes and their cost are counted from then on. Signs keep their records.
    """
    await watch_signs(ctx)
    db, projects = ctx.store.read, await find_projects(ctx, project)
    if project and not projects:
        raise NotFound(f"I know no project “{project}”. Check it, or leave it out to see all.")
    projects = [each for each in projects if ctx.wants(each.root)]
    signs = await proposals.having(db, Status.APPLIED, Status.APPROVED)
    live = [each for each in (*signs, *await waiting(ctx)) if each.project in projects]
    live = [each for each in live if not each.is_from_audit]
    repeated = await _repeated(ctx, live, since)
    failures = await _failures(ctx, [pair for pair in repeated if _kind(pair[0]) is Kind.GOTCHA])
    said = [seen for proposal, seen in repeated if _kind(proposal) is Kind.DECISION]
    mistakes = [Mistake(proposal, _cost(own)) for proposal, own in failures if own]
    records = [await _sign_stats(ctx, each) for each in live if each.status == Status.APPLIED]
    return Stats(
        sessions=sum([await transcripts.sessions(db, each, since) for each in projects]),
        cost=_cost(failure for _, own in failures for failure in own),
        mistakes=sorted(mistakes, key=lambda each: (-each.cost.failed_calls, each.proposal.id)),
        repeated_rules=len(said),
        times_said=len({seen.ref for evidence in said for seen in evidence}),
        blocked=await guards.count_blocks(db, projects, since),
        signs=sorted(records, key=lambda each: (not each.failing, -len(each.record.since))),
    )


def is_failing(attempts: Sequence[Attempt], now: datetime) -> bool:
    """Whether the mistake recurred twice or more, in half of the last few sessions, and lately."""
    recent = attempts[-RECENT_SESSIONS:]
    failed = [attempt.at for attempt in recent if attempt.failed]
    return len(failed) > 1 and 2 * len(failed) >= len(recent) and now - failed[-1] < QUIET_PERIOD


def _kind(proposal: Proposal) -> Kind:
    return proposal.lesson.finding.kind


async def _repeated(
    ctx: Context, live: Iterable[Proposal], since: datetime | None
) -> list[tuple[Proposal, list[Evidence]]]:
    """One proposal for each lesson that came up in several sessions, with those occasions."""
    by_lesson: dict[int, Proposal] = {}
    for proposal in live:
        by_lesson.setdefault(proposal.lesson.id, proposal)
    repeated = []
    for proposal in by_lesson.values():
        evidence = await lessons.evidence(ctx.store.read, proposal.lesson)
        failed = [seen for seen in evidence if seen.failed]
        wanted = [seen for seen in failed if since is None or seen.at > since]
        if wanted and not proposal.lesson.submitted and len({seen.session for seen in failed}) > 1:
            repeated.append((proposal, wanted))
    return repeated


async def _failures(
    ctx: Context, repeated: Collection[tuple[Proposal, list[Evidence]]]
) -> list[tuple[Proposal, list[_Failure]]]:
    """Join the evidence to the episodes, which know what each call cost."""
    found: list[tuple[Proposal, list[_Failure]]] = [(proposal, []) for proposal, _ in repeated]
    seen_in = {seen.project for _, evidence in repeated for seen in evidence}
    for project in await transcripts.projects(ctx.store.read):
        if project.id not in seen_in:
            continue
        history = await load_history(ctx, project)
        calls = {call.ref: call for call in history.failures}
        # A mistake may also cite what a person said about it.
        messages = {message.ref for message in history.messages} - calls.keys()
        for (_, own), (_, evidence) in zip(found, repeated, strict=True):
            failed = (e for e in evidence if e.project == project.id and e.ref not in messages)
            own += [_Failure(project, seen, calls.get(seen.ref)) for seen in failed]
    return found


def _cost(failures: Iterable[_Failure]) -> Cost:
    unique = {(each.project, each.seen.ref): each for each in failures}.values()
    calls = [each.call for each in unique if each.call]
    longest = LONGEST_CALL.total_seconds()
    times = [call.seconds for call in calls if call.seconds is not None and call.seconds <= longest]
    return Cost(
        failed_calls=len(unique),
        sessions=len({(each.project, each.seen.session) for each in unique}),
        seconds=round(sum(times), 3),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        calls_with_time=len(times),
        calls_with_tokens=sum(bool(call.input_tokens or call.output_tokens) for call in calls),
    )


async def _sign_stats(ctx: Context, sign: Proposal) -> SignStats:
    record = await track_record_of(ctx.store.read, sign)
    # A new wording is not blamed for the sessions that had the old one.
    written = (sign.written_at or sign.created_at).replace(microsecond=0)
    attempts = [attempt for attempt in record.since if attempt.at >= written]
    failing = is_failing(attempts, ctx.now())
    is_open = can_enforce(sign) and not await guards.of_sign(ctx.store.read, sign.id)
    return SignStats(sign, tokens(render(sign.sign).strip()), record, failing, is_open)
