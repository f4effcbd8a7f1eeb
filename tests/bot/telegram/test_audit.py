from tests.support.running import daemon, until, work
from tests.support.sessions import ran

TEXT = "# App\n\n- Never run `git stash`.\n- Seed with `scripts/seed.sh`.\n"


async def test_only_an_often_broken_line_comes_unasked(repo, telegram, answer):
    (repo / "CLAUDE.md").write_text(TEXT)
    work(repo, [ran("git stash", "")], 3, instructions=TEXT)
    async with daemon(telegram.config()):
        [card] = await until(lambda: telegram.cards)
        assert "3 of 3 sessions" in card.text
        assert "+ - IMPORTANT: Never run `git stash`." in card.text
        assert card.button("Enforce") and card.button("Reject")

        assert "That project is gone" in (await answer("/audit_2_77")).text
        report = await answer("/audit")
        assert "app_one: 2 findings" in report.text and "/show_2" in report.text

        telegram.tap(card, "Approve")
        await until(lambda: "Changed in CLAUDE.md" in card.text)
        telegram.tap(card, "Undo")
        await until(lambda: "Changed back" in card.text)
    assert (repo / "CLAUDE.md").read_text() == TEXT
