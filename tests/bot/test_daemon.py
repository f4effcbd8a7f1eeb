"""The daemon as a process, and its commits when git hangs or refuses."""

import asyncio
import shutil
import signal

import pytest

from signkeeper.core.review import apply as applying
from signkeeper.core.review import committing
from tests.support.git import HangingHook, git, new_commits
from tests.support.running import (
    cli,
    context,
    daemon,
    failed_wrapper,
    spawn,
    until,
    work,
    write_config,
)
from tests.support.telegram import TOKEN, Refusal

RULE = "Run `pnpm run test`, not `wrap pnpm run test`"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_the_daemon_runs_alone_beside_the_cli_and_stops_cleanly(
    repo, telegram, stop, monkeypatch
):
    write_config(telegram=telegram.config())
    work(repo, failed_wrapper(), sessions=3)
    telegram.failures["getMe"] = Refusal(401, "Unauthorized")
    with spawn("run") as running:
        try:
            await until(lambda: telegram.refusals)
            telegram.failures.clear()
            [card] = await until(lambda: telegram.cards)
            with spawn("run") as second:
                assert "already running" in second.stderr.read()
                assert second.wait() == 1
            with spawn("approve", "1") as command:
                assert "committed" in command.stdout.read()
            await until(lambda: "committed" in card.text)
            if stop == signal.SIGTERM:
                monkeypatch.setenv("SSL_CERT_FILE", "/only/in/the/terminal.pem")
                report = (await asyncio.to_thread(cli, "doctor")).stdout
                assert "can reach the chat" in report and "terminal's SSL_CERT_FILE" in report
        finally:
            running.send_signal(stop)
        log = running.stderr.read()
    assert (running.returncode, "Traceback" in log, TOKEN[10:] in log) == (0, False, False), log
    assert "refuses the bot's token" in log


async def test_in_a_merge_it_waits_and_then_finishes_by_itself(repo, telegram, card):
    merging = repo / ".git" / "MERGE_HEAD"
    merging.write_text(git(repo, "rev-parse", "HEAD"))
    telegram.tap(card, "Approve")
    await until(lambda: "Not written yet" in card.text and "merge" in card.text)
    assert RULE not in (repo / "CLAUDE.md").read_text()
    merging.unlink()
    await until(lambda: "committed on main" in card.text)
    assert new_commits(repo) == 1


async def test_a_refused_commit_is_explained_and_tried_again(repo, telegram, card, answer):
    hook = repo / ".git" / "hooks" / "pre-commit"
    hook.write_text("#!/bin/sh\necho 'lint <failed>'; exit 1\n")
    hook.chmod(0o755)
    telegram.tap(card, "Approve")
    await until(lambda: "not committed, because" in card.text)
    assert "#1 in app_one is not committed" in (await answer("/status")).text
    hook.unlink()
    await until(lambda: "committed on main" in card.text)
    assert new_commits(repo) == (repo / "CLAUDE.md").read_text().count(RULE) == 1


async def test_a_hanging_hook_holds_up_no_other_project_and_no_answer(repo, telegram, answer):
    other = shutil.copytree(repo, repo.with_name("app_two"))
    git(other, "config", "remote.origin.url", "git@example.org:acme/two")
    work(repo, failed_wrapper(), sessions=4)
    work(other, failed_wrapper(), sessions=3)
    hook = HangingHook(repo)
    async with daemon(telegram.config()):
        await until(lambda: len(telegram.cards) == 2)
        slow, quick = telegram.cards
        telegram.tap(slow, "Approve")
        await until(hook.is_waiting)
        telegram.tap(quick, "Approve")
        await until(lambda: "committed on main" in quick.text)
        assert "applied" in (await answer("/status")).text
        hook.release()
        await until(lambda: "committed on main" in slow.text)


async def test_a_stop_during_a_hanging_hook_leaves_no_lock_and_loses_nothing(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    hook = HangingHook(repo)
    async with daemon(telegram.config()):
        [card] = await until(lambda: telegram.cards)
        telegram.tap(card, "Approve")
        await until(hook.is_waiting)
    assert not list(repo.glob(".git/*.lock"))
    hook.release()
    async with daemon(telegram.config()):
        await until(lambda: "committed on main" in card.text)
    assert (git(repo, "rev-list", "--count", "HEAD"), git(repo, "status", "--short")) == ("2", "")


async def test_a_command_says_why_it_waits(repo, telegram, card, caplog, monkeypatch):
    monkeypatch.setattr(committing, "SILENT_SECONDS", 0.01)
    hook = HangingHook(repo)
    telegram.tap(card, "Approve")
    await until(hook.is_waiting)
    async with context() as terminal:
        waiting = asyncio.create_task(applying.apply(terminal))
        await until(lambda: "other commit in app_one" in caplog.text)
        hook.release()
        assert await waiting == []
