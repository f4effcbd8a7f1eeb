"""Sessions whose folder is gone or on another machine, and those that move between projects."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import pytest

from signkeeper.core.config.schema import TranscriptSettings
from signkeeper.core.domain.project import Clone, CloneState, Origin
from signkeeper.core.learn.locator import Locator
from signkeeper.core.learn.scan import scan
from signkeeper.core.projects import NoProject
from signkeeper.core.reports.doctor import run_checks
from signkeeper.core.review import verdicts
from tests.support.git import git
from tests.support.running import bad_flag, context, failed_wrapper, work
from tests.support.sessions import ran
from tests.support.transcripts import write_claude, write_codex


async def waiting(ctx):
    await scan(ctx)
    return [(found.project.name, found.lesson.peak) for found in await verdicts.waiting(ctx)]


def test_a_session_whose_folder_is_not_here_is_placed_only_on_good_grounds(repo):
    home, remote = Path.home(), "example.org/acme/app"
    git(repo, "branch", "fix/login")
    git(repo, "branch", "develop")
    (repo / "web").mkdir()
    (home / "conductor/workspaces").mkdir(parents=True)
    (home / ".codex").mkdir()
    (home / ".codex/AGENTS.md").touch()
    paths = {
        "/box/app/": str(repo),
        "C:\\Users\\Dev\\code": str(repo.parent),
        "/w/web": f"{repo}/web",
    }
    clone = Clone(
        project=1, path=repo, state=CloneState.HERE, fingerprint="", stamp="", identity=remote
    )
    locator = Locator(TranscriptSettings(paths=paths), [clone], {})
    same, nowhere = object(), None
    for origin, top in (
        (Origin(f"{repo}/.claude/worktrees/x"), same),
        (Origin(f"{repo}.worktrees/x"), same),
        (Origin(f"{repo}__worktrees/x/web"), f"{repo}__worktrees/x"),
        (Origin(f"{home}/.codex/worktrees/9a6a/app_one"), same),
        (Origin(f"{home}/conductor/workspaces/app_one/oslo"), same),
        (Origin(f"{repo}-login", branch="fix/login"), same),
        (Origin("/srv/anything/web", remote=remote), "/srv/anything"),
        (Origin("/box/app/web"), "/box/app"),
        (Origin("/w/web"), "/w"),
        (Origin("c:/users/dev/code/app_one/web"), "c:/users/dev/code/app_one"),
        (Origin("/box/app-two"), nowhere),
        (Origin("/workspaces/app_one"), nowhere),
        (Origin(f"{repo}-server", branch="develop"), nowhere),
        (Origin(f"{home}/.codex/worktrees/9a6a/other"), nowhere),
        (Origin(f"{home}/.codex/worktrees/9a6a/app_one", remote="example.org/me/app"), nowhere),
    ):
        if top is nowhere:
            with pytest.raises(NoProject):
                locator.start(origin)
        else:
            found = locator.start(origin)
            assert (found.root, found.top) == (repo, origin.folder if top is same else top)


async def test_a_deleted_worktree_counts_though_it_is_read_before_its_repository(repo, tmp_path):
    git(repo, "worktree", "add", "--detach", tree := tmp_path / "a-tree")
    shutil.rmtree(tree)
    work(tree, failed_wrapper(), sessions=2)
    work(repo, failed_wrapper())
    async with context() as ctx:
        scanned = await scan(ctx)
        assert (scanned.read, scanned.skipped) == (3, {})
        assert await waiting(ctx) == [("app_one", 80)]


async def test_a_lesson_belongs_to_the_repository_in_which_it_was_learned(repo):
    other = shutil.copytree(repo, repo.parent / "other")
    git(other, "config", "remote.origin.url", "git@example.org:acme/other")
    there = [
        ran(step.command, step.output, code=step.exit_code, cwd=str(other))
        for step in bad_flag("lint")
    ]
    files = work(repo, [*failed_wrapper(), *there], sessions=2)
    work(Path.home(), there)
    for file in files:
        typed = {"content": "Remember this: always use tabs in templates."}
        record = {"type": "user", "uuid": file.stem, "cwd": str(other), "message": typed}
        file.write_text(f"{file.read_text()}{json.dumps(record)}\n")

    async def rules(ctx):
        await scan(ctx)
        found = await verdicts.waiting(ctx)
        return {(p.project.name, p.sign.solution.split()[1], p.lesson.occurrences) for p in found}

    async with context() as ctx:
        expected = {("app_one", "`pnpm", 2), ("other", "check`", 3), ("other", "use", 2)}
        assert await rules(ctx) == expected
        files[0].touch()
        assert await rules(ctx) == expected


async def test_another_machines_folder_is_read_and_doctor_says_what_is_missing(repo, tmp_path):
    git(repo, "config", "remote.origin.url", "git@example.org:acme/app")
    synced, linked = tmp_path / "devbox", tmp_path / "linked"
    work(
        "/workspaces/app", failed_wrapper(), write=partial(write_claude, folder=synced / "a" / "b")
    )
    [rollout] = work("/srv/app", failed_wrapper(), write=partial(write_codex, folder=synced))
    address = '"repository_url": "https://dev:hunter2@example.org/acme/app.git", "branch"'
    rollout.write_text(rollout.read_text().replace('"branch"', address))
    work(repo, failed_wrapper(), write=partial(write_claude, folder=linked))
    (own := Path(os.environ["CLAUDE_CONFIG_DIR"], "projects")).mkdir()
    for link, to in ((own / "app", linked), (linked / "loop", own), (own / "usb", tmp_path / "no")):
        link.symlink_to(to)
    folders = [str(synced), str(tmp_path / "unmounted")]
    async with context(transcripts={"folders": folders}) as ctx:
        assert await waiting(ctx) == [("app_one", 65)]
        said = "\n".join(check.text for check in await run_checks(ctx))
    assert 'paths = { "/workspaces/app" = ' in said
    assert "unmounted is not there" in said and "usb is a link" in said
    mapped = {"folders": folders, "paths": {"/workspaces/app": str(repo)}}
    async with context(transcripts=mapped) as ctx:
        assert await waiting(ctx) == [("app_one", 80)]
        assert "/workspaces/app" not in str(await run_checks(ctx))
