"""A project is a repository, whatever happens to its folders."""

import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from signkeeper.bot.views.card import card_lines
from signkeeper.core.config.locations import state_folder
from signkeeper.core.config.schema import ModelSettings
from signkeeper.core.context import open_context
from signkeeper.core.instructions import repository
from signkeeper.core.learn.scan import scan
from signkeeper.core.projects import locate
from signkeeper.core.reports.doctor import run_checks
from signkeeper.core.repositories import follow_repositories
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for
from signkeeper.core.store import editor, proposals, regrouping, transcripts
from tests.support.git import git
from tests.support.running import bad_flag, context, failed_wrapper, work
from tests.support.sessions import ROOT, said

REMOTE = "https://dev:hunter2@example.org/acme/app.git"


@pytest.fixture
async def ctx():
    async with context() as opened:
        yield opened


def copy_of(repo, name, remote=""):
    copy = shutil.copytree(repo, repo.parent / name)
    if remote:
        git(copy, "config", "remote.origin.url", remote)
    return copy


async def waiting(ctx):
    await scan(ctx)
    return [(found.project.name, found.lesson.peak) for found in await verdicts.waiting(ctx)]


def has_sign(root):
    return "<!-- sign:" in (root / "CLAUDE.md").read_text()


@pytest.mark.parametrize("to", ["my.code/renamed", "far/away/down/app"])
async def test_a_moved_folder_keeps_its_signs_rejections_and_undo(ctx, repo, tmp_path, to):
    work(repo, failed_wrapper(), sessions=4)
    work(repo, bad_flag("lint"), sessions=3)
    await scan(ctx)
    await verdicts.approve(ctx, 1, by="someone")
    await verdicts.reject(ctx, 2, by="someone")
    await apply(ctx)
    (moved := tmp_path / to).parent.mkdir(parents=True, exist_ok=True)
    repo.rename(moved)
    if "far" in to:  # Only a session shows where it went.
        work(moved, bad_flag("lint"), sessions=3)
    assert await waiting(ctx) == []
    await verdicts.undo(ctx, 1, by="someone")
    [undone] = await apply(ctx)
    assert undone.commit_id == git(moved, "rev-parse", "HEAD")
    assert not has_sign(moved) and not repo.exists()


async def test_clones_count_together_and_a_fork_does_not(ctx, repo, monkeypatch):
    git(repo, "config", "remote.origin.url", REMOTE)
    busy = copy_of(repo, "busy", "git@example.org:acme/app")
    fork = copy_of(repo, "fork", "git@example.org:me/app")
    for root, sessions in ((repo, 1), (busy, 2), (fork, 2)):
        work(root, failed_wrapper(), sessions)
    assert await waiting(ctx) == [("busy", 80), ("fork", 65)]
    first = (await verdicts.waiting(ctx))[0].id
    assert str(busy)[-60:] in str(card_lines(await card_for(ctx, first)))
    await verdicts.approve(ctx, first, by="someone")
    await apply(ctx)
    assert [has_sign(root) for root in (repo, busy, fork)] == [False, True, False]
    assert not any(b"hunter2" in file.read_bytes() for file in state_folder().glob("*.db*"))

    # New signs follow the work, an old one stays where it is, and git is not asked again.
    monkeypatch.setattr(repository, "identity", pytest.fail)
    work(repo, bad_flag("lint"), sessions=3)
    assert await waiting(ctx) == [("app_one", 80), ("fork", 65)]
    await verdicts.undo(ctx, first, by="someone")
    await apply(ctx)
    assert not has_sign(busy)


async def test_a_clone_that_gets_another_remote_leaves_with_its_sessions(ctx, repo):
    git(repo, "config", "remote.origin.url", REMOTE)
    second = copy_of(repo, "second")
    work(repo, failed_wrapper(), sessions=2)
    work(second, failed_wrapper(), sessions=3)
    assert await waiting(ctx) == [("second", 95)]
    git(second, "config", "remote.origin.url", "git@example.org:me/new")
    assert await waiting(ctx) == [("second", 80), ("app_one", 65)]
    git(repo, "config", "remote.origin.url", "git@example.org:acme/renamed")
    assert await waiting(ctx) == [("second", 80), ("app_one", 65)]


