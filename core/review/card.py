"""Everything that a reviewer is shown about one proposal, whichever front end shows it."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime

from ..agents.loading import read_or_empty
from ..audit.cost import Section, sections
from ..audit.passages import Document
from ..config.schema import SignSettings
from ..context import Context
from ..domain.duplicates import CODE, nearest, normalised
from ..domain.finding import Example, Kind
from ..domain.lesson import Evidence, Source
from ..domain.project import from_home
from ..domain.proposal import Proposal, Status
from ..domain.sign import Correction
from ..domain.track_record import TrackRecord
from ..guards.enforce import can_enforce, has_guard
from ..instructions import changes, targets
from ..instructions.escaping import escape_lines, unescape
from ..instructions.signs import render
from ..instructions.targets import Target
from ..store import clones, guards, lessons, proposals
from ..store.database import Db
from ..text.snapshot import snapshot
from ..text.tokens import tokens
from .destination import follow_branch, is_for_our_branch
from .draft import InstructionFiles
from .maintain import track_record_of

WORD_EFFORT = 30  # A gap or a changed word is as slow to read as this many characters.


@dataclass(frozen=True)
class SimilarRule:
    """The closest existing rule: a sign, a line of an instruction file, or a rejected rule."""

    text: str
    contradicts: bool
    says_it_all: bool
    proposal: Proposal | None  # None for a line that signkeeper did not write

    @property
    def replaceable(self) -> bool:
        return self.proposal is not None and self.proposal.status == Status.APPLIED


@dataclass(frozen=True)
class OverBudget:
    """The size that the instruction file would have with the new sign."""

    tokens: int
    lines: int
    budget: SignSettings
    dearest: Section | None  # None if the file has no sections to choose from
    weakest: Proposal | None = None  # None if every sign in that file is new, works or is guarded


@dataclass(frozen=True)
class Occurrence:
    """One time that the mistake was made, or the rule was said."""

    seen: Evidence
    example: Example | None  # its commands, if it was a failed call


@dataclass(frozen=True)
class Card:
    proposal: Proposal
    now: datetime
    text: str  # exactly what approving writes to the file; for a correction, its diff
    failures: list[Evidence]  # oldest first
    track_record: TrackRecord
    other_projects: int
    replaced: Proposal | None
    branch: str = ""
    clone: str = ""  # the folder that gets the sign, if the project has several on this machine
    is_enforced: bool = False
    can_enforce: bool = False
    ends_a_guard: bool = False  # the sign that it replaces or removes has one
    # These need the instruction files, and are filled in only where a reviewer can act on them.
    target: Target | None = None
    choices: tuple[Target, ...] = ()
    similar: SimilarRule | None = None
    over_budget: OverBudget | None = None
    obstacle: str = ""  # why the sign could not be written now

    @property
    def confidence(self) -> int:
        return self.proposal.lesson.confidence(self.now)

    @property
    def tokens(self) -> int:
        """What approving adds to the file. For a correction it can be negative."""
        if edit := self.proposal.sign.edit:
            return tokens("".join(edit.new)) - tokens("".join(edit.old))
        return tokens(self.text)

    @property
    def rule(self) -> str:
        """The rule as an agent will read it."""
        return as_written(self.proposal.sign.solution)

    @property
    def has_recurred(self) -> bool:
        return self.proposal.has_recurred

    @property
    def has_evidence(self) -> bool:
        """Whether it comes from sessions."""
        if self.proposal.is_from_audit:
            return any(seen.session != Source.AUDIT for seen in self.failures)
        return not self.proposal.lesson.submitted

    @property
    def occurrences(self) -> list[Occurrence]:
        """The last of each session, newest first."""
        examples = {example.ref: example for example in self.proposal.lesson.finding.examples}
        latest = {seen.session: seen for seen in self.failures}.values()
        newest_first = sorted(latest, key=lambda seen: seen.at, reverse=True)
        return [Occurrence(seen, examples.get(seen.ref)) for seen in newest_first]

    @property
    def clearest(self) -> Occurrence | None:
        """The occurrence that the card shows: one with a fix, like the rule, and quick to read."""
        if self.has_recurred:
            return next(iter(self.occurrences), None)
        is_stated = self.proposal.lesson.finding.kind == Kind.DECISION
        named = set(" ".join(CODE.findall(self.proposal.sign.solution)).split())

        def clarity(occurrence: Occurrence) -> tuple[bool, bool, int, int]:
            if not (example := occurrence.example):
                return is_stated, False, 0, 0
            shown = f"{example.failed} {example.worked}"
            fit = sum(word in shown for word in named)
            changes = {*example.failed.split()} ^ {*example.worked.split()}
            effort = len(shown) + WORD_EFFORT * (len(changes) + shown.count("…"))
            return not is_stated, bool(example.worked), fit, -effort

        return max(self.occurrences, key=clarity, default=None)

    @property
    def other_target(self) -> Target | None:
        """A file that more agents load, or one that reaches an agent which made the mistake."""
        if not (target := self.target):
            return None
        unseen = set(target.unseen_by)
        missed = unseen.intersection(seen.agent for seen in self.failures)
        useful = (
            choice
            for choice in self.choices
            if choice.scope == target.scope
            and (unseen > set(choice.unseen_by) or missed.difference(choice.unseen_by))
        )
        return min(useful, key=lambda choice: len(choice.unseen_by), default=None)

    @property
    def similar_number(self) -> int | None:
        return self.similar.proposal.id if self.similar and self.similar.proposal else None

    @property
    def can_replace(self) -> bool:
        """Whether the similar rule is a sign that this proposal could take the place of."""
        return self.similar is not None and self.similar.replaceable

    @property
    def suggested(self) -> Target | None:
        """One of the user's own files, if the lesson seems not to be about this project."""
        if self.target and self.target.scope in ("global", "personal"):
            return None
        scopes = ["global"] if self.other_projects else []
        if self.proposal.lesson.finding.personal:
            scopes += ["personal", "global"]
        found = (choice for scope in scopes for choice in self.choices if choice.scope == scope)
        return next(found, None)


