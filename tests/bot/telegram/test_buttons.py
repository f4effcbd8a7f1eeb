"""What each of a card's buttons does, tapped or typed."""

import dataclasses
import re
import time
from datetime import UTC, datetime

import pytest

from signkeeper.bot.telegram.buttons import BUTTONS, CARD_COMMANDS, keyboard_for
from signkeeper.bot.telegram.client import CALLBACK_DATA, Button
from signkeeper.core.domain.proposal import Status
from signkeeper.core.review import verdicts
from signkeeper.core.review.card import card_for
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import proposals
from tests.support.git import git, new_commits
from tests.support.running import bad_flag, context, daemon, failed_wrapper, until, work

RULE = "Run `pnpm run test`, not `wrap pnpm run test`"


async def test_a_card_gives_the_rule_then_how_often_the_commands_and_the_place(card):
    rule, how_often, failed, worked, *_, place, typed = card.text.splitlines()
    assert rule.startswith("Run pnpm run test, not wrap pnpm run test")
    assert how_often == "Failed in 3 sessions, most recently today."
    assert (failed.partition(":")[0], worked) == ("✗ wrap pnpm run test", "✓ pnpm run test")
    assert re.fullmatch(r"app_one · CLAUDE.md on main · \+\d+ tokens · #1", place)
    assert typed == "/approve_1 /reject_1 /more_1"
    assert card.text.count("unrecognized subcommand") == 1
    assert not re.search(r"[`*%]|##", card.text)
    assert [label.split()[1] for label in card.buttons] == ["Approve", "Reject", "Edit", "More"]


async def test_more_brings_the_other_buttons_and_their_commands(telegram, card):
    telegram.tap(card, "More")
    await until(lambda: card.button("Evidence"))
    assert all(map(card.button, ("Approve", "Later", "File")))
    assert "/later_1_1w" in card.text
    telegram.tap(card, "Exact text")
    [exact] = await until(lambda: telegram.messages[1:])
    assert f"**Solution**: {RULE}" in exact.text


async def test_a_tap_commits_exactly_the_text_on_the_card(repo, telegram, card):
    before, shown = (repo / "CLAUDE.md").read_text(), card.text
    telegram.tap(card, "Approve")
    await until(lambda: "committed on main" in card.text)
    after = (repo / "CLAUDE.md").read_text()
    assert after.startswith(before)
    written = after[after.index("### ") :].replace("`", "").splitlines()
    assert all(re.sub(r"^(###|\*\*\w+\*\*:) ", "", row) in shown for row in written)
    assert (new_commits(repo), git(repo, "status", "--short")) == (1, "")
    assert "Approved by Reviewer1001" in card.text
    assert list(card.buttons) == ["↩️ Undo", "🛡 Enforce"]


async def test_a_double_tap_commits_once(repo, telegram, card):
    data = card.button("Approve")
    taps = [telegram.tap(card, data=data) for _ in range(2)]
    await until(lambda: "committed" in card.text and len(telegram.toasts) == 2)
    assert [telegram.toasts[tap] for tap in taps] == ["Approved."] * 2
    assert new_commits(repo) == (repo / "CLAUDE.md").read_text().count(RULE) == 1


async def test_undo_gives_the_same_bytes_in_a_new_commit(repo, telegram, card):
    before = (repo / "CLAUDE.md").read_bytes()
    telegram.tap(card, "Approve")
    await until(lambda: "committed" in card.text)
    telegram.tap(card, "Undo")
    await until(lambda: "Removed from CLAUDE.md and committed" in card.text)
    assert ((repo / "CLAUDE.md").read_bytes(), new_commits(repo)) == (before, 2)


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
    assert (await verdicts.waiting(ctx), len(telegram.messages), new_commits(repo)) == ([], 1, 0)


async def test_a_reason_may_follow_a_rejection_and_undo_reopens_it(telegram, card, answer):
    telegram.tap(card, "Reject")
    await answer("wrap is being fixed", reply_to=card)
    await until(lambda: ": wrap is being fixed." in card.text)
    reopened = await answer("/undo_1")
    await until(lambda: telegram.cards == [reopened])


async def test_a_retreat_after_edit_changes_nothing(telegram, card, answer):
    telegram.tap(card, "Edit")
    [prompt] = await until(lambda: telegram.messages[1:])
    assert "Nothing was changed" in (await answer("oops wrong button", reply_to=prompt)).text
    assert telegram.cards == [card]


async def test_new_wording_is_shown_before_it_can_be_approved(repo, telegram, card, answer):
    stale = card.button("Approve")
    telegram.tap(card, "Edit")
    [prompt] = await until(lambda: telegram.messages[1:])
    reworded = await answer("Never put `wrap` before pnpm.", reply_to=prompt)
    assert reworded.text.startswith("Never put wrap before pnpm.\n")
    await until(lambda: telegram.cards == [reworded])
    tap = telegram.tap(card, data=stale)
    assert "has changed" in await until(lambda: telegram.toasts.get(tap))
    telegram.tap(reworded, "Approve")
    await until(lambda: "committed" in reworded.text and "committed" in card.text)
    assert "Never put `wrap` before pnpm." in (repo / "CLAUDE.md").read_text()


async def test_a_stray_reply_can_be_taken_back_and_a_question_changes_nothing(card, answer):
    assert "Evidence for #1" in (await answer("is this right?", reply_to=card)).text
    assert (await answer("Never use wrap.", reply_to=card)).button("Original wording")
    assert (await answer("/undo_1")).text.startswith("Run pnpm run test")


