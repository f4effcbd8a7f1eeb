"""The chat commands that are not about one card."""

from signkeeper.core.review import verdicts
from tests.support.running import bad_flag, daemon, failed_wrapper, until, work


async def test_the_menu_has_the_commands_and_help_names_them(telegram, card, answer):
    text = (await answer("/help")).text
    assert telegram.menu == ["status", "review", "signs", "stats", "add", "pause", "resume", "help"]
    assert all(f"/{name}" in text for name in telegram.menu)


async def test_review_pages_through_the_weaker_lessons(repo, telegram):
    for program in ("aa", "bb", "cc", "dd"):
        work(repo, bad_flag(program), sessions=2)
    async with daemon(telegram.config()) as ctx:
        await until(lambda: verdicts.waiting(ctx))
        telegram.type("/review")
        [more] = await until(
            lambda: [message for message in telegram.messages if message.button("Next")]
        )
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
    assert "app_one · " in telegram.cards[1].text
    assert telegram.cards[1].text.startswith("Keep migrations reversible.\n")
    assert "other · " in (await answer("/add other: Use tabs.")).text


async def test_pause_holds_cards_until_resume(repo, telegram, answer):
    async with daemon(telegram.config()) as ctx:
        await answer("/pause")
        work(repo, failed_wrapper(), sessions=3)
        await until(lambda: verdicts.waiting(ctx))
        assert "paused" in (await answer("/status")).text
        assert telegram.cards == []
        await answer("/resume")
        await until(lambda: telegram.cards)