def as_written(text: str) -> str:
    """A field of a sign as it stands in the file, without the backslashes of escaping."""
    return "\n".join(map(unescape, escape_lines(text)))


async def card_for(ctx: Context, number: int) -> Card:
    db = ctx.store.read
    proposal = await follow_branch(ctx, number)
    project, lesson = proposal.project, proposal.lesson
    evidence = await lessons.evidence(db, lesson)
    is_enforced = await has_guard(db, proposal)
    card = Card(
        proposal=proposal,
        now=ctx.now(),
        text=_diff(edit) if (edit := proposal.sign.edit) else render(proposal.sign).strip(),
        failures=[seen for seen in evidence if seen.failed],
        track_record=await track_record_of(db, proposal, evidence),
        other_projects=await lessons.other_projects(db, lesson),
        replaced=await proposals.replaced(db, proposal),
        branch=proposal.branch,
        clone=from_home(project.root) if await clones.has_several(db, project) else "",
        is_enforced=is_enforced,
        can_enforce=not is_enforced and can_enforce(proposal),
        ends_a_guard=await guards.of_sign(db, proposal.replaces or 0) is not None,
    )
    if proposal.status in (Status.REJECTED, Status.RETIRED):
        return card
    others = await proposals.having(db, Status.APPLIED, Status.REJECTED, project=project)
    others = [other for other in others if other.lesson.id != lesson.id and not other.removal]
    others = [other for other in others if not other.sign.correction]
    files = await InstructionFiles.of(ctx, project)
    card = await asyncio.to_thread(_with_files, ctx, card, files, others)
    if not (over := card.over_budget):
        return card
    return replace(card, over_budget=replace(over, weakest=await _weakest(db, card, others)))


async def _weakest(db: Db, card: Card, others: list[Proposal]) -> Proposal | None:
    """Of the file's signs that fail or have long been idle, the one with the lowest confidence."""
    target = card.proposal.target
    signs = [other for other in others if other.status == Status.APPLIED and other.target == target]
    for sign in sorted(signs, key=lambda sign: sign.lesson.confidence(card.now)):
        record = await track_record_of(db, sign)
        is_idle = sign.lesson.confidence(card.now) < sign.lesson.peak and not record.held
        if (is_idle or record.recurred > record.held) and not await has_guard(db, sign):
            return sign
    return None


def _diff(edit: Correction) -> str:
    lines = [*(f"- {line}" for line in edit.old), *(f"+ {line}" for line in edit.new)]
    return "\n".join(line.rstrip("\r\n") for line in lines)


@snapshot()
def _with_files(ctx: Context, card: Card, files: InstructionFiles, others: list[Proposal]) -> Card:
    proposal, root = card.proposal, files.root
    if proposal.sign.correction:  # It has no other file to go to, and adds no rule.
        is_pending = proposal.status == Status.PENDING
        return replace(card, obstacle=_obstacle(ctx, proposal, files) if is_pending else "")
    settings = ctx.signs_for(root)
    target = targets.describe(root, proposal.target, files.agents)
    choices = files.choices(proposal.lesson.finding.folder)
    card = replace(card, target=target, choices=tuple(choices))
    if proposal.status != Status.PENDING:
        return card
    if proposal.removal:
        return card
    return replace(
        card,
        similar=None
        if card.replaced or proposal.sign.flagged
        else _similar_rule(ctx, proposal, files, others),
        over_budget=_over_budget(ctx, card, settings),
        obstacle=_obstacle(ctx, proposal, files),
    )


def _obstacle(ctx: Context, proposal: Proposal, files: InstructionFiles) -> str:
    by_branch = is_for_our_branch(ctx, proposal)
    return changes.reason_to_refuse(
        files.root, proposal.target, proposal.sign, agents=files.agents, by_branch=by_branch
    )


def _similar_rule(
    ctx: Context, proposal: Proposal, files: InstructionFiles, others: list[Proposal]
) -> SimilarRule | None:
    ours = {normalised(text) for other in others for text in _texts(other)}
    theirs = [line for line in files.said(proposal.target).lines if normalised(line) not in ours]
    lines = [other.sign.solution for other in others] + theirs
    if not (near := nearest(proposal.sign.solution, lines)):
        return None
    own = others[near.index] if near.index < len(others) else None
    # People keep secrets in their instruction files, and a card leaves the machine.
    return SimilarRule(ctx.scrub(lines[near.index]), near.contradicts, near.says_it_all, own)


def _texts(proposal: Proposal) -> tuple[str, ...]:
    return proposal.sign.title, proposal.sign.problem, proposal.sign.solution


def _over_budget(ctx: Context, card: Card, budget: SignSettings) -> OverBudget | None:
    target = card.proposal.target
    if card.replaced and card.replaced.target == target:
        return None
    document = Document(target, target.name, read_or_empty(target))
    text = f"{document.text}\n{card.text}"
    size, lines = tokens(text), len(text.splitlines())
    if size <= budget.max_tokens and lines <= budget.max_lines:
        return None
    found = sections(document)
    dearest = replace(found[0], title=ctx.scrub(found[0].title)) if len(found) > 1 else None
    return OverBudget(size, lines, budget, dearest)
