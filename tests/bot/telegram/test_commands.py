"""The chat commands that are not about one card."""

import re

from signkeeper.core.review import verdicts
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import state
from tests.support.running import bad_flag, daemon, failed_wrapper, until, work


async def test_the_menu_has_the_commands_and_help_names_them(telegram, card, answer):
    text = (await answer("/help")).text
    assert telegram.menu == [
        "status",
        "review",
        "signs",
        "stats",
        "audit",
        "add",
        "pause",
        "resume",
        "help",
    ]
    assert all(f"/{name}" in text for name in telegram.menu)


async def test_review_is_a_list_that_is_worked_through_by_taps_and_typing(repo, telegram, answer):
    other = repo.parent / "forge"
    other.mkdir()
    for program in ("aa", "bb", "cc", "dd", "ee", "ff"):
        work(repo, bad_flag(program), sessions=2)
    work(other, bad_flag("gg"), sessions=2)
    async with daemon(telegram.config()) as ctx:
        await until(lambda: ctx.store.read.value("SELECT count(*) = 7 FROM proposals"))
        await answer("/review forg")
        telegram.tap(telegram.messages[-1], "forge")
        [forge] = await until(lambda: telegram.messages[1:])
        assert "gg check" in forge.text and "aa check" not in forge.text

        page = await answer("/review App_One")
        first, second, third, fourth, fifth = map(int, re.findall(r"^#(\d+)", page.text, re.M))
        telegram.tap(page, f"❌ #{first}")
        telegram.type(f"approve {second} {third}, later {fourth} 1w")
        await until(lambda: page.text.count("committed") == 2 and "put off" in page.text)
        assert [len(row) for row in page.keyboard] == [1, 1, 1, 3, 3, 1]
        assert page.button(f"#{first} rejected")

        stale = page.button(f"✅ #{fifth}")
        await verdicts.revise(ctx, fifth, wording={"solution": "Say it otherwise."})
        tap = telegram.tap(page, data=stale)
        assert "has changed" in await until(lambda: telegram.toasts.get(tap))
        await until(lambda: "Say it otherwise." in page.text)

        last = await answer(re.search(r"1 more: (\S+)", page.text)[1])
        assert len(re.findall(r"^#\d+", last.text, re.M)) == 1 and "gg" not in last.text
        assert (await answer("/approve all")).button(f"Approve #{last.number}")


async def test_a_sign_too_long_for_the_list_cannot_be_approved_from_it(repo, telegram, answer):
    async with daemon(telegram.config(cards_per_day=0)) as ctx:
        for word in ("tabs ", "spaces "):
            await submit(ctx, repo, Entry(problem="why " * 200, solution=word * 200))
        page = await answer("/review")
        assert (bool(page.button("✅ #1")), bool(page.button("✅ #2"))) == (True, False)
        assert "have not seen #2" in (await answer("/approve 2")).text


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
    assert "app_one · " in telegram.cards[1].text
    assert telegram.cards[1].text.startswith("Keep migrations reversible.\n")
    assert "other · " in (await answer("/add other: Use tabs.")).text
    everywhere = await answer("/add global: Answer briefly.")
    assert everywhere.text.startswith("Answer briefly.\n")
    assert "claude_config_dir/CLAUDE.md" in everywhere.text
    doubt = await answer("/add ohter: Use spaces.")
    meant = await answer(re.search(r"means other (\S+)", doubt.text)[1])
    assert meant.text.startswith("Use spaces.\n") and "other · " in meant.text


async def test_the_released_buttons_of_review_and_add_still_work(telegram, ctx, card):
    async with ctx.store.transaction() as db:
        await state.put(db, f"rule:{card.chat}:{card.chat}", "Use tabs.")
    for data in ("review:::", "add:1::"):
        telegram.tap(card, data=data)
    await until(lambda: len(telegram.messages) == 3)
    _, page, added = telegram.messages
    assert page.button("✅ #1") and added.text.startswith("Use tabs.")


async def test_an_edited_message_is_answered_and_decides_nothing(telegram, card):
    telegram.type("/approve 1", edited=True)
    await until(lambda: "Send it as a new one" in telegram.messages[-1].text)
    assert card.button("Approve")


async def test_pause_holds_cards_until_resume(repo, telegram, answer):
    async with daemon(telegram.config()) as ctx:
        await answer("/pause")
        work(repo, failed_wrapper(), sessions=3)
        await until(lambda: verdicts.waiting(ctx))
        assert "paused" in (await answer("/status")).text
        assert telegram.cards == []
        await answer("/resume")
        await until(lambda: telegram.cards)
