"""When a digest is due."""

import pytest

from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.digest import due_digest
from tests.support.running import Clock, context, failed_wrapper, work


@pytest.mark.parametrize(("switch", "news", "sent"), [(1, 1, 1), (1, 0, 0), (0, 1, 0)])
async def test_the_weekly_digest_needs_news(repo, telegram, switch, news, sent):
    clock = Clock()
    async with context(clock, telegram=telegram.config(weekly_digest=bool(switch))) as ctx:
        assert await due_digest(ctx, ctx.config.telegram) is None
        work(repo, failed_wrapper(), sessions=2 * news)
        await scan(ctx)
        clock.skip(days=6)
        assert await due_digest(ctx, ctx.config.telegram) is None
        clock.skip(days=1)
        digest = await due_digest(ctx, ctx.config.telegram)
    assert (digest and (digest.found, digest.waiting, digest.dormant, digest.signs)) == (
        (1, 1, 0, []) if sent else None
    )
