"""Asking the model within the token budget, and leaving it alone for a while after an error.

A call's tokens are reserved in the database before it is sent, so that two processes cannot spend
the same tokens, and a crash does not make a call free. The reservation is then replaced by what
the back end reports.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

from ..config.schema import ModelSettings
from ..context import Context
from ..domain.errors import UserError
from ..model.asking import ask, estimate
from ..model.question import ModelError, Question, Reply, Unavailable
from ..review.outbox import MODEL_TOPIC
from ..store import spending, state
from ..store.database import Db

log = logging.getLogger(__name__)

RESTS_UNTIL = "model_rests_until"
SETTINGS_CHANGED = "model_settings_changed"  # since the process that asks the model read them
OVERRUN, OVERRUN_AT = "model_overrun", "model_overrun_at"
FIRST_REST, LONGEST_REST = 30.0, 1800.0  # seconds
LONGEST_REQUESTED_REST = 86_400.0
# A model's reasoning counts towards the limit on its reply. So the limit is raised by this much,
# or by as much of it as the budget has room for.
REASONING_TOKENS = 16_000
LARGEST_CHARGE = 10**9  # an absurd count must still fit in the database

T = TypeVar("T")


class OverBudget(UserError):
    """The question does not fit in what is left of the budget, so it was not sent."""


@dataclass(frozen=True)
class _Charge:
    at: datetime  # a call that runs past midnight belongs to the day on which it began
    tokens: int
    from_allowance: int


class Asker:
    """With `history=True`, a call draws on `model.history_tokens` before the day's tokens."""

    def __init__(self, ctx: Context, settings: ModelSettings) -> None:
        self._ctx, self._settings = ctx, settings
        self._rest = FIRST_REST

    async def ask(self, question: Question, parse: Callable[[Reply], T], *, history: bool) -> T:
        """Raises `OverBudget`, `Unavailable` or `ModelError`. `parse` raises that for rubbish."""
        ctx, needed = self._ctx, estimate(self._settings, question)
        async with ctx.store.transaction() as db:
            room = await self._room(db, history)
            if needed > room:
                raise OverBudget(
                    f"The next question needs about {needed:,} tokens, and {room:,} are left "
                    "today. Wait until tomorrow, or raise `model.tokens_per_day` in the config."
                )
            reasoning = min(REASONING_TOKENS, room - needed)
            at_most = needed + reasoning + await self._overrun(db)
            reserved = await self._charge(db, ctx.now(), at_most, history)
        question = replace(question, reply_tokens=question.reply_tokens + reasoning)
        try:
            try:
                reply = await ask(self._settings, question)
            except ModelError as error:
                # After a timeout, say, the model may have read the question and answered it.
                used = needed if error.tokens is None else error.tokens
                await self._settle(reserved, used, needed, history)
                raise
            await self._settle(reserved, reply.tokens or needed, needed, history)
            answer = parse(reply)
        except ModelError as error:
            await self._rest_after(error)
            raise
        self._rest = FIRST_REST
        await ctx.report(MODEL_TOPIC, "")
        return answer

    async def room(self, *, history: bool) -> int:
        """The tokens that may still be spent now. Compare them with `estimate`."""
        return await self._room(self._ctx.store.read, history)

    async def is_resting(self) -> bool:
        until = await state.get_time(self._ctx.store.read, RESTS_UNTIL)
        return until is not None and self._ctx.now() < until

    async def is_outdated(self) -> bool:
        """Whether the user has changed their consent since `wake`. If so, ask nothing more."""
        if changed := bool(await state.get(self._ctx.store.read, SETTINGS_CHANGED)):
            problem = "The editor's settings have changed. Restart signkeeper to use them."
            await self._ctx.report(MODEL_TOPIC, problem)
        return changed

    async def wake(self) -> None:
        """End a rest. Call this at a fresh start, since the error may have been put right."""
        async with self._ctx.store.transaction() as db:
            await state.put(db, RESTS_UNTIL, "")
            await state.put(db, SETTINGS_CHANGED, "")

    async def _room(self, db: Db, history: bool) -> int:
        spent = await spending.get(db, self._ctx.now())
        left = max(0, self._settings.tokens_per_day - spent.today)
        if history:
            left += self._settings.allowance_left(spent.allowance)
        return max(0, left - await self._overrun(db))

    async def _overrun(self, db: Db) -> int:
        """How far a recent call went over its estimate. That much is kept free for the next one.

        After a day it is at most half of a day's tokens, and it halves each day from then on,
        so that one huge call does not stop the model for long.
        """
        overrun, at = int(await state.get(db, OVERRUN) or 0), await state.get_time(db, OVERRUN_AT)
        days = (self._ctx.now() - at).days if at else 0
        return min(overrun, self._settings.tokens_per_day) >> days if days > 0 else overrun

    async def _charge(self, db: Db, at: datetime, tokens: int, history: bool) -> _Charge:
        allowance = self._settings.allowance_left((await spending.get(db, at)).allowance)
        drawn = min(tokens, allowance) if history else 0
        await spending.add(db, at, today=tokens - drawn, allowance=drawn, calls=1)
        return _Charge(at, tokens, drawn)

    async def _settle(self, reserved: _Charge, used: int, estimated: int, history: bool) -> None:
        """Replace the reservation by what was used."""
        used, drawn = min(used, LARGEST_CHARGE), reserved.from_allowance
        async with self._ctx.store.transaction() as db:
            await spending.add(
                db, reserved.at, today=drawn - reserved.tokens, allowance=-drawn, calls=-1
            )
            if used:
                await self._charge(db, reserved.at, used, history)
            if used - estimated > await self._overrun(db):
                await state.put(db, OVERRUN, str(used - estimated))
                await state.put(db, OVERRUN_AT, self._ctx.now())

    async def _rest_after(self, error: ModelError) -> None:
        ctx = self._ctx
        if self._rest == FIRST_REST:
            log.warning("%s", error)
        requested = error.retry_seconds if isinstance(error, Unavailable) else 0
        rest = timedelta(seconds=max(self._rest, min(requested, LONGEST_REQUESTED_REST)))
        self._rest = min(LONGEST_REST, 2 * self._rest)
        async with ctx.store.transaction() as db:
            await state.put(db, RESTS_UNTIL, ctx.now() + rest)
        await ctx.report(MODEL_TOPIC, str(error))
