"""Anonymous admins, topics, and pairing beside a running daemon."""

import pytest

from signkeeper.bot.checks import check_telegram
from signkeeper.bot.telegram.client import ANONYMOUS_ADMIN
from signkeeper.bot.telegram.pairing import Pairing, connected, pair
from signkeeper.core import daemon_requests
from signkeeper.core.daemon_requests import Kind
from tests.support.running import context, daemon, failed_wrapper, until, work, write_config
from tests.support.telegram import TOKEN

GROUP = -100


@pytest.mark.parametrize("running", ["nothing", "the same bot", "no bot"])
async def test_an_anonymous_admin_pairs_as_themselves(telegram, running):
    links = []

    def invite(words, link):
        links.append(link)
        start = f"/start@signs_bot {link.partition('=')[2]}"
        if len(links) == 1:
            telegram.type(start, chat=GROUP, anonymous=True)
        else:
            telegram.type(f"/start {links[0].partition('=')[2]}", user=666)
            telegram.type(start, user=42)

    settings = telegram.config() if running == "the same bot" else None
    store = context() if running == "nothing" else daemon(settings)
    async with store as ctx, connected(TOKEN, telegram.url) as bot:
        paired = await pair(bot, None if running == "nothing" else ctx, invite, group=True)
        assert await daemon_requests.unanswered(ctx) == []
    assert paired == Pairing(GROUP, 42, "Reviewer42")
    assert ["?startgroup=" in link for link in links] == [True, False]
    assert [(sent.chat, sent.text[:6]) for sent in telegram.messages] == [(GROUP, "Paired")]


async def test_the_daemon_takes_up_a_new_config_unless_it_is_bad(telegram, answer):
    async with daemon(telegram.config()) as ctx:
        write_config(telegram=telegram.config(reviewers=[]))
        assert "names no reviewer" in await daemon_requests.ask(ctx, Kind.RELOAD, seconds=30)
        assert "pending" in (await answer("/status")).text
        telegram.menu.clear()
        write_config(telegram=telegram.config(reviewers=[43]))
        assert await daemon_requests.ask(ctx, Kind.RELOAD, seconds=30) == ""
        await until(lambda: telegram.menu)
        assert (await answer("/status", user=43)).chat == 43


async def test_in_a_topic_the_answer_stays_there(repo, telegram, answer):
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config(chat_id=GROUP)):
        [card] = await until(lambda: telegram.cards)
        shown = await answer("/show_1", chat=GROUP, topic=7)
        assert (card.topic, shown.topic) == (None, 7)
        telegram.tap(shown, data="edit:1:1:")
        assert (await until(lambda: telegram.messages[2:]))[0].topic == 7
        assert (await answer("/status", chat=GROUP)).topic is None
        telegram.closed_topics.add(7)
        assert (await answer("/status", chat=GROUP, topic=7)).topic is None

        telegram.type("talk among people", chat=GROUP, anonymous=True, topic=8)
        telegram.type("/approve_1", chat=-777, anonymous=True)
        told = await answer("/approve_1", chat=GROUP, anonymous=True)
        assert (told.chat, told.topic, "anonymous" in told.text) == (GROUP, None, True)
        assert shown.button("Approve")


async def test_doctor_notices_a_reviewer_who_was_paired_as_the_group(telegram):
    async with context(telegram=telegram.config(reviewers=[ANONYMOUS_ADMIN])) as ctx:
        assert "init --reviewer" in (await check_telegram(ctx)).text
