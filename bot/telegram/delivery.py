"""Sending what the store says is due, and keeping the cards in the chat true."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from telegram.error import BadRequest

from ...core.config.schema import Telegram
from ...core.context import Context
from ...core.review import outbox
from ...core.review.card import card_for
from ...core.store import cards
from ..views.reports import digest_lines
from .card import card_message
from .client import Wire, is_outage, until_stored

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 2
FIRST_REST, LONGEST_REST = timedelta(seconds=2), timedelta(minutes=10)
DIGEST = 0  # in place of a card's number


class _Setback(NamedTuple):
    trouble: str
    rest: timedelta
    until: datetime


class Courier:
    def __init__(self, ctx: Context, settings: Telegram, wire: Wire) -> None:
        self._ctx, self._settings, self._wire = ctx, settings, wire
        self._sending = asyncio.Lock()
        self._setbacks: dict[int, _Setback] = {}

    async def send(
        self, chat: int, number: int, *, pushed: bool = False, brief: bool = False
    ) -> None:
        card = await card_for(self._ctx, number)
        async with self._sending:
            chat, message = await self._wire.send(chat, *card_message(card, brief=brief))
            await until_stored(
                lambda: outbox.sent(self._ctx, chat, message, card, pushed=pushed, brief=brief)
            )

    async def caught_up(self) -> None:
        """An answer to a card can overtake Telegram's word that the card was sent."""
        with suppress(TimeoutError):
            async with asyncio.timeout(CATCH_UP_SECONDS), self._sending:
                pass

    async def adopt(self, chat: int, message: int, number: int, revision: int) -> None:
        """A card that was sent twice, or just before a crash, is known only by a tap on it."""
        async with self._ctx.store.transaction() as db:
            await cards.adopt(db, chat, message, number, revision, self._ctx.now())

    async def refresh(self) -> None:
        """Edit every card whose proposal has changed, whichever front end changed it."""
        for sent in await cards.outdated(self._ctx.store.read):
            if sent.proposal in self._resting():
                continue
            with self._on_its_own(sent.proposal):
                card = await card_for(self._ctx, sent.proposal)
                await self._wire.edit(
                    sent.chat, sent.message, *card_message(card, brief=sent.brief)
                )
                async with self._ctx.store.transaction() as db:
                    await cards.record(db, sent.chat, sent.message, card.proposal, card.now)

    async def push(self) -> None:
        ctx, settings, resting = self._ctx, self._settings, self._resting()
        if not await outbox.may_speak(ctx, settings):
            return
        if DIGEST not in resting:
            with self._on_its_own(DIGEST):
                if digest := await outbox.digest(ctx, settings):
                    await self._wire.send(await self._wire.home(), digest_lines(digest))
                    await until_stored(lambda: outbox.digested(ctx))
        passed = set(resting)
        while proposal := await outbox.next_card(ctx, settings, but=passed):
            passed.add(proposal.id)
            with self._on_its_own(proposal.id):
                await self.send(await self._wire.home(), proposal.id, pushed=True)
                log.info("Sent #%d (%s).", proposal.id, proposal.project.name)

    def trouble(self) -> str:
        """Why a message is set aside, if one is."""
        return next((self._setbacks[number].trouble for number in self._resting()), "")

    def _resting(self) -> list[int]:
        return [number for number, one in self._setbacks.items() if one.until > self._ctx.now()]

    @contextmanager
    def _on_its_own(self, number: int) -> Iterator[None]:
        """A message that cannot be made, or is refused, rests while the others go on."""
        try:
            yield
        except Exception as error:
            if is_outage(error):
                raise
            name = "The digest" if number == DIGEST else f"The card of #{number}"
            trouble = f"{name} could not be shown ({error}). It will be tried again."
            if not (earlier := self._setbacks.get(number)):
                log.warning("%s", trouble, exc_info=not isinstance(error, BadRequest))
            rest = min(LONGEST_REST, 2 * earlier.rest) if earlier else FIRST_REST
            self._setbacks[number] = _Setback(trouble, rest, self._ctx.now() + rest)
        else:
            self._setbacks.pop(number, None)
