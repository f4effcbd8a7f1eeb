"""From transcripts to a card, a tap and a commit."""

import pytest

from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.store import proposals
from tests.support.git import git
from tests.support.running import context, daemon, failed_wrapper, until, work
from tests.support.sessions import ran

RULE = "Run `pnpm run test`, not `wrap pnpm run test`"


def commits(repo):
    return int(git(repo, "rev-list", "--count", "HEAD")) - 1


async def test_a_card_says_where_what_how_often_and_at_what_cost(card):
    assert card.text.startswith("app_one · CLAUDE.md on main · 80% sure · #1\n")
    for part in (RULE, "Failed in 3 sessions", "unrecognized subcommand", "tokens", "why now"):
        assert part in card.text
    assert card.text.count("unrecognized subcommand") == 1
    assert card.text.endswith("/approve_1 or /reject_1")
    assert all(map(card.button, ("Approve", "Reject", "Edit", "Later", "Evidence", "File")))


async def test_a_tap_commits_exactly_the_text_on_the_card(repo, telegram, card):
    before, shown = (repo / "CLAUDE.md").read_text(), card.text
    telegram.tap(card, "Approve")
    await until(lambda: "committed on main" in card.text)
    after = (repo / "CLAUDE.md").read_text()
    assert after.startswith(before)
    assert after[after.index("### ") :].strip() in shown
    assert (commits(repo), git(repo, "status", "--short")) == (1, "")
    assert "Approved by Reviewer1001" in card.text
    assert list(card.buttons) == ["↩️ Undo"]


async def test_a_double_tap_commits_once(repo, telegram, card):
    data = card.button("Approve")
    taps = [telegram.tap(card, data=data) for _ in range(2)]
    await until(lambda: "committed" in card.text and len(telegram.toasts) == 2)
    assert [telegram.toasts[tap] for tap in taps] == ["Approved."] * 2
    assert commits(repo) == (repo / "CLAUDE.md").read_text().count(RULE) == 1


async def test_undo_gives_the_same_bytes_in_a_new_commit(repo, telegram, card):
    before = (repo / "CLAUDE.md").read_bytes()
    telegram.tap(card, "Approve")
    await until(lambda: "committed" in card.text)
    telegram.tap(card, "Undo")
    await until(lambda: "Removed from CLAUDE.md and committed" in card.text)
    assert ((repo / "CLAUDE.md").read_bytes(), commits(repo)) == (before, 2)


async def test_a_rejection_is_remembered_whatever_evidence_follows(repo, telegram, ctx, card):
    approve = card.button("Approve")
    telegram.tap(card, "Reject")
    await until(lambda: "Rejected" in card.text)
    work(repo, failed_wrapper(), sessions=2)

    async def read_on():
        return (await proposals.get(ctx.store.read, 1)).lesson.peak == 95

    await until(read_on)
    late = telegram.tap(card, data=approve)
    assert "rejected already" in await until(lambda: telegram.toasts.get(late))
    assert (await verdicts.waiting(ctx), len(telegram.messages), commits(repo)) == ([], 1, 0)


async def test_buttons_and_messages_work_after_a_restart(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config()) as ctx:
        [card] = await until(lambda: telegram.cards)
        await until(lambda: ctx.store.read.value("SELECT count(*) FROM cards"))
    telegram.tap(card, "Approve")
    async with daemon(telegram.config()):
        await until(lambda: "committed" in card.text)
    telegram.type("/undo_1")
    async with daemon(telegram.config()):
        await until(lambda: "Removed from" in card.text)
    assert commits(repo) == 2


async def test_only_reviewers_are_answered(repo, telegram, card, answer):
    telegram.tap(card, "Approve", user=666)
    telegram.type("/approve 1", user=666)
    telegram.type("/signs", chat=-777)  # a reviewer, in some other group
    status = await answer("/status")
    assert "1 pending" in status.text
    assert (telegram.toasts, commits(repo)) == ({}, 0)


