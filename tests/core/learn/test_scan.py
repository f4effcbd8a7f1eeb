import os
import shutil
from pathlib import Path

import pytest

from signkeeper.core.learn import ingest
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.status import overview
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.maintain import decay
from signkeeper.core.store import lessons
from tests.support.git import git
from tests.support.running import context, failed_wrapper, work
from tests.support.sessions import ran


@pytest.fixture
async def ctx():
    async with context() as opened:
        yield opened


async def peaks(ctx):
    await scan(ctx)
    return [(found.project.name, found.lesson.peak) for found in await verdicts.waiting(ctx)]


async def test_a_rescan_opens_nothing_and_adds_nothing(ctx, repo, monkeypatch):
    work(repo, failed_wrapper(), sessions=2)
    assert await peaks(ctx) == [("app_one", 65)]
    monkeypatch.setattr(ingest, "read", pytest.fail)
    assert await peaks(ctx) == [("app_one", 65)]


async def test_a_copied_or_forked_session_counts_once(ctx, repo):
    first, _ = work(repo, failed_wrapper(), sessions=2)
    shutil.copy(first, first.with_name("copy.jsonl"))
    forked = first.read_text().replace(f'"sessionId": "{first.stem}"', '"sessionId": "fork"')
    [more] = work(repo, failed_wrapper())
    first.with_name("fork.jsonl").write_text(forked + more.read_text().replace(more.stem, "fork"))
    more.unlink()
    assert await peaks(ctx) == [("app_one", 65)]


async def test_a_half_written_last_line_is_read_exactly_once(ctx, repo):
    *_, last = work(repo, failed_wrapper(), sessions=3)
    lines = last.read_bytes().splitlines(keepends=True)
    last.write_bytes(lines[0] + lines[1][:40])
    assert await peaks(ctx) == [("app_one", 65)]
    last.write_bytes(b"".join(lines))
    assert await peaks(ctx) == [("app_one", 80)]
    [proposal] = await verdicts.waiting(ctx)
    malformed = await ctx.store.read.value("SELECT total(malformed) FROM transcripts")
    assert (proposal.lesson.occurrences, malformed) == (3, 0)


async def test_a_malformed_line_is_counted_and_skipped(ctx, repo):
    first, _ = work(repo, failed_wrapper(), sessions=2)
    first.write_text('{"type": "user", oops\n' + first.read_text())
    assert (await scan(ctx)).malformed == 1
    assert await peaks(ctx) == [("app_one", 65)]


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_text("")])
async def test_evidence_and_its_sign_outlive_the_transcript(ctx, repo, lose):
    files = work(repo, failed_wrapper(), sessions=3)
    await scan(ctx)
    proposal = await verdicts.approve(ctx, 1, by="someone")
    await apply(ctx)
    for file in files:
        lose(file)
    work(repo, [ran("ls")])
    await scan(ctx)
    await decay(ctx)
    assert len(await lessons.evidence(ctx.store.read, proposal.lesson)) == 3
    assert "pnpm" in (repo / "CLAUDE.md").read_text()


async def test_a_capture_that_is_overwritten_keeps_its_earlier_sessions(ctx, repo, tmp_path):
    capture = tmp_path / "session.jsonl"
    for _ in range(3):
        work(repo, failed_wrapper())[0].replace(capture)
        await scan(ctx, [capture])
    assert await peaks(ctx) == [("app_one", 80)]


async def test_subfolders_and_worktrees_belong_to_the_main_checkout(ctx, repo, tmp_path):
    tree = tmp_path / "tree"
    (repo / "web").mkdir()
    git(repo, "worktree", "add", str(tree))
    work(repo / "web", failed_wrapper())
    work(tree, failed_wrapper())
    assert await peaks(ctx) == [("app_one", 65)]
    git(repo, "worktree", "remove", str(tree))
    work(tree, failed_wrapper())
    assert await peaks(ctx) == [("app_one", 80)]


async def test_the_home_folder_and_vanished_folders_are_skipped(ctx, tmp_path):
    git(Path.home(), "init")  # as for dotfiles
    for folder in (Path.home(), tmp_path / "gone", "/"):
        work(folder, failed_wrapper(), sessions=3)
    assert (await scan(ctx)).skipped.total() == 9
    assert await verdicts.waiting(ctx) == []


async def test_a_plain_folder_gets_its_sign_without_a_commit(ctx):
    git(Path.home(), "init")
    (folder := Path.home() / "notes").mkdir()
    work(folder, failed_wrapper(), sessions=3)
    await scan(ctx)
    await verdicts.approve(ctx, 1, by="someone")
    [applied] = await apply(ctx)
    assert (applied.status, applied.target, applied.commit_id) == (
        "applied",
        folder / "CLAUDE.md",
        "",
    )


@pytest.mark.parametrize(
    ("projects", "wanted"),
    [
        ({"exclude": ["app_one"]}, False),
        ({"exclude": ["*/my.code/*"]}, False),
        ({"exclude": ["app"]}, True),
        ({"include": ["other"]}, False),
        ({"include": ["app_*"]}, True),
    ],
)
async def test_projects_can_be_included_or_excluded(repo, projects, wanted):
    work(repo, failed_wrapper(), sessions=3)
    async with context(projects=projects) as ctx:
        assert bool(await peaks(ctx)) == wanted
    async with context() as ctx:
        assert await peaks(ctx) == [("app_one", 80)]
    async with context(projects=projects) as ctx:
        await decay(ctx)
        assert bool(await verdicts.waiting(ctx)) == wanted


@pytest.mark.parametrize(
    ("line", "proposed"),
    [
        ("- Run `pnpm run test`, not `wrap pnpm run test`", False),
        ("Never use `wrap pnpm run test`; tests run with `pnpm run test`.", False),
        ("Never use `pnpm run test`; tests run with `wrap pnpm run test`.", True),
        ("Tests: `pnpm run test`", True),
    ],
)
async def test_what_the_files_say_already_is_not_proposed(ctx, repo, line, proposed):
    (repo / "CLAUDE.md").write_text(f"# App\n\n{line}\n")
    work(repo, failed_wrapper(), sessions=3)
    assert bool(await peaks(ctx)) == proposed


async def test_a_fix_with_an_absolute_path_is_written_as_a_relative_one(ctx, repo):
    wrong = ran("lint.sh", "bash: lint.sh: command not found", code=127)
    work(repo, [wrong, ran(f"{repo}/tools/lint.sh", "clean")], sessions=3)
    await scan(ctx)
    [proposal] = await verdicts.waiting(ctx)
    assert "tools/lint.sh" in proposal.sign.solution
    assert str(repo) not in str(proposal.sign)


async def test_our_own_bug_is_shown_and_its_files_are_read_again_later(ctx, repo, monkeypatch):
    work(repo, failed_wrapper(), sessions=3)
    with monkeypatch.context() as broken:
        broken.setattr(ingest, "read", lambda path: 1 / 0)
        broken.setattr(os, "getpid", lambda: 1)
        assert await peaks(ctx) == []
        assert (await scan(ctx)).skipped == {}
    assert "3 of the transcripts" in (await overview(ctx)).problems[0]
    assert await peaks(ctx) == [("app_one", 80)]
    assert (await overview(ctx)).problems == []
