"""The model at work beside the scans: within its budget, and resting after a fault."""

import logging
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import TypeVar

from ..config.schema import ModelSettings
from ..context import Context
from ..domain.proposal import Proposal
from ..model import proposing, rewording
from ..model.asking import ask, estimate
from ..model.question import ModelFault, Question, Reply, Unavailable
from ..review.propose import may_be_reworded, with_rewording
from ..review.verdicts import rank
from ..store import model, proposals, state, transcripts

log = logging.getLogger(__name__)

TOPIC = "model"
FIRST_REST, LONGEST_REST = 30.0, 1800.0  # seconds
LONGEST_ASKED_REST = 86_400.0
# Messages that got no usable answer stand back, for longer each time, so that others are read.
FIRST_SETBACK, MOST_SETBACKS = timedelta(minutes=2), 7
MOST_ERRORS = 3
READING_SHARE = 0.9  # of the budget; the rest is kept for cards

T = TypeVar("T")


class Worker:
    def __init__(self, ctx: Context, settings: ModelSettings) -> None:
        self._ctx, self._settings = ctx, settings
        self._rest, self._unavailable = FIRST_REST, False

    async def wake(self) -> None:
        """A fresh start ends a rest, since the fault may have been put right."""
        async with self._ctx.store.transaction() as db:
            await state.put(db, model.RESTS_UNTIL, "")

    async def read(self) -> None:
        """Read the newest unread messages, for as long as the budget and the model last."""
        while not await self._resting() and await self._read_batch():
            pass

    async def read_all(self) -> None:
        """Like `read`, without resting after an error. It gives up after a few."""
        for _ in range(MOST_ERRORS):
            await self.wake()
            await self.read()
            if self._unavailable or not await self._resting():
                return

    async def reword_all(self, cards: Sequence[Proposal]) -> None:
        for proposal in filter(may_be_reworded, cards):
            if not await self._resting():
                await self._reword(proposal.id, proposal.lesson.finding.rule)

    async def reword(self) -> bool:
        """Reword the cards that are next to be sent. True if any was seen to."""
        ctx, now = self._ctx, self._ctx.now()
        if not ctx.config.telegram or await self._resting():
            return False
        due = sorted(await proposals.due(ctx.store.read, now), key=lambda one: rank(one, now))
        for proposal in filter(may_be_reworded, due[: ctx.config.telegram.cards_per_day]):
            rule = proposal.lesson.finding.rule
            if await model.rewording(ctx.store.read, rule) is None:
                await self._reword(proposal.id, rule)
                return True
        return False

    async def _reword(self, number: int, rule: str) -> None:
        check = partial(rewording.reworded, rule=rule)
        try:
            text = await self._ask(rewording.question(self._ctx.scrub(rule)), check, share=1)
        except Unavailable:
            return
        except ModelFault:
            text = None
        async with self._ctx.store.transaction() as db:
            await model.save_rewording(db, rule, text or rule)
            proposal = await proposals.get(db, number)
            if may_be_reworded(proposal) and proposal.sign.solution == rule:
                step = await with_rewording(db, proposal.sign, proposal.target)
                await proposals.advance(db, proposal, step)

    async def _read_batch(self) -> bool:
        ctx, now = self._ctx, self._ctx.now()
        projects = await transcripts.projects(ctx.store.read)
        wanted = [one for one in projects if ctx.config.projects.wants(one.root)]
        unread, setbacks = await model.unread(ctx.store.read, wanted, now)
        # Halved after each setback, until the message that is to blame stands alone.
        batch = proposing.batch_of(unread, max(1, proposing.BATCH >> setbacks))
        if not batch:
            return False
        check = partial(proposing.statements, batch=batch)
        try:
            found = await self._ask(proposing.question(batch), check, share=READING_SHARE)
        except Unavailable:
            return False
        except ModelFault:
            until = ctx.now() + FIRST_SETBACK * 4 ** min(setbacks, MOST_SETBACKS)
            async with ctx.store.transaction() as db:
                await model.set_back(db, batch, until)
            return False
        if found:
            async with ctx.store.transaction() as db:
                await model.save_statements(db, found)
        return bool(found)

    async def _ask(self, question: Question, check: Callable[[Reply], T], share: float) -> T | None:
        """The checked answer, or None if the budget has no room for the question."""
        ctx, cost = self._ctx, estimate(self._settings, question)
        now, budget = ctx.now(), share * self._settings.tokens_per_day
        # Paid before it is asked, so that neither a crash nor a timeout makes it free.
        async with ctx.store.transaction() as db:
            if (await model.spending(db, now)).tokens + cost > budget:
                return None
            await model.spend(db, now, tokens=cost, calls=1)
        try:
            reply = await ask(self._settings, question)
            async with ctx.store.transaction() as db:
                await model.spend(db, now, tokens=reply.tokens - cost, calls=0)
            answer = check(reply)
        except ModelFault as fault:
            self._unavailable = isinstance(fault, Unavailable)
            if self._unavailable:
                async with ctx.store.transaction() as db:
                    await model.spend(db, now, tokens=-cost, calls=-1)
            await self._rest_after(fault)
            raise
        self._rest = FIRST_REST
        await ctx.report(TOPIC, "")
        return answer

    async def _rest_after(self, fault: ModelFault) -> None:
        ctx = self._ctx
        if self._rest == FIRST_REST:
            log.warning("%s", fault)
        asked = fault.retry_seconds if isinstance(fault, Unavailable) else 0
        rest = timedelta(seconds=max(self._rest, min(asked, LONGEST_ASKED_REST)))
        self._rest = min(LONGEST_REST, 2 * self._rest)
        async with ctx.store.transaction() as db:
            await state.put(db, model.RESTS_UNTIL, ctx.now() + rest)
        await ctx.report(TOPIC, str(fault))

    async def _resting(self) -> bool:
        return await model.rests(self._ctx.store.read, self._ctx.now())