async def test_a_verdict_in_the_terminal_settles_the_card(card):
    async with context() as other:
        await verdicts.approve(other, 1, by="someone (terminal)")
        await apply(other)
    await until(lambda: "Approved by someone (terminal)" in card.text and card.button("Undo"))


async def test_in_a_group_any_reviewer_decides_and_is_named(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config(chat_id=-100, reviewers=[7, 8])):
        [card] = await until(lambda: telegram.cards)
        telegram.type("approve", user=7, chat=-100)  # talk among people
        telegram.type("hmm, not sure about this one", user=7, reply_to=card)
        telegram.type("/approve@another_bot 1", user=7, chat=-100)
        telegram.type("/reject@signs_bot 1 wrap is fixed", user=8, chat=-100)
        await until(lambda: "Rejected by Reviewer8 (8): wrap is fixed" in card.text)
    assert (card.chat, commits(repo), RULE in card.text) == (-100, 0, True)


async def test_a_group_that_became_a_supergroup_is_followed(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    telegram.migrated[-5] = -1005
    async with daemon(telegram.config(chat_id=-5)):
        [card] = await until(lambda: telegram.cards)
        telegram.tap(card, "Approve")
        await until(lambda: "committed" in card.text)
    assert card.chat == -1005


@pytest.mark.parametrize(
    ("noise", "shown"),
    [
        pytest.param("a_b *c [d <e> & `f", "a_b *c [d <e> &", id="markup"),
        pytest.param("x\udcb2y", "x", id="lone surrogate"),
        pytest.param("😀 " * 5_000, "😀", id="very long"),
    ],
)
async def test_any_error_text_gives_a_card_that_telegram_takes(repo, telegram, noise, shown):
    work(repo, failed_wrapper(error=f"error: unrecognized subcommand 'pnpm' {noise}"), sessions=3)
    async with daemon(telegram.config()):
        [card] = await until(lambda: telegram.cards)
        telegram.tap(card, "Evidence")
        await until(lambda: telegram.toasts)
    assert f"'pnpm' {shown}" in card.text
    assert telegram.refusals == []


async def test_a_secret_reaches_neither_the_database_a_card_nor_a_sign(repo, telegram):
    secret = "ghp_" + "a1B2" * 9
    error = f"error: unrecognized subcommand 'pnpm' (token {secret})"
    steps = [
        ran(f"wrap pnpm run deploy --token {secret}", error, code=2),
        ran(f"pnpm run deploy --token {secret}", f"deployed with {secret}"),
    ]
    work(repo, steps, sessions=3)
    async with daemon(telegram.config()) as ctx:
        [card] = await until(lambda: telegram.cards)
        shown = card.text
        telegram.tap(card, "Approve")
        await until(lambda: "committed" in card.text)
        stored = b"".join(file.read_bytes() for file in ctx.folder.glob("signkeeper.db*"))
    assert secret[4:14] not in shown + (repo / "CLAUDE.md").read_text() + stored.decode("latin-1")


async def test_in_a_merge_it_waits_and_then_finishes_by_itself(repo, telegram, card):
    merging = repo / ".git" / "MERGE_HEAD"
    merging.write_text(git(repo, "rev-parse", "HEAD"))
    telegram.tap(card, "Approve")
    await until(lambda: "Not written yet" in card.text and "merge" in card.text)
    assert RULE not in (repo / "CLAUDE.md").read_text()
    merging.unlink()
    await until(lambda: "committed on main" in card.text)
    assert commits(repo) == 1


async def test_a_refused_commit_is_explained_and_tried_again(repo, telegram, card, answer):
    hook = repo / ".git" / "hooks" / "pre-commit"
    hook.write_text("#!/bin/sh\necho 'lint <failed>'; exit 1\n")
    hook.chmod(0o755)
    telegram.tap(card, "Approve")
    await until(lambda: "not committed, because" in card.text)
    assert "#1 in app_one is not committed" in (await answer("/status")).text
    hook.unlink()
    await until(lambda: "committed on main" in card.text)
    assert commits(repo) == (repo / "CLAUDE.md").read_text().count(RULE) == 1
