"""Everything works as text, and nobody approves text that they did not see."""

import time

import pytest

from signkeeper.core.review import verdicts
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import proposals
from tests.support.git import git
from tests.support.running import bad_flag, context, daemon, failed_wrapper, until, work


@pytest.mark.parametrize(
    ("text", "replying", "outcome"),
    [
        ("/approve 1", False, "committed"),
        ("/approve_1", False, "committed"),
        ("/Approve_1@signs_bot", False, "committed"),
        ("/approve #1", False, "committed"),
        ("/approve", True, "committed"),
        ("Yes!", True, "committed"),
        ("👍", True, "committed"),
        ("/reject_1", False, "Rejected"),
        ("/reject 1 too <obvious>", False, ": too <obvious>."),
        ("reject: we dropped wrap", True, ": we dropped wrap."),
        ("no", True, "Rejected"),
    ],
)
async def test_a_typed_verdict_settles_the_card(card, answer, text, replying, outcome):
    copy = await answer(text, reply_to=card if replying else None)
    await until(lambda: outcome in card.text and outcome in copy.text)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("/approve", "Which card?"),
        ("/approve 99", "no proposal #99"),
        ("/approve " + "9" * 30, "Which card?"),
        ("/undo 1", "no verdict to undo"),
        ("/replace 1", "Say which sign"),
        ("/edit 1 " + "long " * 400, "Shorten it"),
        ("/frobnicate", "/help"),
        ("hello", "/help"),
        ("/again 1", "Run `pnpm"),
    ],
)
async def test_a_slip_gets_its_cure(card, answer, text, cure):
    assert cure in (await answer(text)).text
    assert card.button("Approve")


async def test_a_reason_may_follow_a_rejection_and_undo_reopens_it(telegram, card, answer):
    telegram.tap(card, "Reject")
    await answer("wrap is being fixed", reply_to=card)
    await until(lambda: ": wrap is being fixed." in card.text)
    await answer("/undo_1")
    await until(lambda: card.button("Approve"))


async def test_new_wording_is_shown_before_it_can_be_approved(repo, telegram, card, answer):
    stale = card.button("Approve")
    telegram.tap(card, "Edit")
    [prompt] = await until(lambda: telegram.messages[1:])
    reworded = await answer("Never put `wrap` before pnpm.", reply_to=prompt)
    assert "**Solution**: Never put `wrap` before pnpm." in reworded.text
    tap = telegram.tap(card, data=stale)
    assert "has changed" in await until(lambda: telegram.toasts.get(tap))
    telegram.tap(reworded, "Approve")
    await until(lambda: "committed" in reworded.text and "committed" in card.text)
    assert "Never put `wrap` before pnpm." in (repo / "CLAUDE.md").read_text()


async def test_a_stray_reply_can_be_taken_back_and_a_question_changes_nothing(card, answer):
    assert "/evidence_1" in (await answer("is this right?", reply_to=card)).text
    assert "/undo_1 brings back" in (await answer("thanks, looks good", reply_to=card)).text
    assert "**Solution**: Run `pnpm run test`" in (await answer("/undo_1")).text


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


async def test_an_open_card_follows_a_branch_switch(repo, card):
    git(repo, "switch", "-c", "topic")
    await until(lambda: "CLAUDE.md on topic" in card.text)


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
    await until(lambda: "Put off" in card.text)
    clock.skip(hours=25)
    await until(lambda: len(telegram.cards) == 2)


async def test_evidence_lists_the_sessions(card, answer):
    text = (await answer("evidence", reply_to=card)).text
    assert "3 times in 3 sessions" in text
    assert text.count("Claude Code session") == 3


async def test_another_file_can_be_chosen(repo, telegram, card, answer):
    choices = await answer("/file_1")
    telegram.tap(choices, "Just me, here")
    await until(lambda: "· CLAUDE.local.md ·" in card.text)
    telegram.tap(card, "Approve")
    await until(lambda: "not committed" in card.text)
    assert "pnpm" in (repo / "CLAUDE.local.md").read_text()
    assert "pnpm" not in (repo / "CLAUDE.md").read_text()


async def test_the_menu_has_the_commands_and_help_names_them(telegram, card, answer):
    text = (await answer("/help")).text
    assert telegram.menu == ["status", "review", "signs", "add", "pause", "resume", "help"]
    assert all(f"/{name}" in text for name in telegram.menu)


async def test_review_pages_through_the_weaker_lessons(repo, telegram):
    for program in ("aa", "bb", "cc", "dd"):
        work(repo, bad_flag(program), sessions=2)
    async with daemon(telegram.config()) as ctx:
        await until(lambda: verdicts.waiting(ctx))
        telegram.type("/review")
        [more] = await until(lambda: [one for one in telegram.messages if one.button("Next")])
        assert len(telegram.cards) == 3
        telegram.tap(more, "Next")
        await until(lambda: len(telegram.cards) == 4)
    assert sorted(card.number for card in telegram.cards) == [1, 2, 3, 4]


async def test_signs_are_paged_and_include_those_written_by_hand(repo, telegram, card, answer):
    signs = "".join(f"### Rule {n}\n**Problem**: p\n**Solution**: Do {n}.\n\n" for n in range(7))
    (repo / "CLAUDE.md").write_text(f"# App\n\n## Signs\n\n{signs}")
    page = await answer("/signs")
    assert "page 1 of 2" in page.text
    telegram.tap(page, "Next")
    await until(lambda: "page 2 of 2" in page.text and "Do 6." in page.text)


async def test_add_asks_for_the_rule_and_the_project(tmp_path, repo, telegram, ctx, answer):
    other = tmp_path / "other"
    other.mkdir()
    work(other, failed_wrapper())
    await until(lambda: ctx.store.read.value("SELECT count(*) = 2 FROM projects"))
    await answer("/add")
    question = await answer("Keep migrations reversible.")
    telegram.tap(question, "app_one")
    await until(lambda: len(telegram.cards) == 2)
    assert telegram.cards[1].text.startswith("app_one")
    assert "**Solution**: Keep migrations reversible." in telegram.cards[1].text
    assert (await answer("/add other: Use tabs.")).text.startswith("other")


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
    telegram.tap(card, "Same")
    await until(lambda: "Rejected" in card.text)
    assert (await proposals.get(ctx.store.read, 1)).lesson.occurrences == 4
