"""Switching a guard on and off, for a sign or for a line that the user wrote."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..agents.loading import read_or_empty
from ..agents.registry import all_agents, is_global_file
from ..context import Context
from ..domain.errors import Conflict, NotFound, UserError
from ..domain.finding import Kind
from ..domain.guard import Guard
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.sign import LIST_MARKER, FlaggedLine
from ..instructions import files, targets
from ..store import guards, proposals, transcripts
from ..store.database import Db
from ..text.clip import clip
from ..text.files import real_path
from .conditions import opens_with_a_condition
from .decide import is_in_force, write_index
from .derive import NotExact, derive, says_it_fails
from .lines import Written, rules_by_line, wording
from .matcher import Matcher
from .trial import Trial, try_on_history

_FORBIDS = re.compile(r"(?i)\b(?:never|must not|forbidden|banned|prohibited|not allowed)\b")


@dataclass(frozen=True)
class Rule:
    """What is to be enforced."""

    project: Project
    file: Path
    text: str
    is_about_a_mistake: bool  # as against a prohibition of something that would work
    sign: int | None = None  # its number, unless the user wrote it
    condition: str = ""  # the words around it that limit it
    heading: str = ""  # of a line of the user's

    @property
    def name(self) -> str:
        return f"#{self.sign}" if self.sign else "That line"

    @property
    def everywhere(self) -> bool:
        return is_global_file(real_path(self.file))

    def matcher(self) -> Matcher:
        """Raises `NotExact`."""
        if self.condition:
            said = clip(self.condition, 80)
            raise NotExact(f'"{said}" may be a condition on it, which a guard cannot judge')
        return derive(self.text, "" if self.everywhere else _folder_of(self.project, self.file))


@dataclass(frozen=True)
class Plan:
    """What a person is shown before a guard is switched on."""

    rule: Rule
    matcher: Matcher
    trial: Trial

    @property
    def allows_repeat(self) -> bool:
        return _allows_repeat(self.rule, self.matcher)


def rule_of(sign: Proposal) -> Rule:
    lesson, text = sign.lesson, sign.sign.solution
    if flagged := _line_of(sign):
        # It is the line that is enforced, as it stands now.
        file, is_made = Path(flagged.file), sign.status is Status.APPLIED
        words = " ".join((text if is_made else LIST_MARKER.sub("", flagged.text, count=1)).split())
        rules = rules_by_line(read_or_empty(file)).values()
        written = next((rule for rule in rules if words in rule.text), Written(""))
        return _users_rule(sign.project, file, written)
    was_seen_to_fail = lesson.finding.kind is Kind.GOTCHA and not lesson.submitted
    is_mistake = was_seen_to_fail or _reads_as_a_mistake(text, sign.sign.problem)
    condition = sign.sign.title if opens_with_a_condition(sign.sign.title) else ""
    return Rule(sign.project, sign.target, text, is_mistake, sign.id, condition)


def _users_rule(project: Project, file: Path, written: Written) -> Rule:
    text, condition, heading = written
    return Rule(project, file, text, _reads_as_a_mistake(text), None, condition, heading)


def _line_of(proposal: Proposal) -> FlaggedLine | None:
    """The user's line, if the proposal is about that and is no sign of its own."""
    flagged = proposal.sign.flagged
    is_ignored = flagged and flagged.kind == "ignored" and not proposal.is_sign
    return flagged if proposal.sign.correction or is_ignored else None


async def has_guard(db: Db, proposal: Proposal) -> bool:
    if _line_of(proposal):
        return await _guard_of(db, rule_of(proposal)) is not None
    return await guards.of_sign(db, proposal.id) is not None


def can_enforce(sign: Proposal) -> bool:
    """Whether to offer it: the sign is in its file, and its rule can be matched exactly."""
    try:
        if flagged := _line_of(sign):
            return flagged.kind == "ignored" and bool(rule_of(sign).matcher())
        return sign.status is Status.APPLIED and bool(rule_of(sign).matcher())
    except NotExact:
        return False


async def rule_of_sign(ctx: Context, number: int) -> Rule:
    return rule_of(await proposals.get(ctx.store.read, number))


async def rule_of_line(ctx: Context, root: Path, file: Path, number: int) -> Rule:
    """The list item or paragraph that has that line, counted from 1."""
    file = real_path(file)
    if not (is_global_file(file) or file in map(real_path, targets.instruction_files(root))):
        raise NotFound(f"{file} is no instruction file of this project. Name one, as CLAUDE.md:12.")
    if not (written := rules_by_line(files.read(file) or "").get(number)):
        raise NotFound(f"Line {number} of {file.name} holds no rule. Check the number.")
    if ctx.scrub(written.text) != written.text:
        raise UserError(
            f"Line {number} of {file.name} seems to hold a secret. Take that out first."
        )
    project = await transcripts.find_project(ctx.store.read, root)
    shown = Written(*map(ctx.scrub, written))
    return _users_rule(project, file, shown)


