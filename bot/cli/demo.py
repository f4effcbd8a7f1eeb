"""`signkeeper demo`: from a mistake to a committed sign, in a temporary repository."""

import asyncio
import json
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from ...core.config.schema import Config, SignSettings
from ...core.context import Context, open_context
from ...core.domain.errors import UserError
from ...core.learn.scan import scan
from ...core.reports.stats import stats
from ...core.review import verdicts
from ...core.review.card import card_for
from ..views.card import card_lines
from ..views.stats import stats_lines
from ..views.text import Span, bold, dim, line
from .review import apply_and_report
from .terminal import ask, interactive, show

CONFIG = Config(signs=SignSettings(layout="bullet"))  # as for a new user
INSTRUCTIONS = "# Bakery\n\nThe shop's order service. Keep changes small.\n"
# Each step is a command, its exit status and its output.
Step = tuple[str, int, str]
WRONG: Step = ("npm test", 1, 'npm error Missing script: "test"')
RIGHT: Step = ("make test", 0, "42 passed in 1.3s")
TASKS = ("Add a rye loaf", "Fix the delivery fee", "Round prices to cents")
LATER_TASKS = ("Add buns", "Add tax", "Print receipts", "Close on Mondays")


@click.command("demo")
def demo_command() -> None:
    """Play the whole story in a temporary repository. It needs no account."""
    asyncio.run(play())


async def play() -> None:
    with tempfile.TemporaryDirectory(prefix="signkeeper-demo-") as temporary:
        folder = Path(temporary).resolve()
        repo = make_repository(folder / "bakery")
        async with open_context(CONFIG, folder=folder / "state") as ctx:
            await _story(ctx, repo)
    show("", "The demo's repository is deleted. For your own projects: signkeeper start")


async def _story(ctx: Context, repo: Path) -> None:
    _chapter("1. An agent makes the same mistake in three sessions")
    for task in TASKS:
        show(line(f"{task}: ", dim(f"{WRONG[0]} failed, then {RIGHT[0]} worked")))
    await scan(ctx, sessions_before(repo))

    _chapter("2. signkeeper reads their transcripts, and sends a card")
    proposal = (await verdicts.waiting(ctx))[0]
    show(*card_lines(await card_for(ctx, proposal.id)))
    if interactive() and (ask("\nApprove? [Y/n]") or "y").casefold() not in ("y", "yes"):
        await apply_and_report(ctx, await verdicts.reject(ctx, proposal.id, by="you"))
        return

    _chapter("3. One tap commits the rule, and changes nothing that was there")
    await apply_and_report(ctx, await verdicts.approve(ctx, proposal.id, by="you"))
    show(line(Span(_git(repo, "show", "--format=%s", "--no-color"), "block")))

    _chapter("4. The stats show what the mistake cost, and whether the sign holds", pause=True)
    await scan(ctx, sessions_after(repo))
    show(*stats_lines(await stats(ctx)))

    _chapter("5. Undo is one tap too", pause=True)
    await apply_and_report(ctx, await verdicts.undo(ctx, proposal.id, by="you"))
    if (repo / "CLAUDE.md").read_text() == INSTRUCTIONS:
        show("CLAUDE.md is byte for byte what it was.")


def _chapter(title: str, *, pause: bool = False) -> None:
    if pause and interactive():
        ask("\nPress Enter to go on.")
    show("", line(bold(title)))


def make_repository(repo: Path) -> Path:
    repo.mkdir()
    (repo / "CLAUDE.md").write_text(INSTRUCTIONS)
    _git(repo, "init", "--initial-branch=main")
    # The user's own identity, signing and hooks have no part in a demo.
    settings = {"user.name": "Demo", "user.email": "demo@example.org", "commit.gpgsign": "false"}
    for name, value in (settings | {"core.hooksPath": ".git/no-hooks"}).items():
        _git(repo, "config", name, value)
    _git(repo, "add", "--force", "CLAUDE.md")
    _git(repo, "commit", "--message=Start")
    return repo


def _git(repo: Path, *words: str) -> str:
    try:
        return subprocess.check_output(["git", "-C", repo, *words], text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        raise UserError("The demo needs git 2.31 or later. Install it.") from None


def sessions_before(repo: Path) -> list[Path]:
    times = (datetime.now(UTC) - timedelta(days=days) for days in (6, 3, 1))
    return [
        write_session(repo, task, [WRONG, RIGHT], at) for task, at in zip(TASKS, times, strict=True)
    ]


def sessions_after(repo: Path) -> list[Path]:
    at = datetime.now(UTC) + timedelta(seconds=1)
    return [write_session(repo, task, [RIGHT], at) for task in LATER_TASKS]


def write_session(repo: Path, task: str, steps: list[Step], at: datetime) -> Path:
    """Write a transcript as Claude Code would."""
    name = task.lower().replace(" ", "-")
    turns: list[tuple[str, object]] = [("user", task)]
    for index, (command, status, output) in enumerate(steps):
        call = f"toolu_{name}_{index}"
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call, "is_error": bool(status)}
        result["content"] = f"Exit code {status}\n{output}" if status else output
        turns += [("assistant", [use]), ("user", [result])]
    envelope = {
        "sessionId": name,
        "cwd": str(repo),
        "gitBranch": "main",
        "timestamp": at.isoformat(),
    }
    records = (
        {"type": role, "uuid": f"{name}-{index}", **envelope, "message": {"content": content}}
        for index, (role, content) in enumerate(turns)
    )
    path = repo.parent / f"{name}.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
