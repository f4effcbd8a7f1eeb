"""Who is answered, and what happens on a card that we have no record of."""

from tests.support.git import new_commits
from tests.support.running import daemon, failed_wrapper, until, work
from tests.support.telegram import Sent

RULE = "Run pnpm run test, not wrap pnpm run test"


async def test_only_reviewers_are_answered(repo, telegram, card, answer):
    telegram.tap(card, "Approve", user=666)
    telegram.type("/approve 1", user=666)
    telegram.type("/signs", chat=-777)  # a reviewer, in some other group
    status = await answer("/status")
    assert "1 pending" in status.text
    assert (telegram.toasts, new_commits(repo)) == ({}, 0)


async def test_in_a_group_any_reviewer_decides_and_is_named(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config(chat_id=-100, reviewers=[7, 8])):
        [card] = await until(lambda: telegram.cards)
        telegram.type("approve", user=7, chat=-100)  # talk among people
        telegram.type("hmm, not sure about this one", user=7, reply_to=card)
        telegram.type("/approve@another_bot 1", user=7, chat=-100)
        telegram.type("/reject@signs_bot 1 wrap is fixed", user=8, chat=-100)
        await until(lambda: "Rejected by Reviewer8 (8): wrap is fixed" in card.text)
    assert (card.chat, new_commits(repo), RULE in card.text) == (-100, 0, True)


async def test_a_group_that_became_a_supergroup_is_followed(repo, telegram):
    work(repo, failed_wrapper(), sessions=3)
    telegram.migrated[-5] = -1005
    async with daemon(telegram.config(chat_id=-5)):
        [card] = await until(lambda: telegram.cards)
        telegram.tap(card, "Approve")
        await until(lambda: "committed" in card.text)
    assert card.chat == -1005


async def test_a_copy_of_a_card_that_we_never_heard_of_works(telegram, card):
    copy = type(card)(999, card.chat, card.text, card.html, card.keyboard)
    telegram.messages.append(copy)
    telegram.tap(copy, "Approve")
    await until(lambda: "committed" in copy.text and "committed" in card.text)


async def test_a_card_of_an_earlier_database_approves_nothing(telegram, card):
    earlier = Sent(999, card.chat, card.text.replace("pnpm", "yarn"), keyboard=card.keyboard)
    tap = telegram.tap(earlier, "Approve")
    assert "out of date" in await until(lambda: telegram.toasts.get(tap))
    assert card.button("Approve")
