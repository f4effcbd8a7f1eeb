"""Checks of everything that signkeeper depends on. Each problem says how to fix it."""

import asyncio
import os
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from ..agents.formats import format_problem
from ..agents.loading import is_file
from ..agents.registry import agent_names, all_agents
from ..agents.sessions import transcripts_in
from ..config.locations import config_file
from ..config.schema import Config, ModelSettings, SignSettings
from ..context import Context
from ..delivery.remote import Remote
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.sign import Sign
from ..guards.decide import is_index_current, write_index
from ..guards.enforce import guards_in_force
from ..guards.health import missed_calls
from ..guards.settings import agents_here
from ..instructions import changes, git, targets
from ..model.question import ModelError, Question, object_of
from ..review.draft import InstructionFiles
from ..review.verdicts import waiting
from ..store import guards, proposals, transcripts
from ..transcripts.own_calls import OPENING
from . import skipped
from .status import Overview, overview

Level = Literal["ok", "note", "fault"]
# Never written: it is used to ask whether a sign could be written.
SAMPLE_SIGN = Sign(
    id="probe", title="Title", problem="A problem.", solution="A solution.", origin="-"
)
# It holds nothing of the user's.
TEST_QUESTION = Question(
    prompt=f'{OPENING} Answer with this JSON and nothing else: {{"ready": true}}',
    schema=object_of(ready={"type": "boolean"}),
    reply_tokens=400,
)


class _TestAnswer(msgspec.Struct):
    ready: bool


@dataclass(frozen=True)
class Check:
    topic: str
    level: Level
    text: str


def _check_result(topic: str, problem: str, ok_text: str) -> Check:
    return Check(topic, "fault", problem) if problem else Check(topic, "ok", ok_text)


async def run_checks(ctx: Context) -> list[Check]:
    db = ctx.store.read
    is_intact = await db.value("PRAGMA quick_check(1)") == "ok"
    damage = f"It is damaged. Restore {ctx.folder} from a backup, or move it away."
    checks = [_check_result("database", "" if is_intact else damage, str(ctx.folder))]
    checks += await asyncio.to_thread(lambda: list(_check_transcript_folders(ctx.config)))
    checks += [Check("transcripts", "fault", text) for text in await skipped.dead_mappings(ctx)]
    checks += _check_named_folders(ctx)
    pending = await waiting(ctx)
    for project in await transcripts.projects(db):
        if ctx.wants(project.root):
            files = await InstructionFiles.of(ctx, project)
            checks.append(await asyncio.to_thread(_check_project, ctx, project, files))
            signs = await proposals.having(db, Status.APPLIED, project=project)
            checks += await asyncio.to_thread(_check_signs_are_seen, project, files, signs)
            checks += _check_other_clones(project, pending)
        elif ctx.config.projects.wants(project.root):
            others = ", ".join(map(str, ctx.named.of(project.root)))
            text = f"{project.root} is excluded, as it holds the same repository as {others}."
            checks.append(Check(project.name, "note", text))
    checks += await _check_guards(ctx)
    if settings := ctx.config.model:
        checks.append(await _check_model(ctx, settings))
    status = await overview(ctx)
    shown = {check.text for check in checks}
    checks += [Check("status", "fault", text) for text in status.problems if text not in shown]
    checks += [Check("skipped", "note", text) for text in await skipped.skipped_sessions(ctx)]
    for reason, count in (await transcripts.skipped(db)).most_common(5):
        checks.append(Check("skipped", "note", f"{count} of the transcripts: {reason}"))
    return [*checks, _check_learning(status, pending)]


def _check_named_folders(ctx: Context) -> Iterator[Check]:
    for folder in ctx.config.named_folders():
        if not (os.path.lexists(folder) or ctx.named.knows(folder)):
            text = f"It names {folder}, which is not there, so that setting has no effect."
            yield Check("config", "note", f"{text} If the folder has moved, correct the path.")


def _check_other_clones(project: Project, pending: list[Proposal]) -> Iterator[Check]:
    """A card that has been seen keeps its clone, though the work has moved to another."""
    for each in pending:
        if each.project == project and each.project.root != project.root:
            yield Check(
                project.name, "note", f"#{each.id} goes to {each.target}, as its card says."
            )


async def _check_guards(ctx: Context) -> list[Check]:
    """It also restores the index of guards, without which the hook lets everything through."""
    if not (in_force := await guards_in_force(ctx)):
        return []
    if not is_index_current(ctx.folder, await guards.active(ctx.store.read)):
        async with ctx.store.transaction() as db:
            write_index(ctx.folder, await guards.active(db))
    problems = [(each, each.problem()) for each in agents_here()]
    checks = []
    for each, problem in problems:
        # Leaving one agent without the hook may be a choice.
        level: Level = "ok" if not problem else "fault" if each.has_our_hook() else "note"
        text = problem or f"the hook is in {each.path}"
        checks.append(Check("guards", level, f"{each.agent}: {text}"))
    if missed := missed_calls(ctx):
        text = f"Calls that lately ran unchecked, as the hook was too slow or failed: {missed}."
        checks.append(Check("guards", "note", text))
    works = any(not problem for _, problem in problems)  # If not, `status` has that fault.
    return [Check("guards", "ok" if works else "note", f"{len(in_force)} switched on"), *checks]


async def _check_model(ctx: Context, settings: ModelSettings) -> Check:
    from ..learn.budget import Asker, OverBudget  # slow to import
    from ..model.asking import back_end, parsed

    try:
        parse = partial(parsed, shape=_TestAnswer)
        await Asker(ctx, settings).ask(TEST_QUESTION, parse, history=False)
    except OverBudget as error:
        return Check("model", "note", f"It was not tested. {error}")
    except ModelError as error:
        return Check("model", "fault", ctx.scrub(str(error)))
    account = await back_end(settings).account(settings)
    paid = f", paid for by {account}" if account else ""
    return Check("model", "ok", f"it answers in the expected format{paid}")