async def plan_for(ctx: Context, rule: Rule) -> Plan:
    """What the guard would match, and what it would have stopped. It changes nothing."""
    await _check_still_stands(ctx.store.read, rule)
    matcher = _exact_matcher(rule)
    [trial] = await try_on_history(ctx, None if rule.everywhere else rule.project, [matcher])
    return Plan(rule, matcher, trial)


async def switch_on(ctx: Context, rule: Rule) -> None:
    """Show the plan first. If the guard is on already, this changes nothing."""
    matcher = _exact_matcher(rule)
    async with ctx.store.transaction() as db:
        await _check_still_stands(db, rule)
        as_json = msgspec.json.encode(matcher).decode()
        old = await _guard_of(db, rule)
        if old and old.matcher != as_json:  # An earlier version read the rule differently.
            await guards.switch_off(db, old)
        for stopped in await _renewed_by(db, rule, as_json):
            await guards.switch_off(db, stopped)
        if not old or old.matcher != as_json:
            await guards.add(
                db,
                await transcripts.project_at(db, rule.project.root),
                everywhere=rule.everywhere,
                proposal=rule.sign,
                file=rule.file,
                rule=rule.text,
                matcher=as_json,
                allows_repeat=_allows_repeat(rule, matcher),
            )
        write_index(ctx.folder, await guards.active(db))


async def switch_off(ctx: Context, rule: Rule) -> bool:
    """False if it was not on."""
    async with ctx.store.transaction() as db:
        if guard := await _guard_of(db, rule):
            await guards.switch_off(db, guard)
            write_index(ctx.folder, await guards.active(db))
    return guard is not None


async def guards_in_force(ctx: Context) -> list[Guard]:
    found = filter(is_in_force, await guards.active(ctx.store.read))
    return sorted(found, key=lambda guard: (guard.root, guard.id))


async def _guard_of(db: Db, rule: Rule) -> Guard | None:
    wanted = rule.sign, rule.file, wording(rule.text)
    active = await guards.active(db)
    return next((g for g in active if (g.proposal, g.file, wording(g.rule)) == wanted), None)


async def _renewed_by(db: Db, rule: Rule, matcher: str) -> list[Guard]:
    """The guards of the rule's earlier wordings."""
    if rule.sign:
        return [guard for guard in await guards.lapsed(db) if guard.proposal == rule.sign]
    alike = (g for g in await guards.active(db) if (g.file, g.matcher) == (rule.file, matcher))
    return [guard for guard in alike if not is_in_force(guard)]


async def _check_still_stands(db: Db, rule: Rule) -> None:
    if not rule.sign:
        return
    sign = await proposals.get(db, rule.sign)
    if sign.status is not Status.APPLIED:
        why = {
            Status.PENDING: "is not in its file. Approve it first",
            Status.APPROVED: "is approved, but not yet in its file. Try again in a moment; "
            "`signkeeper status` says if something holds it up",
        }.get(sign.status, "is not in its file. Only a sign can be enforced")
        raise Conflict(f"#{sign.id} {why}.")
    if sign.sign.solution != rule.text:
        raise Conflict(f"#{sign.id} has changed since you saw it. Ask to enforce it again.")


def _exact_matcher(rule: Rule) -> Matcher:
    try:
        return rule.matcher()
    except NotExact as reason:
        cure = "These forms can: Run `a`, not `b`. Never run `b`. Never edit `path`."
        if rule.condition:
            cure = "If it always holds, write it apart from those words."
        raise UserError(
            f"{rule.name} cannot be matched exactly, so it gets no guard: {reason}. {cure}"
        ) from None


def _reads_as_a_mistake(rule: str, problem: str = "") -> bool:
    return not _FORBIDS.search(rule) and says_it_fails(f"{problem} {rule}")


def _allows_repeat(rule: Rule, matcher: Matcher) -> bool:
    """An edit of a protected file would succeed, so that is always a prohibition."""
    return rule.is_about_a_mistake and not matcher.files


def _folder_of(project: Project, file: Path) -> str:
    """The folder that an instruction file is for: `web` for `web/.claude/CLAUDE.md`."""
    if not file.is_relative_to(project.root):
        return ""
    folder = f"/{file.parent.relative_to(project.root).as_posix()}/"
    names = (name for agent in all_agents() for name in agent.file_names(project.root))
    own = [*(agent.rules_folder for agent in all_agents()), *(str(Path(n).parent) for n in names)]
    for name in filter(None, own):
        folder = folder.partition(f"/{name}/")[0] + "/"
    return folder.strip("/")
