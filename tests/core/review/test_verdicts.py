"""A reviewer's word that two lessons are one."""

import pytest

from signkeeper.core.domain.errors import Conflict
from signkeeper.core.learn.scan import scan
from signkeeper.core.review import verdicts
from signkeeper.core.store import proposals
from tests.support.running import bad_flag, context, work


async def test_undoing_it_takes_the_evidence_back(repo):
    work(repo, bad_flag("aa"), sessions=3)
    work(repo, bad_flag("bb"), sessions=2)
    async with context() as ctx:
        await scan(ctx)
        await verdicts.reject(ctx, 2, by="me", same_as=1)
        assert (await proposals.get(ctx.store.read, 1)).lesson.occurrences == 5
        await verdicts.undo(ctx, 2, by="me")
        assert (await proposals.get(ctx.store.read, 1)).lesson.occurrences == 3


async def test_evidence_never_counts_for_another_project(repo):
    other = repo.parent / "other"
    other.mkdir()
    for project in (repo, other):
        work(project, bad_flag("aa"), sessions=3)
    async with context() as ctx:
        await scan(ctx)
        with pytest.raises(Conflict, match="another project"):
            await verdicts.reject(ctx, 2, by="me", same_as=1)
