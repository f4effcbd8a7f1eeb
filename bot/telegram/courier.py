"""Sending what the store says is due, and keeping the cards in the chat true."""

import asyncio
import logging
from contextlib import suppress

from ...core import outbox
from ...core.cards import card_for
from ...core.config import Telegram
from ...core.keeper import Keeper
from ...core.store import cards
from ..report_text import digest_lines
from .card import card_message
from .wire import Wire

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 2


class Courier:
    def __init__(self, keeper: Keeper, settings: Telegram, wire: Wire) -> None:
        self._keeper, self._settings, self._wire = keeper, settings, wire
        self._sending = asyncio.Lock()

    async def send(self, chat: int, number: int, *, pushed: bool = False) -> None:
        card = await card_for(self._keeper, number)
        async with self._sending:
            chat, message = await self._wire.send(chat, *card_message(card))
            await outbox.sent(self._keeper, chat, message, card.proposal, pushed=pushed)

    async def caught_up(self) -> None:
        """An answer to a card can overtake Telegram's word that the card was sent."""
        with suppress(TimeoutError):
            async with asyncio.timeout(CATCH_UP_SECONDS), self._sending:
                pass

    async def adopt(self, chat: int, message: int, number: int, revision: int) -> None:
        """A card that was sent twice, or just before a crash, is known only by a tap on it."""
        async with self._keeper.store.transaction() as db:
            await cards.adopt(db, chat, message, number, revision, self._keeper.now())

    async def refresh(self) -> None:
        """Edit every card whose proposal has changed, whichever front end changed it."""
        for sent in await cards.outdated(self._keeper.store.read):
            card = await card_for(self._keeper, sent.proposal)
            await self._wire.edit(sent.chat, sent.message, *card_message(card))
            async with self._keeper.store.transaction() as db:
                await cards.record(db, sent.chat, sent.message, card.proposal, card.now)

    async def push(self) -> None:
        keeper, settings = self._keeper, self._settings
        if not await outbox.may_speak(keeper, settings):
            return
        if digest := await outbox.digest(keeper, settings):
            await self._wire.send(await self._wire.home(), digest_lines(digest))
            await outbox.digested(keeper)
        while proposal := await outbox.next_card(keeper, settings):
            await self.send(await self._wire.home(), proposal.id, pushed=True)
            log.info("Sent #%d (%s).", proposal.id, proposal.project.name)
