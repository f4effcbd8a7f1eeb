"""A typed verdict counts only for text that the chat had shown."""

from datetime import timedelta

import pytest

from signkeeper.core.domain.errors import Conflict
from signkeeper.core.review import sent_cards, verdicts
from signkeeper.core.review.card import card_for
from signkeeper.core.review.submit import Entry, submit
from tests.support.running import context

ENTRY = Entry(title="Tabs", problem="Spaces creep in.", solution="Use tabs.")


async def send(ctx, message):
    await sent_cards.record_sent(ctx, 1, message, await card_for(ctx, 1), pushed=False)


async def test_a_proposal_that_was_never_sent_was_not_seen(repo):
    async with context() as ctx:
        proposal, _ = await submit(ctx, repo, ENTRY)
        with pytest.raises(Conflict, match="not seen #1"):
            await sent_cards.revision_seen(ctx, proposal, replied_to=None, typed_at=ctx.now())


async def test_after_a_rewording_a_verdict_is_about_the_text_shown_when_it_was_typed(repo):
    async with context() as ctx:
        await submit(ctx, repo, ENTRY)
        await send(ctx, message=1)
        proposal = await verdicts.revise(ctx, 1, wording={"solution": "Use spaces."})
        await send(ctx, message=2)
        now, earlier = ctx.now(), ctx.now() - timedelta(minutes=1)
        assert await sent_cards.revision_seen(ctx, proposal, replied_to=None, typed_at=now) == 2
        assert await sent_cards.revision_seen(ctx, proposal, replied_to=1, typed_at=now) == 1
        with pytest.raises(Conflict, match="changed after you wrote"):
            await sent_cards.revision_seen(ctx, proposal, replied_to=None, typed_at=earlier)