def _check_transcript_folders(config: Config) -> Iterator[Check]:
    added = skipped.added_folders(config)
    for folder, count in added.items():
        cure = "" if count else ". Check the path in `transcripts.folders`, and your sync."
        yield Check("transcripts", "ok" if count else "note", f"in {folder}: {count}{cure}")
    yield from (Check("transcripts", "fault", text) for text in skipped.unread_folders(config))
    missing = []
    for agent in all_agents():
        found: list[Path] = []
        for folder in filter(os.path.exists, agent.transcript_folders()):
            if os.access(folder, os.R_OK | os.X_OK if folder.is_dir() else os.R_OK):
                files = transcripts_in(agent, folder)
                found += files
                yield Check(agent.id, "ok", f"transcripts in {folder}: {len(files)}")
            else:
                cure = "Give yourself access to it."
                yield Check(agent.id, "fault", f"{folder} cannot be read. {cure}")
        if not found:
            missing.append(agent)
        if problem := format_problem(agent, found):
            yield Check(agent.id, "note", problem)
    if len(missing) == len(all_agents()) and not any(added.values()):
        folders = ", ".join(str(agent.transcript_folders()[-1]) for agent in missing)
        yield Check(
            "transcripts",
            "fault",
            f"There are none in {folders}. Work with an agent first. If a variable such as "
            f"{missing[0].variables[0]} moves its folder, set it for signkeeper too.",
        )
    elif missing:
        yield Check("agents", "ok", f"no transcripts of {agent_names(a.id for a in missing)}")


def _check_project(ctx: Context, project: Project, files: InstructionFiles) -> Check:
    root = project.root
    if not root.is_dir():
        cure = "If it has moved, run `signkeeper status` in its new folder."
        return Check(
            project.name, "note", f"{root} is gone, so its lessons are not offered. {cure}"
        )
    target = files.target("")
    in_git = (root / ".git").exists()
    settings = ctx.signs_for(root)
    by_branch = in_git and settings.delivers
    problem = changes.reason_to_refuse(
        root, target.path, SAMPLE_SIGN, agents=files.agents, by_branch=by_branch
    )
    if by_branch:
        check = _check_delivery(project, target.path, settings, problem)
    else:
        problem = problem or (git.commit_problem(root) if in_git else "")
        no_git = "" if in_git else ", with no commits: it is not in git"
        check = _check_result(project.name, problem, f"signs go to {target.path}{no_git}")
    if target.unseen_by and check.level != "fault":
        unseen = agent_names(target.unseen_by)
        text = f"{check.text}; {unseen} will not see them. {targets.TO_REACH_ALL}"
        return Check(project.name, "note", text)
    return check


def _check_delivery(project: Project, file: Path, settings: SignSettings, problem: str) -> Check:
    """The checkout's state is of no account here, since it is not used."""
    remote = Remote.of(project.root, settings.branch)
    text = f"signs go to {project.label(file)} on {remote.branch}, to be merged into {remote.base}"
    if reason := git.cannot_commit(project.root):
        problem = f"Signs cannot be committed, because {reason}."
    elif settings.pushes and not remote.name:
        problem = "There is no remote to push signs to. Add one, or change `signs.deliver`."
    elif settings.pushes and not problem and not shutil.which("gh"):
        return Check(project.name, "note", f"{text}; without `gh`, you open the pull request")
    return _check_result(project.name, problem, text)


def _check_signs_are_seen(
    project: Project, files: InstructionFiles, signs: list[Proposal]
) -> list[Check]:
    """A file that was created after a sign can hide it, even an empty one."""
    checks = []
    for root, path in sorted({(s.project.root, s.target) for s in signs if is_file(s.target)}):
        target = targets.describe(root, path, files.agents)
        if target.unseen_by and target.scope in ("project", "folder") and files.agents:
            text = f"{agent_names(target.unseen_by)} will not see the signs in {path}."
            if empty := targets.empty_file_hiding(root, target):
                text += f" Delete the empty {empty.name} beside it."
            checks.append(Check(project.name, "note", text))
    return checks


def _check_learning(status: Overview, pending: list[Proposal]) -> Check:
    """If no cards are arriving, explain why."""
    strong = sum(proposal.promoted_at is not None for proposal in pending)
    if not status.last_scan and not status.sessions:
        why = "Nothing has been scanned yet. Run `signkeeper extract`, or `signkeeper run`."
    elif not status.sessions:
        why = "No session belongs to a project on this machine; see the lines above."
    elif status.paused:
        why = "Cards are paused. Send /resume to the bot."
    elif not status.counts.total():
        why = (
            f"Sessions read: {status.sessions}. No mistake has come back in them together with "
            "a fix, and no lasting rule was stated. That takes a few sessions in one project."
        )
    elif pending and not strong:
        why = (
            "No lesson is strong enough for a card, which takes three sessions and a fix that "
            f"worked. Weaker ones in `signkeeper review`: {len(pending)}."
        )
    else:
        text = f"sessions read: {status.sessions}; lessons awaiting review: {len(pending)}"
        return Check("learning", "ok", text)
    return Check("learning", "note", why)


def check_config_file(config: Config) -> Check:
    """A config file that holds a token should be readable only by its owner."""
    path = config_file()
    if not path.exists():
        return Check("config", "ok", f"there is no {path}, so the defaults hold")
    if config.secrets and path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        return Check("config", "note", f"Others can read its token. Run `chmod 600 {path}`.")
    return Check("config", "ok", str(path))
