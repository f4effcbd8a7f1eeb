"""Sending the cards and digests that are due, and keeping the cards in the chat up to date."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from telegram.error import BadRequest

from ...core.config.schema import TelegramSettings
from ...core.context import Context
from ...core.domain.proposal import Status
from ...core.reports.digest import due_digest, record_digest
from ...core.reports.proposals import get_proposal
from ...core.review import outbox, review_list, sent_cards, verdicts
from ...core.review.card import Card, card_for
from ...core.review.chat_state import review_chat
from ...core.review.review_list import Page
from ..views.card import brief_lines, card_lines
from ..views.reports import digest_lines
from ..views.text import Line, line
from .buttons import keyboard_for, typed_hint
from .client import Keyboard, TelegramClient, is_outage, retry_until_stored
from .list_message import list_message

log = logging.getLogger(__name__)

SEND_WAIT_SECONDS = 2
FIRST_DELAY, LONGEST_DELAY = timedelta(seconds=2), timedelta(minutes=10)
DIGEST, LISTS = 0, -1  # They stand for those messages where a card's number is expected.
NAMES = {DIGEST: "The digest", LISTS: "A list"}


def card_message(
    card: Card, *, brief: bool = False, expanded: bool = False
) -> tuple[list[Line], Keyboard]:
    """A brief card has no buttons. An expanded one has those behind More too."""
    if brief:
        is_decided = card.proposal.status != Status.PENDING
        hint = line(typed_hint(card) if is_decided else f"/show_{card.proposal.id}")
        return [*brief_lines(card), hint], []
    hint = line(typed_hint(card, expanded=expanded))
    return [*card_lines(card), hint], keyboard_for(card, expanded=expanded)


class _FailedMessage(NamedTuple):
    problem: str
    delay: timedelta
    retry_at: datetime


class Delivery:
    def __init__(self, ctx: Context, settings: TelegramSettings, client: TelegramClient) -> None:
        self._ctx, self._settings, self._client = ctx, settings, client
        self._sending, self._editing = asyncio.Lock(), asyncio.Lock()
        self._failed: dict[int, _FailedMessage] = {}

    async def send_card(
        self,
        chat: int,
        number: int,
        *,
        pushed: bool = False,
        brief: bool = False,
        expanded: bool = False,
    ) -> None:
        """`pushed` means that nobody asked for the card, so it counts towards the daily cap."""
        ctx = self._ctx
        if not brief:  # First, so that no scan gives it another file while its card is sent.
            await verdicts.mark_shown(ctx, await get_proposal(ctx, number))
        card = await card_for(ctx, number)
        async with self._sending:
            lines, keyboard = card_message(card, brief=brief, expanded=expanded)
            chat, message = await self._client.send(chat, lines, keyboard)
            await retry_until_stored(
                lambda: sent_cards.record_sent(ctx, chat, message, card, pushed=pushed, brief=brief)
            )

    async def send_list(self, chat: int, page: Page) -> None:
        ctx, (lines, keyboard, cut_short) = self._ctx, list_message(page)
        async with self._sending:
            chat, message = await self._client.send(chat, lines, keyboard)
            await retry_until_stored(
                lambda: review_list.record_shown(ctx, chat, message, page, cut_short)
            )

    async def wait_for_send(self) -> None:
        """A reply to a card can arrive before Telegram confirms that the card was sent."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SEND_WAIT_SECONDS), self._sending:
                pass

    async def update_cards(self) -> None:
        """Edit every card and list whose proposal has changed, whichever front end changed it."""
        for sent in await sent_cards.outdated(self._ctx):
            if sent.proposal in self._delayed():
                continue
            with self._delay_on_error(sent.proposal):
                await self._edit_card(sent.chat, sent.message)
        for listed in await review_list.outdated(self._ctx):
            if LISTS in self._delayed():
                return
            with self._delay_on_error(LISTS):
                page = await review_list.page_of(self._ctx, listed.project, listed.numbers)
                lines, keyboard, cut = list_message(page)
                await self._client.edit(listed.chat, listed.message, lines, keyboard)
                await review_list.record_shown(self._ctx, listed.chat, listed.message, page, cut)

    async def expand_card(self, chat: int, message: int) -> None:
        await self._edit_card(chat, message, expanded=True)

    async def _edit_card(self, chat: int, message: int, *, expanded: bool = False) -> None:
        async with self._editing:
            if sent := await sent_cards.in_message(self._ctx, chat, message):
                card = await card_for(self._ctx, sent.proposal)
                lines, keyboard = card_message(card, brief=sent.brief, expanded=expanded)
                await self._client.edit(chat, message, lines, keyboard)
                await sent_cards.record_edited(self._ctx, sent, card)

    async def push(self) -> None:
        """Send the digest and the cards that are due."""
        ctx, settings, skip = self._ctx, self._settings, set(self._delayed())
        if not await outbox.may_push(ctx, settings):
            return
        if DIGEST not in skip:
            with self._delay_on_error(DIGEST):
                if digest := await due_digest(ctx, settings):
                    await self._client.send(await review_chat(ctx, settings), digest_lines(digest))
                    await retry_until_stored(lambda: record_digest(ctx))
        while proposal := await outbox.next_card(ctx, settings, skip=skip):
            skip.add(proposal.id)
            with self._delay_on_error(proposal.id):
                await self.send_card(await review_chat(ctx, settings), proposal.id, pushed=True)
                log.info("Sent #%d (%s).", proposal.id, proposal.project.name)

    def problem(self) -> str:
        """Why a message is waiting for a retry, if any is."""
        return next((self._failed[number].problem for number in self._delayed()), "")

    def _delayed(self) -> list[int]:
        now = self._ctx.now()
        return [
            number
            for number, failed in self._failed.items()
            # The second bound holds unless the clock was set back.
            if now < failed.retry_at <= now + failed.delay
        ]

    @contextmanager
    def _delay_on_error(self, number: int) -> Iterator[None]:
        """A message that cannot be built, or is refused, is retried later. The others go on."""
        try:
            yield
        except Exception as error:
            if is_outage(error):
                raise
            name = NAMES.get(number, f"The card of #{number}")
            problem = f"{name} could not be shown ({error}). It will be tried again."
            if not (earlier := self._failed.get(number)):
                log.warning("%s", problem, exc_info=not isinstance(error, BadRequest))
            delay = min(LONGEST_DELAY, 2 * earlier.delay) if earlier else FIRST_DELAY
            self._failed[number] = _FailedMessage(problem, delay, self._ctx.now() + delay)
        else:
            self._failed.pop(number, None)