async def test_another_repository_in_the_same_folder_starts_afresh(ctx, repo):
    old = work(repo, failed_wrapper(), sessions=3)
    await scan(ctx)
    await verdicts.approve(ctx, 1, by="someone")
    shutil.rmtree(repo / ".git")
    git(repo, "init")
    git(repo, "config", "remote.origin.url", REMOTE)
    old[0].touch()
    work(repo, failed_wrapper(), sessions=2)
    assert await waiting(ctx) == [("app_one", 65)]
    await apply(ctx)
    assert not has_sign(repo) and list(repo.parent.iterdir()) == [repo]


@pytest.mark.parametrize("bare", [".git", ".bare", "../proj.git"])
async def test_a_bare_clones_signs_go_to_its_default_branchs_worktree(repo, tmp_path, bare):
    (top := tmp_path / "proj").mkdir()
    git(top, "clone", "--bare", "-c", "user.name=Dev", "-c", "user.email=d@example.org", repo, bare)
    if bare == ".bare":
        (top / ".git").write_text("gitdir: ./.bare\n")
    git(top / bare, "worktree", "add", top / "main", "main")
    git(top / bare, "worktree", "add", top / "feature")
    assert locate(str(top / "feature"), {}).root == top / "main"
    if bare == ".git":
        for name in ("deleted", "feature", "main"):
            work(top / name, failed_wrapper())
        async with context() as ctx:
            assert await waiting(ctx) == [("proj/main", 80)]
            await verdicts.approve(ctx, 1, by="someone")
            [applied] = await apply(ctx)
        assert applied.commit_id == git(top, "rev-parse", "main") and has_sign(top / "main")


async def test_a_clone_that_is_kept_from_the_model_keeps_its_whole_project_from_it(ctx, repo):
    work(repo, [said("From now on, write the tests first.")], sessions=2)
    work(copy_of(repo, "secret"), [said("Never touch the ledger.")])
    await scan(ctx)
    for excluded, projects in (("other", 1), ("secret", 0)):
        settings = ModelSettings(command="claude", exclude=[excluded])
        assert len(await editor.waiting(ctx.store.read, settings)) == projects


async def test_a_projects_settings_follow_it_to_a_new_name_and_into_another_clone(repo):
    git(repo, "config", "remote.origin.url", REMOTE)
    second, fork = copy_of(repo, "second"), copy_of(repo, "fork", "git@example.org:me/app")
    tables = {str(second): {"layout": "bullet"}, str(repo): {"deliver": "pr", "layout": "section"}}
    model = {"command": "claude", "exclude": [str(repo)]}
    async with context(project=tables, model=model) as ctx:
        await follow_repositories(ctx)  # Any command does this. None of them is a project yet.
    moved = repo.rename(repo.with_name("shop"))
    async with context(project=tables, model=model) as ctx:
        roots = moved, second, fork
        assert [ctx.signs_for(root).deliver for root in roots] == ["pr", "pr", "commit"]
        assert [ctx.may_send(ctx.config.model, root) for root in roots] == [False, False, True]
        assert ctx.signs_for(second).layout == "bullet"
    async with context(project=tables | {f"{repo}-typo": {"deliver": "pr"}}) as ctx:
        [dead] = [check.text for check in await run_checks(ctx) if check.topic == "config"]
        assert f"{repo}-typo, which is not there" in dead


@pytest.mark.parametrize(("how", "learned"), [("path", 0), ("name", 0), ("folder above", 1)])
async def test_an_exclusion_follows_the_repository_that_it_names(repo, tmp_path, how, learned):
    pattern = {"path": str(repo), "name": repo.name, "folder above": str(repo.parent)}[how]
    async with context(projects={"exclude": [pattern]}) as ctx:
        work(repo, failed_wrapper())
        await scan(ctx)
        work(repo.rename(tmp_path / "renamed"), failed_wrapper(), sessions=3)
        assert len(await waiting(ctx)) == learned