async def test_a_sign_that_was_undone_can_come_back(repo, telegram, card, answer):
    await answer("/approve_1")
    await until(lambda: "committed" in card.text)
    await answer("/undo_1")
    await until(lambda: "/again_1" in card.text)
    again = await answer("/again_1")
    assert (await answer("/again_1")).number == again.number == 2
    telegram.tap(again, "Approve")
    await until(lambda: "committed" in again.text)
    assert (repo / "CLAUDE.md").read_text().count("**Solution**") == 1


async def test_a_verdict_typed_before_a_rewording_does_not_approve_it(ctx, card, answer):
    typed_at = time.time() - 60
    await answer("Title: Plain pnpm\nSolution: Call pnpm bare.", reply_to=card)
    assert "changed after you wrote" in (await answer("/approve 1", date=typed_at)).text
    proposal = await proposals.get(ctx.store.read, 1)
    assert (proposal.status, proposal.sign.title) == ("pending", "Plain pnpm")


async def test_a_lesson_that_was_never_shown_is_shown_first(repo, telegram, ctx, answer):
    work(repo, bad_flag("tidy"), sessions=2)
    await until(lambda: ctx.store.read.value("SELECT id FROM proposals WHERE id = 2"))
    assert "have not seen #2" in (await answer("/approve 2")).text
    await until(lambda: len(telegram.cards) == 2)
    assert git(repo, "rev-list", "--count", "HEAD") == "1"


async def test_later_brings_the_card_back_the_next_day(telegram, card, clock, answer):
    assert "tomorrow" in (await answer("/later 1")).text
    await until(lambda: "put off" in card.text)
    clock.skip(hours=25)
    await until(lambda: telegram.cards == telegram.messages[2:] != [])


async def test_evidence_shows_commands_and_no_session_ids(card, answer):
    text = (await answer("evidence", reply_to=card)).text
    assert "3 times in 3 sessions" in text
    assert text.count("✗ wrap pnpm run test: unrecognized subcommand") == 1
    assert "session-" not in text


async def test_another_file_can_be_chosen(repo, telegram, card, answer):
    choices = await answer("/file_1")
    telegram.tap(choices, "Just me, here")
    [moved] = await until(lambda: [each for each in telegram.cards if each is not card])
    assert "· CLAUDE.local.md ·" in moved.text
    telegram.tap(moved, "Approve")
    await until(lambda: "not committed" in moved.text)
    assert "pnpm" in (repo / "CLAUDE.local.md").read_text()
    assert "pnpm" not in (repo / "CLAUDE.md").read_text()


@pytest.fixture
async def rival(repo):
    """An applied sign, #1, that says the opposite of what the transcripts teach."""
    async with context() as ctx:
        solution = "Run `wrap pnpm run test`, not `pnpm run test`."
        await submit(ctx, repo, Entry(title="Wrap", problem="Noise.", solution=solution))
        await verdicts.approve(ctx, 1, by="someone")
    async with daemon():
        await until(lambda: git(repo, "rev-list", "--count", "HEAD") == "2")


async def test_a_contradicted_sign_can_be_replaced_and_brought_back(rival, repo, telegram, card):
    before = (repo / "CLAUDE.md").read_bytes()
    assert "Contradicts sign #1" in card.text
    telegram.tap(card, "Replaces #1")
    await until(lambda: "committed" in card.text)
    text = (repo / "CLAUDE.md").read_text()
    assert (text.count("**Solution**"), "Run `pnpm run test`" in text) == (1, True)
    assert git(repo, "rev-list", "--count", "HEAD") == "3"
    telegram.tap(card, "Undo")
    await until(lambda: (repo / "CLAUDE.md").read_bytes() == before)


async def test_same_gives_the_evidence_to_the_sign_that_stands(rival, telegram, ctx, card):
    telegram.tap(card, data="same:2:1:1")
    await until(lambda: "Rejected" in card.text)
    assert (await proposals.get(ctx.store.read, 1)).lesson.occurrences == 4


APPLIED = {"status": Status.APPLIED}


@pytest.mark.parametrize(
    ("state", "rows"),
    [
        pytest.param({}, ["approve reject", "edit more"], id="open"),
        pytest.param({"removal": True}, ["approve reject", "later more"], id="removal"),
        pytest.param({"withdrawn": "it is there"}, [], id="withdrawn"),
        pytest.param({"status": Status.APPROVED}, [], id="being written"),
        pytest.param(
            {"status": Status.APPROVED, "blocked_reason": "x"}, ["file undo"], id="blocked"
        ),
        pytest.param(APPLIED, ["undo"], id="applied"),
        pytest.param(
            APPLIED | {"recurred_at": datetime.now(UTC)},
            ["edit keep", "later undo", "more"],
            id="recurred",
        ),
        pytest.param({"status": Status.REJECTED}, [], id="rejected"),
        pytest.param({"status": Status.RETIRED}, [], id="retired"),
    ],
)
async def test_each_state_has_its_buttons_with_the_released_callback_data(repo, state, rows):
    async with context() as ctx:
        await submit(ctx, repo, Entry(title="Tabs", problem="Spaces.", solution="Use tabs."))
        card = await card_for(ctx, 1)
    card = dataclasses.replace(card, proposal=dataclasses.replace(card.proposal, **state))
    assert [[button.data for button in row] for row in keyboard_for(card)] == [
        [f"{command}:1:1:" for command in row.split()] for row in rows
    ]


def test_a_command_has_one_handler_and_can_be_parsed_from_a_tap():
    for button in BUTTONS:
        assert CARD_COMMANDS[button.command] is button.handler
        assert CALLBACK_DATA.fullmatch(Button(button.label, button.command, 1, 1).data)