async def test_a_mapping_and_a_waiting_undo_follow_a_far_move(repo, tmp_path):
    async with context(transcripts={"paths": {"/workspaces/app": str(repo)}}) as ctx:
        work("/workspaces/app", failed_wrapper(), sessions=3)
        await scan(ctx)
        await verdicts.approve(ctx, 1, by="someone")
        await apply(ctx)
        (moved := tmp_path / "far/away/down/app").parent.mkdir(parents=True)
        repo.rename(moved)
        await verdicts.undo(ctx, 1, by="someone")
        assert "`signkeeper apply` in its new folder" in (await apply(ctx))[0].blocked_reason
        await follow_repositories(ctx, moved)
        assert f"is now in {moved}" in (await proposals.get(ctx.store.read, 1)).blocked_reason
        work("/workspaces/app", bad_flag("lint"), sessions=3)
        assert await waiting(ctx) == [("app", 80)]
        assert "transcripts.paths" not in str(await run_checks(ctx))


async def test_doctor_agrees_with_a_card_that_names_the_other_clone(ctx, repo):
    work(repo, failed_wrapper(), sessions=3)
    work(repo, bad_flag("lint"), sessions=3)
    await scan(ctx)
    await verdicts.approve(ctx, 1, by="someone")
    await apply(ctx)
    await verdicts.mark_shown(ctx, await proposals.get(ctx.store.read, 2))
    work(copy_of(repo, "busy"), [said("Hello.")], sessions=7)
    await scan(ctx)
    notes = [c.text for c in await run_checks(ctx) if (c.topic, c.level) == ("busy", "note")]
    assert notes == [f"#2 goes to {repo}/CLAUDE.md, as its card says."]


async def test_a_merge_forgets_no_table(ctx):
    rows = await ctx.store.read.all(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name = 'project'"
    )
    assert {row[0] for row in rows} == {*regrouping.TABLES, "editor", "memos"}


@pytest.mark.parametrize("first_is_gone", [False, True])
async def test_two_paths_of_the_first_release_become_one_project(repo, first_is_gone):
    folder = Path(__file__).parent / "store" / "formats" / "1"
    shutil.copy(folder / "instructions.txt", repo / "CLAUDE.md")
    git(repo, "commit", "-am", "Signs")
    second = copy_of(repo, "second")
    with closing(sqlite3.connect(state_folder() / "signkeeper.db")) as db, db:
        db.executescript((folder / "database.sql").read_text().replace(ROOT, str(repo)))
        [(written,)] = db.execute("SELECT max(written_at) FROM proposals")
        head = git(repo, "rev-parse", "HEAD")
        db.execute("UPDATE proposals SET commit_id = ? WHERE status = 'applied'", [head])
        # The second path has learned the same lessons, and has had no verdict yet.
        db.execute("INSERT INTO projects (id, root) VALUES (2, ?)", [str(second)])
        same = "source, key, wording, finding, start, peak, last_evidence, created_at, updated_at"
        db.execute(
            f"INSERT INTO lessons (id, project, {same}) SELECT id + 100, 2, {same} FROM lessons"
        )
        db.execute(
            "INSERT INTO proposals (lesson, sign, target, created_at, fixed)"
            " SELECT lesson + 100, sign, ?, created_at, 1 FROM proposals",
            [str(second / "CLAUDE.md")],
        )
    if first_is_gone:
        shutil.rmtree(repo)
    async with open_context(clock=lambda: datetime.fromisoformat(written)) as ctx:
        await scan(ctx)
        db = ctx.store.read
        assert len(await transcripts.projects(db)) == 1
        assert await proposals.counts(db, ctx.now()) == {"pending": 3, "applied": 1, "rejected": 1}
        [sign] = await proposals.having(db, "applied")
        await verdicts.undo(ctx, sign.id, by="someone")
        await apply(ctx)
    assert has_sign(second) != first_is_gone and (first_is_gone or not has_sign(repo))
